// The emulator's version of include/gpuprim/platform/arithmetic.cuh.
#pragma once

#include <gpuprim/platform/config.cuh>

#include <array>
#include <cfenv>
#include <cmath>
#include <cstring>

namespace gpuprim::detail {

inline int count_ones(std::uint32_t x) { return __builtin_popcount(x); }
inline int leading_zeros(std::uint32_t x) { return x == 0 ? 32 : __builtin_clz(x); }
inline std::uint32_t multiply_high(std::uint32_t a, std::uint32_t b) {
  return static_cast<std::uint32_t>(std::uint64_t{a} * b >> 32U);
}
inline std::uint64_t multiply_high(std::uint64_t a, std::uint64_t b) {
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b >> 64U);
}
inline std::uint32_t funnel_right(std::uint32_t low, std::uint32_t high, unsigned bits) {
  return static_cast<std::uint32_t>((std::uint64_t{high} << 32U | low) >> bits % 32);
}
inline std::uint32_t funnel_left(std::uint32_t low, std::uint32_t high, unsigned bits) {
  return static_cast<std::uint32_t>((std::uint64_t{high} << 32U | low) << bits % 32 >> 32U);
}

template <class F>
F add_ieee(F a, F b) {
  return a + b;
}
inline double add_rounding(int direction, double a, double b) {
  const volatile double left = a;  // so that the addition stays between the two calls
  std::fesetround(direction);
  const volatile double sum = left + b;
  std::fesetround(FE_TONEAREST);
  return sum;
}
inline double add_down(double a, double b) { return add_rounding(FE_DOWNWARD, a, b); }
inline double add_up(double a, double b) { return add_rounding(FE_UPWARD, a, b); }
template <class F>
F subtract_ieee(F a, F b) {
  return a - b;
}
template <class F>
F fma_ieee(F a, F b, F c) {
  return std::fma(a, b, c);
}
template <class F>
F multiply_ieee(F a, F b) {
  return a * b;
}
inline float sqrt_ieee(float x) { return std::sqrt(x); }
inline bool at_most_ieee(float a, float b) { return a <= b; }
inline double to_double_ieee(float x) { return x; }
inline float to_float_ieee(double x) { return static_cast<float>(x); }
template <class F>
bool is_below(F x, F limit) {
  return std::fabs(x) < limit;
}
template <class F>
F multiply_flushing(F a, F b) {
  const auto flushed = [](F x) { return std::fpclassify(x) == FP_SUBNORMAL ? x * 0 : x; };
  return flushed(flushed(a) * flushed(b));
}
inline double rough_reciprocal(double x) { return (1 + 0x1p-20) / x; }
inline float fast_exp2(float x) { return std::exp2(x); }
inline float fast_log2(float x) { return std::log2(x); }

template <class T>
std::array<T, 4 / sizeof(T)> lanes_of(std::uint32_t word) {
  std::array<T, 4 / sizeof(T)> lanes;
  std::memcpy(static_cast<void*>(lanes.data()), &word, sizeof word);
  return lanes;
}

template <class T>
std::int32_t add_products(std::int32_t sum, std::uint32_t word, std::uint32_t bytes) {
  using byte = std::conditional_t<std::is_signed_v<T>, std::int8_t, std::uint8_t>;
  for (std::size_t k = 0; k < 4 / sizeof(T); ++k) {
    sum += lanes_of<T>(word)[k] * lanes_of<byte>(bytes)[k];
  }
  return sum;
}

inline constexpr bool has_float_extremes = true;

template <class T, bool Largest>
std::uint32_t pick_lanes(std::uint32_t a, std::uint32_t b) {
  auto picked = lanes_of<T>(a);
  for (std::size_t k = 0; k < picked.size(); ++k) {
    const T other = lanes_of<T>(b)[k];
    const auto x = static_cast<double>(picked[k]);
    const auto y = static_cast<double>(other);
    const bool other_is_larger = x == y ? std::signbit(x) : x < y;
    if (std::isnan(y) || (!std::isnan(x) && other_is_larger == Largest)) picked[k] = other;
  }
  std::memcpy(&a, picked.data(), sizeof a);
  return a;
}

}  // namespace gpuprim::detail
