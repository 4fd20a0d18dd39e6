// op::exact_sum and exact_dot.
#pragma once

#include <gpuprim/op/dot.cuh>
#include <gpuprim/op/exact/interval.cuh>
#include <gpuprim/op/exact/shared_bins.cuh>
#include <gpuprim/op/exact/split.cuh>

namespace gpuprim {
namespace detail {

// A finite float or double is significand * 2^position smallest subnormals.
template <class F>
struct float_fields {
  using format = float_format<F>;

  register_t<F> significand;
  int position;
  bool negative;
  bool finite;

  GPUPRIM_DEVICE explicit float_fields(F x) {
    const auto exponent = static_cast<int>(magnitude_bits(x) >> format::fraction_bits);
    significand = (bits_of(x) & format::fraction) | (exponent != 0 ? format::fraction + 1 : 0);
    position = max_of(exponent, 1) - 1;
    negative = bits_of(x) >= format::sign;
    finite = exponent != format::top_exponent;
  }
};

// Sums of products of `Factors` values of type F.
template <class F, int Factors>
struct exact_total : orderless {
  using format = float_format<F>;
  static constexpr int precision = format::fraction_bits + 1;
  // Room for the largest term, 2^64 of them, and a sign.
  static constexpr int words = divide_up(Factors * (format::top_exponent - 2 + precision) + 65, 32);
  static constexpr int extra_bits = (Factors - 1) * (format::bias + format::fraction_bits - 1);
  using state = fixed_point<words>;
  using block_state = shared_bins<words>;

  GPUPRIM_DEVICE state identity() const { return {}; }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    const auto digit = [&](int k) { return std::int64_t{left.word[k]} + right.word[k]; };
    return state::carried(digit, left.seen | right.seen);
  }
  GPUPRIM_DEVICE F finish(const state& sum) const { return rounded<F, extra_bits>(sum); }
};

template <class T, class F = total_t<T>>
struct exact_float_sum : exact_total<F, 1> {
  static constexpr int longest_batch = 32;
  using format = float_format<F>;

  GPUPRIM_HOST_DEVICE std::conditional_t<sizeof(F) == 8, double_interval_sum, float_interval_sum<T>>
  as_estimate() const {
    return {};
  }

  template <class State>
  GPUPRIM_DEVICE void absorb(State& sum, T element, std::int64_t) const {
    const F x = promoted(element);
    const float_fields<F> fields(x);
    sum.seen |= seen_sign(fields.negative);
    if (fields.finite) {
      sum.add(addend_at<format::fraction_bits + 1>(fields.position, fields.negative,
                                                   fields.significand));
    } else {
      sum.seen |= seen_special(is_nan(x), fields.negative);
    }
  }

  template <class State, int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(State& sum, const batch<T, N>& xs, Indices) const {
    const split_batch<F> split(batch_of<F, N>([&](int k) { return convert_at<F>(xs, k); }));
    if (split.is_exact()) {
      split.add_to(sum, 0);
      sum.seen |= seen_sign(split.all_negative());
    } else if constexpr (std::is_same_v<State, typename exact_total<F, 1>::block_state>) {
      GPUPRIM_UNROLL
      for (int k = 0; k < N; ++k) absorb(sum, xs[k], 0);
    } else {
      for_each_slowly(xs, [&](T x) { absorb(sum, x, 0); });
    }
  }
};

template <class T, class F = total_t<T>>
struct exact_float_dot : exact_total<F, 2> {
  template <class State>
  GPUPRIM_DEVICE void absorb(State& sum, const zipped<T, T>& pair, std::int64_t) const {
    const F x = promoted(gpuprim::get<0>(pair));
    const F y = promoted(gpuprim::get<1>(pair));
    const float_fields<F> a(x);
    const float_fields<F> b(y);
    const bool negative = a.negative != b.negative;
    sum.seen |= seen_sign(negative);
    if (a.finite && b.finite) {
      const std::uint64_t low = std::uint64_t{a.significand} * b.significand;
      const std::uint64_t high = sizeof(F) == 8 ? multiply_high(a.significand, b.significand) : 0;
      sum.add(addend_at<2 * exact_total<F, 2>::precision>(a.position + b.position, negative, low,
                                                          high));
    } else {
      const bool times_zero = a.significand == 0 || b.significand == 0;
      sum.seen |= seen_special(is_nan(x) || is_nan(y) || times_zero, negative);
    }
  }

  // Unless it is tiny or huge, a product is exactly its rounded value plus its rounding error.
  template <class State, int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(State& sum, const batch<zipped<T, T>, N>& pairs, Indices) const {
    using total = exact_total<F, 2>;
    constexpr auto tiny = register_t<F>{total::precision + 2} << total::format::fraction_bits;
    batch<F, N> products;
    batch<F, N> errors;
    bool underflows = false;
    GPUPRIM_UNROLL
    for (int k = 0; k < N; ++k) {
      const F x = promoted(gpuprim::get<0>(pairs[k]));
      const F y = promoted(gpuprim::get<1>(pairs[k]));
      products[k] = fma_ieee(x, y, F{-0.0F});
      errors[k] = fma_ieee(x, y, negated(products[k]));
      underflows |=
          magnitude_bits(products[k]) < tiny && magnitude_bits(x) != 0 && magnitude_bits(y) != 0;
    }
    const split_batch<F> rounded_part(products);
    const split_batch<F> error_part(errors);
    constexpr bool has_errors = !is_short_float<T>;
    if (underflows || !rounded_part.is_exact() || (has_errors && !error_part.is_exact())) {
      return for_each_slowly(pairs, [&](const zipped<T, T>& pair) { absorb(sum, pair, 0); });
    }
    rounded_part.add_to(sum, total::extra_bits);
    if (has_errors) error_part.add_to(sum, total::extra_bits);
    sum.seen |= seen_sign(rounded_part.all_negative());
  }
};

// Sums of integers are exact already.
template <class T>
using real_exact_sum = std::conditional_t<is_integer<T>, integer_sum<T>, exact_float_sum<T>>;

template <class T>
struct exact_sum_rule {
  static_assert(is_number<T>,
                "gpuprim: op::exact_sum adds built-in or complex numbers; for other elements pick "
                "one with gpu::op::map(f, op).");
  using type = accept_if<is_number<T>, by_parts_if_complex<real_exact_sum, T>>;
};

template <class Pair>
struct exact_dot_rule : type_is<rejected_operator> {
  static_assert(sizeof(Pair) == 0,
                "gpuprim: op::exact_dot needs gpu::zip(a, b) of two spans of the same type.");
};
template <class T>
struct exact_dot_rule<zipped<T, T>> {
  static_assert(is_real<T>, "gpuprim: op::exact_dot multiplies built-in real numbers.");
  using type =
      typename std::conditional_t<is_integer<T>, dot_rule<zipped<T, T>>,
                                  type_is<accept_if<is_float<T>, exact_float_dot<T>>>>::type;
};

}  // namespace detail

// The true value, rounded once to nearest even: the same bits for any order, split or GPU.
// Typed as `sum`.
namespace op {

struct exact_sum : detail::built_in<detail::exact_sum_rule> {};
struct exact_dot : detail::built_in_for_pairs<detail::exact_dot_rule> {};

}  // namespace op
}  // namespace gpuprim
