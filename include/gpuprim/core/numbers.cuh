// What the library knows about the built-in element types.
#pragma once

#include <gpuprim/core/utility.cuh>
#include <gpuprim/platform/arithmetic.cuh>
#include <gpuprim/platform/short_floats.cuh>

namespace gpuprim::detail {

template <class T>
inline constexpr bool is_float8 =
    std::is_same_v<T, __nv_fp8_e4m3> || std::is_same_v<T, __nv_fp8_e5m2>;
template <class T>
inline constexpr bool is_short_float =
    is_float8<T> || std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;
template <class T>
inline constexpr bool is_float =
    is_short_float<T> || std::is_same_v<T, float> || std::is_same_v<T, double>;
// Whether a float holds the product of any two T, and the sum of many such.
template <class T>
inline constexpr bool has_narrow_range = is_float8<T> || std::is_same_v<T, __half>;
template <class T>
inline constexpr bool is_integer = std::is_integral_v<T> && sizeof(T) <= 8;
template <class T>
inline constexpr bool is_real = is_integer<T> || is_float<T>;

// These are too wide for most operators, and so do not count as real.
template <class T>
inline constexpr bool is_integer128 = std::is_same_v<T, int128> || std::is_same_v<T, uint128>;
template <class T>
inline constexpr bool is_signed_integer = std::is_signed_v<T> || std::is_same_v<T, int128>;

// Recognised by shape, which spares every user the <cuda/std/complex> header.
template <class T>
using imaginary_part_t = std::enable_if_t<is_float<typename T::value_type>,
                                          bare_t<decltype(std::declval<const T&>().imag())>>;
template <class T>
using complex_part_t = evaluated_t<imaginary_part_t, T>;
// std::complex has that shape too. Only a type of namespace std finds this function unqualified.
template <class T>
using of_namespace_std_t = decltype(make_exception_ptr(std::declval<T>()));
template <class T>
inline constexpr bool is_complex =
    compiles<complex_part_t, T> && (device_calls_constexpr || !compiles<of_namespace_std_t, T>);
template <class T>
inline constexpr bool is_number = is_real<T> || is_complex<T>;

// The type of a sum or product.
template <class T>
using wide_integer_t =
    std::conditional_t<std::is_signed_v<T> || std::is_same_v<T, bool>, std::int64_t, std::uint64_t>;
template <class T>
using total_t = std::conditional_t<is_integer<T>, wide_integer_t<T>,
                                   std::conditional_t<is_short_float<T>, float, T>>;

// The type of a statistic.
template <class T>
using real_t = std::conditional_t<is_float<T> && sizeof(T) <= 4, float, double>;

// Short floats become float; anything else stays. PyTorch builds turn off the implicit conversions.
template <class T>
GPUPRIM_DEVICE std::conditional_t<is_float8<T>, float, T> promoted(T x) {
  if constexpr (is_float8<T>) {
    return __low2float(float8_pair_to_halves<T>(x.__x));
  } else {
    return x;
  }
}
GPUPRIM_DEVICE float promoted(__half x) { return __half2float(x); }
GPUPRIM_DEVICE float promoted(__nv_bfloat16 x) {
  return from_bytes_of<float>(std::uint32_t{from_bytes_of<std::uint16_t>(x)} << 16U);
}

template <class To, class From>
GPUPRIM_DEVICE To convert(const From& x) {
  [[maybe_unused]] constexpr bool fits_float = sizeof(From) < (is_integer<From> ? 4 : 8);
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (is_short_float<From>) {
    return convert<To>(promoted(x));
  } else if constexpr (std::is_same_v<To, double> && std::is_same_v<From, float>) {
    return to_double_ieee(x);
  } else if constexpr (std::is_same_v<To, float> && std::is_same_v<From, double>) {
    return to_float_ieee(x);
  } else if constexpr (std::is_same_v<To, __half>) {
    return fits_float ? __float2half(static_cast<float>(x)) : __double2half(static_cast<double>(x));
  } else if constexpr (std::is_same_v<To, __nv_bfloat16>) {
    return fits_float ? __float2bfloat16(static_cast<float>(x))
                      : __double2bfloat16(static_cast<double>(x));
  } else {
    return static_cast<To>(x);
  }
}

template <std::size_t Bytes>
using unsigned_of_size = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t,
                       std::conditional_t<Bytes == 4, std::uint32_t,
                                          std::conditional_t<Bytes == 8, std::uint64_t, uint128>>>>;

// The fewest registers that hold a T.
template <class T>
using register_t = unsigned_of_size<max_of(sizeof(T), 4)>;

template <class T>
GPUPRIM_HOST_DEVICE register_t<T> bits_of(T x) {
  return from_bytes_of<unsigned_of_size<sizeof(T)>>(x);
}
template <class T>
GPUPRIM_HOST_DEVICE T from_bits(register_t<T> bits) {
  return from_bytes_of<T>(static_cast<unsigned_of_size<sizeof(T)>>(bits));
}

// The fields of a floating type. Code that works on them is immune to --use_fast_math.
template <class T>
struct float_format {
  using bits = register_t<T>;
  static constexpr int fraction_bits = std::is_same_v<T, double>          ? 52
                                       : std::is_same_v<T, float>         ? 23
                                       : std::is_same_v<T, __half>        ? 10
                                       : std::is_same_v<T, __nv_bfloat16> ? 7
                                       : std::is_same_v<T, __nv_fp8_e4m3> ? 3
                                                                          : 2;
  static constexpr int exponent_bits = 8 * size_of<T> - 1 - fraction_bits;
  static constexpr int top_exponent = (1 << exponent_bits) - 1;
  static constexpr int bias = top_exponent / 2;
  static constexpr bits sign = bits{1} << (8 * size_of<T> - 1);
  static constexpr bits fraction = (bits{1} << fraction_bits) - 1;
  // Any larger magnitude is NaN. e4m3 has no infinity, so its largest number stands in.
  static constexpr bool has_infinity = !std::is_same_v<T, __nv_fp8_e4m3>;
  static constexpr bits infinity = has_infinity ? bits{top_exponent} << fraction_bits : sign - 2;
  static constexpr bits quiet_nan = infinity + (has_infinity ? (fraction + 1) / 2 : 1);
};

template <class T>
GPUPRIM_HOST_DEVICE T infinity() {
  return from_bits<T>(float_format<T>::infinity);
}
template <class T>
GPUPRIM_HOST_DEVICE T not_a_number() {
  return from_bits<T>(float_format<T>::quiet_nan);
}
template <class T>
GPUPRIM_HOST_DEVICE register_t<T> magnitude_bits(T x) {
  return bits_of(x) & (float_format<T>::sign - 1);
}
template <class T>
GPUPRIM_DEVICE T negated(T x) {
  return from_bits<T>(bits_of(x) ^ float_format<T>::sign);
}

template <class T>
GPUPRIM_DEVICE bool is_finite(T x) {
  return is_below(x, infinity<T>());
}

template <class T>
GPUPRIM_DEVICE bool is_nan([[maybe_unused]] const T& x) {
  if constexpr (is_float<T>) {
    return magnitude_bits(x) > float_format<T>::infinity;
  } else if constexpr (is_complex<T>) {
    return is_nan(x.real()) || is_nan(x.imag());
  } else {
    return false;
  }
}

struct plus {
  template <class T>
  GPUPRIM_DEVICE T operator()(const T& a, const T& b) const {
    return a + b;
  }
  GPUPRIM_DEVICE float operator()(float a, float b) const { return add_ieee(a, b); }
};

// For integers and doubles.
struct times {
  template <class T>
  GPUPRIM_DEVICE T operator()(const T& a, const T& b) const {
    return a * b;
  }
};

// The sum of a(k) * b(k), floats or doubles, for k below N, as a balanced tree.
template <int N, class A, class B>
GPUPRIM_DEVICE auto sum_of_products(const A& a, const B& b) -> decltype(a(0)) {
  const auto two_terms = [&](int pair) {
    const int k = 2 * pair;
    const auto first = multiply_ieee(a(k), b(k));
    return k + 1 < N ? fma_ieee(a(k + 1), b(k + 1), first) : first;
  };
  return tree<divide_up(N, 2)>(two_terms, plus{});
}

// To about an ulp, and NaN for zero. Two Newton steps are far quicker than a division.
GPUPRIM_DEVICE double reciprocal_of(double x) {
  double reciprocal = rough_reciprocal(x);
  reciprocal += reciprocal * fma(-x, reciprocal, 1.0);
  return reciprocal + reciprocal * fma(-x, reciprocal, 1.0);
}

}  // namespace gpuprim::detail
