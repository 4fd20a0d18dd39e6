// The intrinsics and PTX for arithmetic. The test emulator replaces this file.
#pragma once

#include <gpuprim/platform/config.cuh>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace gpuprim::detail {

GPUPRIM_DEVICE int count_ones(std::uint32_t x) { return __popc(x); }
GPUPRIM_DEVICE int leading_zeros(std::uint32_t x) { return __clz(static_cast<int>(x)); }
GPUPRIM_DEVICE std::uint32_t multiply_high(std::uint32_t a, std::uint32_t b) {
  return __umulhi(a, b);
}
GPUPRIM_DEVICE std::uint64_t multiply_high(std::uint64_t a, std::uint64_t b) {
  return __umul64hi(a, b);
}

// The low word of (high:low) >> bits, for bits below 32.
GPUPRIM_DEVICE std::uint32_t funnel_right(std::uint32_t low, std::uint32_t high, unsigned bits) {
  return __funnelshift_r(low, high, bits);
}
// The high word of (high:low) << bits, for bits below 32.
GPUPRIM_DEVICE std::uint32_t funnel_left(std::uint32_t low, std::uint32_t high, unsigned bits) {
  return __funnelshift_l(low, high, bits);
}

// ---- Floating point, whatever the build's flags
//
// --use_fast_math flushes subnormals in every operation on a float, conversions and comparisons
// included, and approximates some. So the operators touch a float only through these or its bits.
// None of them fuses with a neighbour.

// The operands are words, as a shuffle's are; otherwise nvcc keeps a sum in two registers.
GPUPRIM_DEVICE float add_ieee(float a, float b) {
  std::uint32_t sum;
  asm("add.rn.f32 %0, %1, %2;" : "=r"(sum) : "r"(__float_as_uint(a)), "r"(__float_as_uint(b)));
  return __uint_as_float(sum);
}
GPUPRIM_DEVICE double add_ieee(double a, double b) { return __dadd_rn(a, b); }
GPUPRIM_DEVICE double add_down(double a, double b) { return __dadd_rd(a, b); }
GPUPRIM_DEVICE double add_up(double a, double b) { return __dadd_ru(a, b); }
GPUPRIM_DEVICE float subtract_ieee(float a, float b) {
  float difference;
  asm("sub.rn.f32 %0, %1, %2;" : "=f"(difference) : "f"(a), "f"(b));
  return difference;
}
GPUPRIM_DEVICE double subtract_ieee(double a, double b) { return __dsub_rn(a, b); }
GPUPRIM_DEVICE float multiply_ieee(float a, float b) {
  float product;
  asm("mul.rn.f32 %0, %1, %2;" : "=f"(product) : "f"(a), "f"(b));
  return product;
}
GPUPRIM_DEVICE double multiply_ieee(double a, double b) { return __dmul_rn(a, b); }
GPUPRIM_DEVICE float fma_ieee(float a, float b, float c) {
  float result;
  asm("fma.rn.f32 %0, %1, %2, %3;" : "=f"(result) : "f"(a), "f"(b), "f"(c));
  return result;
}
GPUPRIM_DEVICE double fma_ieee(double a, double b, double c) { return __fma_rn(a, b, c); }
GPUPRIM_DEVICE float sqrt_ieee(float x) {
  float root;
  asm("sqrt.rn.f32 %0, %1;" : "=f"(root) : "f"(x));
  return root;
}

// a <= b
GPUPRIM_DEVICE bool at_most_ieee(float a, float b) {
  std::uint32_t answer;
  asm("{.reg .pred p; setp.le.f32 p, %1, %2; selp.u32 %0, 1, 0, p;}"
      : "=r"(answer)
      : "f"(a), "f"(b));
  return answer != 0;
}

