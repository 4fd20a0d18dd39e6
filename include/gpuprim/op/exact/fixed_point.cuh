// A fixed-point number wide enough to hold any sum of floats exactly, and its one rounding.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/platform/intrinsics.cuh>

namespace gpuprim::detail {

// What a sum has met besides finite values. The signs decide the sign of a zero.
enum : std::uint32_t {
  seen_nan = 1,
  seen_plus_infinity = 2,
  seen_minus_infinity = 4,
  seen_plus_sign = 8,
  seen_minus_sign = 16,
};
inline constexpr int seen_kinds = 5;

GPUPRIM_DEVICE std::uint32_t seen_sign(bool negative) {
  return negative ? seen_minus_sign : seen_plus_sign;
}
GPUPRIM_DEVICE std::uint32_t seen_special(bool nan, bool negative) {
  return nan ? seen_nan : negative ? seen_minus_infinity : seen_plus_infinity;
}

// A magnitude of N words, to be added at word `first` or, if negative, subtracted there.
template <int N>
struct addend {
  std::uint32_t word[static_cast<std::size_t>(N)];
  int first;
  bool negative;
};

// The lowest Bits bits of (high:low), times 2^position.
template <int Bits, int N = (Bits + 62) / 32>
GPUPRIM_DEVICE addend<N> addend_at(int position, bool negative, std::uint64_t low,
                                   std::uint64_t high = 0) {
  const auto source = [&](int k) {
    const bool inside = k >= 0 && 32 * k < Bits;
    return inside ? static_cast<std::uint32_t>((k < 2 ? low : high) >> (32 * (k & 1))) : 0U;
  };
  addend<N> a;
  GPUPRIM_UNROLL
  for (int k = 0; k < N; ++k) {
    a.word[k] = funnel_left(source(k - 1), source(k), static_cast<unsigned>(position) % 32);
  }
  a.first = position >> 5;
  a.negative = negative;
  return a;
}

// Two's complement, least significant word first. Equal sums have equal bits.
template <int Words>
struct fixed_point {
  // Up to here the words stay in registers, which only constant indices can reach.
  static constexpr bool in_registers = Words <= 20;

  std::uint32_t word[static_cast<std::size_t>(Words)];
  std::uint32_t seen;

  template <int N>
  GPUPRIM_DEVICE void add(const addend<N>& a) {
    // To subtract is to add the inverse of every word, and one.
    const std::uint32_t fill = a.negative ? ~0U : 0U;
    std::uint64_t carry = fill & 1U;
    const auto add_word = [&](int at, std::uint32_t x) {
      carry += std::uint64_t{word[at]} + x;
      word[at] = static_cast<std::uint32_t>(carry);
      carry >>= 32U;
    };
    if constexpr (in_registers) {
      GPUPRIM_UNROLL
      for (int at = 0; at < Words; ++at) {
        std::uint32_t x = fill;
        GPUPRIM_UNROLL
        for (int k = 0; k < N; ++k) x = a.first == at - k ? a.word[k] ^ fill : x;
        add_word(at, x);
      }
    } else {
      GPUPRIM_UNROLL
      for (int k = 0; k < N; ++k) add_word(a.first + k, a.word[k] ^ fill);
      for (int at = a.first + N; carry != (fill & 1U) && at < Words; ++at) add_word(at, fill);
    }
  }

  // The number whose word k would be digit(k), could it hold that much.
  template <class Digit>
  GPUPRIM_DEVICE static fixed_point carried(const Digit& digit, std::uint32_t seen) {
    fixed_point sum;
    std::int64_t carry = 0;
    for (int k = 0; k < Words; ++k) {
      carry += digit(k);
      sum.word[k] = static_cast<std::uint32_t>(carry);
      carry >>= 32;
    }
    sum.seen = seen;
    return sum;
  }

  GPUPRIM_DEVICE std::uint32_t word_at(int at) const {
    if constexpr (in_registers) {
      std::uint32_t x = 0;
      GPUPRIM_UNROLL
      for (int k = 0; k < Words; ++k) x = k == at ? word[k] : x;
      return x;
    } else {
      return word[at];
    }
  }
};

// Rounds to nearest even. `leading` holds the top 64 bits of the magnitude, whose first one is
// worth 2^position smallest subnormals; `sticky` tells whether any bit below them is set.
template <class F>
GPUPRIM_DEVICE register_t<F> rounded_magnitude(std::uint64_t leading, int position, bool sticky) {
  using format = float_format<F>;
  const int kept = min_of(position, format::fraction_bits) + 1;
  const int exponent = max_of(position - format::fraction_bits, 0);
  if (kept < 0) return 0;
  if (exponent >= format::top_exponent - 1) return format::infinity;

  const std::uint64_t significand = leading >> 1U >> (63 - kept);
  const std::uint64_t dropped = leading << kept;
  constexpr std::uint64_t half = std::uint64_t{1} << 63U;
  const bool up = dropped > half || (dropped == half && (sticky || significand % 2 == 1));
  // The hidden bit, and a carry out of the fraction, each add one to the exponent field.
  return static_cast<register_t<F>>(
      (static_cast<std::uint64_t>(exponent) << format::fraction_bits) + significand + (up ? 1 : 0));
}

// The nearest F to `sum`, whose lowest ExtraBits bits lie below F's smallest subnormal.
template <class F, int ExtraBits, int Words>
GPUPRIM_DEVICE F rounded(const fixed_point<Words>& sum) {
  using format = float_format<F>;
  switch (sum.seen & (seen_nan | seen_plus_infinity | seen_minus_infinity)) {
    case 0: break;
    case seen_plus_infinity: return infinity<F>();
    case seen_minus_infinity: return from_bits<F>(format::sign | format::infinity);
    default: return not_a_number<F>();
  }

  const bool negative = sum.word[Words - 1] >> 31U != 0;
  const std::uint32_t fill = negative ? ~0U : 0U;
  int lowest = Words;
  int highest = 0;
  for (int k = 0; k < Words; ++k) {
    if (sum.word[Words - 1 - k] != 0) lowest = Words - 1 - k;
    if (sum.word[k] != fill) highest = k;
  }
  if (lowest == Words) return from_bits<F>(sum.seen == seen_minus_sign ? format::sign : 0);
  highest = max_of(highest, lowest);

  // Negation inverts every word and adds one, which carries exactly up to the lowest nonzero word.
  const auto magnitude = [&](int k) {
    return k < lowest ? 0U : (sum.word_at(k) ^ fill) + (negative && k == lowest ? 1U : 0U);
  };
  const std::uint32_t first = magnitude(highest);
  const std::uint32_t second = magnitude(highest - 1);
  const std::uint32_t third = magnitude(highest - 2);
  const auto zeros = static_cast<unsigned>(leading_zeros(first));
  const std::uint64_t leading =
      std::uint64_t{funnel_left(second, first, zeros)} << 32U | funnel_left(third, second, zeros);
  const bool sticky = third << zeros != 0 || lowest < highest - 2;
  const int position = 32 * highest + 31 - static_cast<int>(zeros) - ExtraBits;
  return from_bits<F>(rounded_magnitude<F>(leading, position, sticky) |
                      (negative ? format::sign : 0));
}

}  // namespace gpuprim::detail
