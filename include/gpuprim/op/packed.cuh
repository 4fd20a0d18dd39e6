// Works on a batch of narrow numbers a whole word at a time. One by one, bytes and short floats
// would take more instructions than there is time for at the memory's speed.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/platform/arithmetic.cuh>

namespace gpuprim::detail {

template <class T, int N>
inline constexpr bool fills_words = sizeof(T) <= 2 && N * sizeof(T) % 4 == 0;

template <class T, int N>
GPUPRIM_DEVICE batch<std::uint32_t, N * size_of<T> / 4> words_in(const batch<T, N>& xs) {
  return from_bytes_of<batch<std::uint32_t, N * size_of<T> / 4>>(xs);
}

// A word with 1 in each lane of type T.
template <class T>
inline constexpr std::uint32_t lane_ones = sizeof(T) == 1 ? 0x01010101U : 0x00010001U;
template <class T>
inline constexpr std::uint32_t lane_tops = lane_ones<T> << (8 * sizeof(T) - 1);

// Sets the top bit of the lowest lane that is zero, if there is one, and perhaps of higher lanes.
template <class T>
GPUPRIM_DEVICE std::uint32_t zero_lanes(std::uint32_t word) {
  return (word - lane_ones<T>)&~word & lane_tops<T>;
}

// xs[k] as a To, in one instruction. The compiler would take two to get it out of its word.
template <class To, class T, int N>
GPUPRIM_DEVICE To convert_at(const batch<T, N>& xs, int k) {
  if constexpr (fills_words<T, N> && std::is_same_v<T, __nv_bfloat16>) {
    const std::uint32_t word = words_in(xs)[k / 2];
    return convert<To>(from_bits<float>(k % 2 == 0 ? word << 16U : word & 0xffff0000U));
  } else if constexpr (fills_words<T, N> && is_float8<T>) {
    const __half2 pair = float8_pair_to_halves<T>(words_in(xs)[k / 4] >> (k / 2 % 2 * 16));
    return convert<To>(k % 2 == 0 ? __low2float(pair) : __high2float(pair));
  } else if constexpr (fills_words<T, N> && is_integer<T>) {
    constexpr int per_word = 4 / size_of<T>;
    return static_cast<To>(
        add_products<T>(0, words_in(xs)[k / per_word], 1U << (k % per_word * 8)));
  } else {
    return convert<To>(xs[k]);
  }
}

// For integers of one or two bytes.
template <class T, int N>
GPUPRIM_DEVICE std::int32_t narrow_sum(const batch<T, N>& xs) {
  if constexpr (fills_words<T, N>) {
    const auto words = words_in(xs);
    std::int32_t sum = 0;
    GPUPRIM_UNROLL
    for (int k = 0; k < N * size_of<T> / 4; ++k) sum = add_products<T>(sum, words[k], 0x01010101U);
    return sum;
  } else {
    return tree<N>([&](int k) { return std::int32_t{xs[k]}; }, plus{});
  }
}

template <class T, int N>
GPUPRIM_DEVICE std::int64_t narrow_products(const batch<T, N>& xs, const batch<T, N>& ys) {
  if constexpr (fills_words<T, N> && sizeof(T) == 1) {
    const auto left = words_in(xs);
    const auto right = words_in(ys);
    std::int32_t sum = 0;
    GPUPRIM_UNROLL
    for (int k = 0; k < N / 4; ++k) sum = add_products<T>(sum, left[k], right[k]);
    return sum;
  } else {
    std::int64_t sum = 0;
    GPUPRIM_UNROLL
    for (int k = 0; k < N; ++k) sum += std::int64_t{xs[k]} * ys[k];
    return sum;
  }
}

// Whether extreme_of can do better than comparing the elements' ranks.
template <class T, int N>
inline constexpr bool has_quick_extreme =
    (is_integer<T> || has_float_extremes) && (fills_words<T, N> || sizeof(T) == 4);

// A byte is compared as the top of a half word. The low byte of a float8's is set so that exactly
// the NaNs are NaN.
template <class T>
using lane_for_byte_t =
    std::conditional_t<is_float8<T>,
                       std::conditional_t<std::is_same_v<T, __nv_fp8_e4m3>, __nv_bfloat16, __half>,
                       std::conditional_t<std::is_signed_v<T>, std::int16_t, std::uint16_t>>;
template <class T>
GPUPRIM_DEVICE std::uint32_t top_bytes_as_lanes(std::uint32_t word) {
  if (!is_float8<T>) return word;
  return std::is_same_v<T, __nv_fp8_e4m3> ? word | 0x00ff00ffU : word & 0xff00ff00U;
}

// The largest element or else the smallest. A NaN wins, but loses its payload.
template <bool Largest, class T, int N>
GPUPRIM_DEVICE T extreme_of(const batch<T, N>& xs) {
  using lane = std::conditional_t<sizeof(T) == 1, lane_for_byte_t<T>, T>;
  const auto pick = [](std::uint32_t a, std::uint32_t b) {
    return pick_lanes<lane, Largest>(a, b);
  };
  const auto words = words_in(xs);
  const auto word = [&](int k) {
    if (sizeof(T) > 1) return words[k];
    return pick(top_bytes_as_lanes<T>(words[k]), top_bytes_as_lanes<T>(words[k] * 0x100U));
  };
  std::uint32_t best = tree<N * size_of<T> / 4>(word, pick);
  if (sizeof(T) < 4) best = pick(best, best >> 16U);
  return from_bits<T>(sizeof(T) == 1 ? best >> 8U : best);
}

// The first place that holds the bits of x. There must be one.
template <class T, int N>
GPUPRIM_DEVICE int place_of(T x, const batch<T, N>& xs) {
  constexpr int count = N * size_of<T> / 4;
  const auto words = words_in(xs);
  std::uint32_t found = 0;
  if constexpr (sizeof(T) == 4) {
    GPUPRIM_UNROLL
    for (int k = count - 1; k >= 0; --k) {
      if (words[k] == bits_of(x)) found = static_cast<std::uint32_t>(k);
    }
    return static_cast<int>(found);
  } else {
    static_assert(count <= 128, "a word's place must fit below the first top bit");
    constexpr std::uint32_t tops = lane_tops<T>;
    GPUPRIM_UNROLL
    for (int k = count - 1; k >= 0; --k) {
      const std::uint32_t equal = zero_lanes<T>(words[k] ^ bits_of(x) * lane_ones<T>);
      if (equal != 0) found = equal + static_cast<std::uint32_t>(k);
    }
    const int below_first = count_ones(((found & tops) - 1) & ~found & tops);
    constexpr int per_word = 4 / size_of<T>;
    return static_cast<int>(found & 0x7fU) * per_word + below_first;
  }
}

}  // namespace gpuprim::detail
