// Converts floats of one or two bytes, two at a time.
#pragma once

#include <gpuprim/platform/config.cuh>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

// Only a program that uses these needs <cuda_fp8.h>.
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

namespace gpuprim::detail {

// Two float8 in the low half of `bytes`, as two halves. That is exact.
template <class T>
GPUPRIM_DEVICE __half2 float8_pair_to_halves(std::uint32_t bytes) {
  __half2_raw halves;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890
  if constexpr (std::is_same_v<T, __nv_fp8_e4m3>) {
    asm("{.reg .b32 both; cvt.rn.f16x2.e4m3x2 both, %2; mov.b32 {%0, %1}, both;}"
        : "=h"(halves.x), "=h"(halves.y)
        : "h"(static_cast<std::uint16_t>(bytes)));
  } else {
    asm("{.reg .b32 both; prmt.b32 both, %2, 0, 0x1404; mov.b32 {%0, %1}, both;}"
        : "=h"(halves.x), "=h"(halves.y)
        : "r"(bytes));
  }
#else
  const auto widened = [](std::uint32_t byte) {
    T x;
    x.__x = static_cast<unsigned char>(byte);
    return __half_raw(x.operator __half()).x;
  };
  halves.x = widened(bytes);
  halves.y = widened(bytes >> 8U);
#endif
  return halves;
}

// The bits of two neighbouring To. A float8 saturates, as its constructor does.
template <class To>
GPUPRIM_DEVICE std::uint32_t round_pair(float low, float high) {
  if constexpr (sizeof(To) == 2) {
    std::uint32_t both;
    if constexpr (std::is_same_v<To, __half>) {
      const __half2 pair = __floats2half2_rn(low, high);
      memcpy(&both, static_cast<const void*>(&pair), sizeof both);
    } else {
      const __nv_bfloat162 pair = __floats2bfloat162_rn(low, high);
      memcpy(&both, static_cast<const void*>(&pair), sizeof both);
    }
    return both;
  } else {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890
    std::uint16_t both;
    if constexpr (std::is_same_v<To, __nv_fp8_e4m3>) {
      asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(both) : "f"(high), "f"(low));
    } else {
      asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(both) : "f"(high), "f"(low));
    }
    return both;
#else
    return std::uint32_t{To(high).__x} << 8U | To(low).__x;
#endif
  }
}

}  // namespace gpuprim::detail
