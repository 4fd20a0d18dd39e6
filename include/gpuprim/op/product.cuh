// op::product.
#pragma once

#include <gpuprim/op/sum.cuh>

namespace gpuprim {
namespace detail {

// The state is unsigned, so that passing 64 bits wraps.
template <class T>
struct integer_product : orderless {
  static constexpr bool lean = true;
  using state = std::uint64_t;

  GPUPRIM_DEVICE state identity() const { return 1; }
  GPUPRIM_DEVICE void absorb(state& product, T x, std::int64_t) const {
    product *= static_cast<state>(x);
  }
  GPUPRIM_DEVICE state merge(state left, state right) const { return left * right; }
  GPUPRIM_DEVICE total_t<T> finish(state product) const { return static_cast<total_t<T>>(product); }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& product, const batch<T, N>& xs, Indices) const {
    // Four bytes' worth of integers multiply in 32 bits, at a third of the cost.
    constexpr int group = sizeof(T) < 4 && N % 4 == 0 ? 4 / size_of<T> : 1;
    using factor =
        std::conditional_t<group == 1, state,
                           std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>>;
    const auto group_product = [&](int g) {
      return static_cast<state>(
          tree<group>([&](int k) { return convert_at<factor>(xs, g * group + k); }, times{}));
    };
    product *= tree<N / group>(group_product, times{});
  }
};

// A floating product is kept as significand * 2^exponent, and so can neither overflow nor
// underflow. Zeros, infinities and NaN stay in the significand, where they multiply as usual.

// Dividing x by 2 to this power brings it between 1 and 4 or, if subnormal, at least to 2^-52.
GPUPRIM_DEVICE int exponent_of(double x) {
  using format = float_format<double>;
  const auto field = static_cast<int>(magnitude_bits(x) >> format::fraction_bits);
  return clamped(field, 1, 2 * format::bias - 1) - format::bias;
}
GPUPRIM_DEVICE double power_of_two(int exponent) {
  using format = float_format<double>;
  return from_bits<double>(static_cast<std::uint64_t>(exponent + format::bias)
                           << format::fraction_bits);
}
GPUPRIM_DEVICE double with_exponent(double significand, std::int64_t exponent) {
  constexpr int out_of_range = 4 * float_format<double>::bias;
  return ldexp(significand, static_cast<int>(clamped(exponent, -out_of_range, out_of_range)));
}

template <class T>
struct float_product : orderless {
  static constexpr bool lean = std::is_same_v<T, float>;
  struct state {
    double significand;
    std::int64_t exponent;
  };

  GPUPRIM_DEVICE state identity() const { return {1, 0}; }
  GPUPRIM_DEVICE void absorb(state& s, T x, std::int64_t) const { multiply(s, convert<double>(x)); }
  GPUPRIM_DEVICE state merge(state left, state right) const {
    return with_headroom({left.significand * right.significand, left.exponent + right.exponent});
  }
  GPUPRIM_DEVICE total_t<T> finish(state s) const {
    return convert<total_t<T>>(with_exponent(s.significand, s.exponent));
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<T, N>& xs, Indices) const {
    // Flushed to zero, an underflow on the way shows in the end, as an overflow does.
    using real = total_t<T>;
    const real quick = tree<N>([&](int k) { return convert_at<real>(xs, k); },
                               [](real a, real b) { return multiply_flushing(a, b); });
    if (is_finite(quick) && magnitude_bits(quick) != 0) {
      multiply(s, convert<double>(quick));
      return;
    }
    // Any batch with a zero comes here, so this is quick too: four floats' product fits a double.
    constexpr int group = sizeof(T) < 8 && N % 4 == 0 ? 4 : 1;
    GPUPRIM_UNROLL
    for (int first = 0; first < N; first += group) {
      multiply(s, tree<group>([&](int k) { return convert_at<double>(xs, first + k); }, times{}));
    }
  }

  GPUPRIM_DEVICE void multiply(state& s, double factor) const {
    s = merge(s, sizeof(T) == 8 ? with_headroom({factor, 0}) : state{factor, 0});
  }

  GPUPRIM_DEVICE state merge_warp(state s) const {
    s = normalised(s);
    const std::uint64_t exponent =
        integer_sum<std::int64_t>{}.merge_warp(static_cast<std::uint64_t>(s.exponent));
    return normalised({butterfly(s.significand, times{}), static_cast<std::int64_t>(exponent)});
  }

  GPUPRIM_DEVICE static state normalised(state s) {
    const int excess = exponent_of(s.significand);
    return {s.significand * power_of_two(-excess), s.exponent + excess};
  }
  // Leaves room to multiply by another state, or by four floats. Most states have it already.
  GPUPRIM_DEVICE static state with_headroom(state s) {
    const double size = fabs(s.significand);
    return 0x1p-256 < size && size < 0x1p256 ? s : normalised(s);
  }
};

// Both parts share the larger one's exponent.
template <class Complex>
struct complex_product : orderless {
  using part = complex_part_t<Complex>;
  struct state {
    double real;
    double imag;
    std::int64_t exponent;
  };

  GPUPRIM_DEVICE state identity() const { return {1, 0, 0}; }
  GPUPRIM_DEVICE void absorb(state& s, const Complex& z, std::int64_t) const {
    const state factor{convert<double>(z.real()), convert<double>(z.imag()), 0};
    s = merge(s, sizeof(part) == 8 ? normalised(factor) : factor);
  }
  // The library operator also repairs infinities, at several times the cost.
  GPUPRIM_DEVICE state merge(const state& a, const state& b) const {
    return normalised({a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real,
                       a.exponent + b.exponent});
  }
  GPUPRIM_DEVICE Complex finish(const state& s) const {
    return Complex(convert<part>(with_exponent(s.real, s.exponent)),
                   convert<part>(with_exponent(s.imag, s.exponent)));
  }

  GPUPRIM_DEVICE static state normalised(const state& s) {
    const int excess = max_of(exponent_of(s.real), exponent_of(s.imag));
    return {s.real * power_of_two(-excess), s.imag * power_of_two(-excess), s.exponent + excess};
  }
};

template <class T>
struct product_rule {
  static_assert(is_number<T>,
                "gpuprim: op::product multiplies built-in or complex numbers; for other elements "
                "use gpu::op::fold(identity, f).");
  using type = accept_if<
      is_number<T>,
      std::conditional_t<is_integer<T>, integer_product<T>,
                         std::conditional_t<is_float<T>, float_product<T>, complex_product<T>>>>;
};

}  // namespace detail

namespace op {

// Typed as `sum`, with no overflow or underflow on the way.
struct product : detail::built_in<detail::product_rule> {};

}  // namespace op
}  // namespace gpuprim
