// op::any, all and count.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/core/operator.cuh>
#include <gpuprim/op/sum.cuh>

namespace gpuprim {
namespace detail {

// Zero exactly when x is.
template <class T>
GPUPRIM_DEVICE std::uint32_t truth_bits(const T& x) {
  if constexpr (is_complex<T>) {
    return truth_bits(x.real()) | truth_bits(x.imag());
  } else {
    const std::uint64_t bits =
        is_float<T> ? bits_of(x) & ~(register_t<T>{1} << (8 * sizeof(T) - 1)) : bits_of(x);
    return static_cast<std::uint32_t>(bits) | static_cast<std::uint32_t>(bits >> 32U);
  }
}

// The state is nonzero for true.
template <class T, bool All>
struct logical : orderless {
  static constexpr bool lean = is_real<T>;
  using state = std::uint32_t;

  GPUPRIM_DEVICE state identity() const { return All ? 1 : 0; }
  GPUPRIM_DEVICE void absorb(state& s, const T& x, std::int64_t) const {
    s = merge(s, truth_bits(x));
  }
  GPUPRIM_DEVICE state merge(state left, state right) const {
    return All ? min_of(left, right) : left | right;
  }
  GPUPRIM_DEVICE bool finish(state s) const { return s != 0; }

  template <int N, class Indices, class = std::enable_if_t<sizeof(T) == 1 && fills_words<T, N>>>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<T, N>& xs, Indices) const {
    const auto words = words_in(xs);
    std::uint32_t found = 0;
    GPUPRIM_UNROLL
    for (int k = 0; k < N / 4; ++k) {
      const std::uint32_t word = is_float<T> ? words[k] & ~lane_tops<T> : words[k];
      found |= All ? zero_lanes<T>(word) : word;
    }
    s = merge(s, All ? static_cast<state>(found == 0) : found);
  }

  GPUPRIM_DEVICE state merge_warp(state s) const {
    const unsigned votes = ballot(all_lanes, s != 0);
    return All ? static_cast<state>(votes == all_lanes) : votes;
  }
};

template <class T, bool All>
struct logical_rule {
  static_assert(is_number<T>,
                "gpuprim: op::any and op::all test bools or numbers; for other elements apply a "
                "predicate with gpu::op::map(p, op).");
  using type = accept_if<is_number<T>, logical<T, All>>;
};
template <class T>
using any_rule = logical_rule<T, false>;
template <class T>
using all_rule = logical_rule<T, true>;

template <class T>
struct counter : integer_sum<std::int64_t> {
  static constexpr bool lean = is_real<T>;
  GPUPRIM_DEVICE void absorb(state& count, const T&, std::int64_t) const { ++count; }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& count, const batch<T, N>&, Indices) const {
    count += N;
  }
};
template <class T>
using count_rule = type_is<counter<T>>;

}  // namespace detail

namespace op {

// Whether any, or every, element is nonzero. NaN is.
struct any : detail::built_in<detail::any_rule> {};
struct all : detail::built_in<detail::all_rule> {};

// The number of elements, which is of most use under `filter`.
struct count : detail::built_in<detail::count_rule> {};

}  // namespace op
}  // namespace gpuprim