// |x| < limit
GPUPRIM_DEVICE bool is_below(float x, float limit) {
  std::uint32_t answer;
  asm("{.reg .pred p; .reg .f32 a; abs.f32 a, %1; setp.lt.f32 p, a, %2; selp.u32 %0, 1, 0, p;}"
      : "=r"(answer)
      : "f"(x), "f"(limit));
  return answer != 0;
}
GPUPRIM_DEVICE bool is_below(double x, double limit) { return fabs(x) < limit; }

GPUPRIM_HOST_DEVICE double to_double_ieee(float x) {
#if defined(__CUDA_ARCH__)
  double wide;
  asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(x));
  return wide;
#else
  return x;
#endif
}
GPUPRIM_HOST_DEVICE float to_float_ieee(double x) {
#if defined(__CUDA_ARCH__)
  float narrow;
  asm("cvt.rn.f32.f64 %0, %1;" : "=f"(narrow) : "d"(x));
  return narrow;
#else
  return static_cast<float>(x);
#endif
}

// Gives zero in place of a subnormal product; for floats, also if a factor is subnormal.
GPUPRIM_DEVICE float multiply_flushing(float a, float b) {
  float product;
  asm("mul.rn.ftz.f32 %0, %1, %2;" : "=f"(product) : "f"(a), "f"(b));
  return product;
}
GPUPRIM_DEVICE double multiply_flushing(double a, double b) {
  return is_below(a * b, 0x1p-1022) ? 0 : a * b;
}

// Good to about 20 bits.
GPUPRIM_DEVICE double rough_reciprocal(double x) {
  double reciprocal;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(reciprocal) : "d"(x));
  return reciprocal;
}
// Good to 2 units in the last place.
GPUPRIM_DEVICE float fast_exp2(float x) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
}
// Off by less than 2^-22 for x between 1 and 2.
GPUPRIM_DEVICE float fast_log2(float x) {
  float logarithm;
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(logarithm) : "f"(x));
  return logarithm;
}

// ---- A word as lanes of type T

// sum + each lane of `word` times the byte of `bytes` at the same place.
template <class T>
GPUPRIM_DEVICE std::int32_t add_products(std::int32_t sum, std::uint32_t word,
                                         std::uint32_t bytes) {
  using whole = std::conditional_t<std::is_signed_v<T>, int, unsigned>;
  const auto a = static_cast<whole>(word);
  const auto b = static_cast<whole>(bytes);
  const auto c = static_cast<whole>(sum);
  return static_cast<std::int32_t>(sizeof(T) == 1 ? __dp4a(a, b, c) : __dp2a_lo(a, b, c));
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
inline constexpr bool has_float_extremes = false;
#else
inline constexpr bool has_float_extremes = true;
#endif

// The larger or else the smaller of each two lanes. A NaN wins, and -0.0 is below +0.0.
template <class T, bool Largest>
GPUPRIM_DEVICE std::uint32_t pick_lanes(std::uint32_t a, std::uint32_t b) {
#define GPUPRIM_PICK(type)                                         \
  if (Largest) asm("max." type " %0, %0, %1;" : "+r"(a) : "r"(b)); \
  if (!Largest) asm("min." type " %0, %0, %1;" : "+r"(a) : "r"(b))
  if constexpr (std::is_same_v<T, float>) {
    GPUPRIM_PICK("NaN.f32");
  } else if constexpr (std::is_same_v<T, __half>) {
    GPUPRIM_PICK("NaN.f16x2");
  } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
    GPUPRIM_PICK("NaN.bf16x2");
  } else if constexpr (sizeof(T) == 2 && std::is_signed_v<T>) {
    a = Largest ? __vmaxs2(a, b) : __vmins2(a, b);
  } else if constexpr (sizeof(T) == 2) {
    a = Largest ? __vmaxu2(a, b) : __vminu2(a, b);
  } else if ((static_cast<T>(a) < static_cast<T>(b)) == Largest) {
    a = b;
  }
  return a;
#undef GPUPRIM_PICK
}

}  // namespace gpuprim::detail
