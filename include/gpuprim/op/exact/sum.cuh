// op::exact_sum and exact_dot.
#pragma once

#include <gpuprim/op/dot.cuh>
#include <gpuprim/op/exact/shared_bins.cuh>

namespace gpu {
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
    position = greater(exponent, 1) - 1;
    negative = bits_of(x) >= format::sign;
    finite = exponent != format::top_exponent;
  }
};

GPUPRIM_DEVICE std::uint32_t seen_sign(bool negative) {
  return negative ? seen_minus_sign : seen_plus_sign;
}
GPUPRIM_DEVICE std::uint32_t seen_special(bool nan, bool negative) {
  return nan ? seen_nan : negative ? seen_minus_infinity : seen_plus_infinity;
}

// Sums of products of `Factors` values of type F.
template <class F, int Factors>
struct exact_total : orderless {
  using format = float_format<F>;
  static constexpr int precision = format::fraction_bits + 1;
  // Room for the largest term, 2^64 of them, and a sign.
  static constexpr int words = divide_up(Factors * (format::top_exponent - 2 + precision) + 65, 32);
  using state = fixed_point<words>;
  using block_state = shared_bins<words>;

  GPUPRIM_DEVICE state identity() const { return {}; }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    const auto digit = [&](int k) { return std::int64_t{left.word[k]} + right.word[k]; };
    return state::carried(digit, left.seen | right.seen);
  }
  GPUPRIM_DEVICE F finish(const state& sum) const {
    return rounded<F, (Factors - 1) * (format::bias + format::fraction_bits - 1)>(sum);
  }
};

template <class T, class F = total_t<T>>
struct exact_float_sum : exact_total<F, 1> {
  using format = float_format<F>;
  using bits = register_t<F>;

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
    if (absorb_if_close(sum, batch_of<F, N>([&](int k) { return promoted(xs[k]); }))) return;
    if constexpr (std::is_same_v<State, typename exact_total<F, 1>::block_state>) {
      GPUPRIM_UNROLL
      for (int k = 0; k < N; ++k) absorb(sum, xs[k], 0);
    } else {
      for_each_slowly(xs, [&](T x, int) { absorb(sum, x, 0); });
    }
  }

  // Neighbouring elements mostly lie within a few binades of each other. Adding 1.5 * 2^e to such
  // an element rounds it to a multiple of a known unit, and the sum's bits count those units. Two
  // such cuts split a whole batch into two integers, in F's own arithmetic. Returns false, having
  // changed nothing, if something is left over.
  template <class State, int N>
  GPUPRIM_DEVICE static bool absorb_if_close(State& sum, const batch<F, N>& xs) {
    constexpr int digits = format::fraction_bits;
    const auto top_word = [&](int k) {
      return static_cast<std::uint32_t>(bits_of(xs[k]) >> (8 * sizeof(F) - 32));
    };
    const std::uint32_t largest = tree<N>([&](int k) { return top_word(k) << 1U; }, larger{});
    const int coarse =
        greater(static_cast<int>(largest >> (32 - format::exponent_bits)) + 2, digits + 1);
    if (coarse >= format::top_exponent - 1) return false;

    const int exponents[2] = {coarse, coarse - digits};
    bits units[2] = {0, 0};
    bits left_over = 0;
    std::uint32_t all_signs = ~0U;
    GPUPRIM_UNROLL
    for (int k = 0; k < N; ++k) {
      F rest = xs[k];
      GPUPRIM_UNROLL
      for (int cut = 0; cut < 2; ++cut) {
        const F anchor = from_bits<F>((2 * static_cast<bits>(exponents[cut]) + 1) << (digits - 1));
        const F shifted = add_ieee(rest, anchor);
        units[cut] += bits_of(shifted) - bits_of(anchor);
        rest = subtract_ieee(rest, subtract_ieee(shifted, anchor));
      }
      left_over |= bits_of(rest);
      all_signs &= top_word(k);
    }
    if ((left_over & ~format::sign) != 0) return false;

    static_assert(N <= 128, "the units of a longer batch could overflow");
    GPUPRIM_UNROLL
    for (int cut = 0; cut < 2; ++cut) {
      const bool negative = units[cut] >= format::sign;
      sum.add(addend_at<8 * size_of<F>>(exponents[cut] - 1, negative,
                                        negative ? 0 - units[cut] : units[cut]));
    }
    sum.seen |= seen_sign(all_signs >> 31U != 0);
    return true;
  }
};

template <class T, class F = total_t<T>>
struct exact_float_dot : exact_total<F, 2> {
  template <class State>
  GPUPRIM_DEVICE void absorb(State& sum, const zipped<T, T>& pair, std::int64_t) const {
    const F x = promoted(gpu::get<0>(pair));
    const F y = promoted(gpu::get<1>(pair));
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
}  // namespace gpu
