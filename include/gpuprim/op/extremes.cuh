// op::min, max, minmax, argmin and argmax.
#pragma once

#include <gpuprim/core/operator.cuh>
#include <gpuprim/op/packed.cuh>
#include <gpuprim/op/ranking.cuh>

namespace gpuprim {

template <class T>
struct bounds {
  T min;
  T max;
};

template <class T>
struct indexed {
  T value;
  std::int64_t index;
};

namespace detail {

template <class T, prefer Preference>
struct extreme : orderless {
  static constexpr bool lean = sizeof(T) <= 8;
  using ranks = ranking<T, Preference>;
  using state = register_t<T>;

  GPUPRIM_DEVICE state identity() const { return 0; }
  GPUPRIM_DEVICE void absorb(state& best, T x, std::int64_t) const {
    best = max_of(best, ranks::of(x));
  }
  GPUPRIM_DEVICE state merge(state left, state right) const { return max_of(left, right); }
  GPUPRIM_DEVICE T finish(state best) const { return ranks::value(best); }
  GPUPRIM_DEVICE state merge_warp(state best) const { return warp_max(best); }

  template <int N, class Indices, class = std::enable_if_t<has_quick_extreme<T, N>>>
  GPUPRIM_DEVICE void absorb_batch(state& best, const batch<T, N>& xs, Indices) const {
    absorb(best, extreme_of<Preference == prefer::largest>(xs), 0);
  }
};

template <class T>
struct both_extremes : orderless {
  static constexpr bool lean = sizeof(T) <= 8;
  static constexpr int longest_batch = sizeof(T) == 1 ? 16 : 32;
  using low = extreme<T, prefer::smallest>;
  using high = extreme<T, prefer::largest>;
  using state = bounds<register_t<T>>;

  GPUPRIM_DEVICE state identity() const { return {0, 0}; }
  GPUPRIM_DEVICE void absorb(state& s, T x, std::int64_t index) const {
    low{}.absorb(s.min, x, index);
    high{}.absorb(s.max, x, index);
  }
  GPUPRIM_DEVICE state merge(state left, state right) const {
    return {max_of(left.min, right.min), max_of(left.max, right.max)};
  }
  GPUPRIM_DEVICE bounds<T> finish(state s) const {
    return {low{}.finish(s.min), high{}.finish(s.max)};
  }
  GPUPRIM_DEVICE state merge_warp(state s) const { return {warp_max(s.min), warp_max(s.max)}; }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<T, N>& xs, Indices index_of) const {
    absorb_many(low{}, s.min, xs, index_of);
    absorb_many(high{}, s.max, xs, index_of);
  }
};

template <class T, prefer Preference>
struct indexed_extreme : orderless {
  static constexpr bool lean = sizeof(T) <= 4;
  static constexpr bool uses_index = true;
  using ranks = ranking<T, Preference>;
  using rank = register_t<T>;
  struct state {
    std::uint64_t earliness;  // ~index: the greater wins a tie, and index -1 loses every one
    rank best;
  };

  GPUPRIM_DEVICE state identity() const { return {0, 0}; }
  GPUPRIM_DEVICE void absorb(state& s, T x, std::int64_t index) const {
    s = merge(s, candidate(ranks::tied_of(x), index));
  }
  GPUPRIM_DEVICE state merge(state left, state right) const {
    const bool right_wins =
        right.best > left.best || (right.best == left.best && right.earliness > left.earliness);
    return {right_wins ? right.earliness : left.earliness, max_of(left.best, right.best)};
  }
  GPUPRIM_DEVICE indexed<T> finish(state s) const {
    return {ranks::value(s.best), static_cast<std::int64_t>(~s.earliness)};
  }

  // Finds the winner by its place in the batch, so that only one 64-bit index is computed.
  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<T, N>& xs, Indices index_of) const {
    rank best;
    int place = 0;
    if constexpr (has_quick_extreme<T, N>) {
      const T winner = extreme_of<Preference == prefer::largest>(xs);
      best = ranks::tied_of(winner);
      place = place_of(winner, xs);
      if (is_nan(winner)) {
        bool before_nan = true;
        place = 0;
        for_each_slowly(xs, [&](T x) {
          before_nan = before_nan && !is_nan(x);
          if (before_nan) ++place;
        });
      }
    } else {
      best = tree<N>([&](int k) { return ranks::tied_of(xs[k]); }, larger{});
      GPUPRIM_UNROLL
      for (int k = N - 1; k >= 0; --k) place = ranks::tied_of(xs[k]) == best ? k : place;
    }
    s = merge(s, candidate(best, index_of(place)));
  }

  GPUPRIM_DEVICE state merge_warp(state s) const {
    const rank best = warp_max(s.best);
    return {warp_max(s.best == best ? s.earliness : std::uint64_t{0}), best};
  }

  GPUPRIM_DEVICE static state candidate(rank best, std::int64_t index) {
    return {~static_cast<std::uint64_t>(index), best};
  }
};

template <class T, class Reducer>
struct needs_order {
  static constexpr bool has_order = is_real<T> || is_integer128<T>;
  static_assert(has_order,
                "gpuprim: op::min, max, minmax, argmin and argmax compare built-in real numbers; "
                "for other elements pick a key with gpu::op::map(f, op).");
  using type = accept_if<has_order, Reducer>;
};

template <class T>
using min_rule = needs_order<T, extreme<T, prefer::smallest>>;
template <class T>
using max_rule = needs_order<T, extreme<T, prefer::largest>>;
template <class T>
using minmax_rule = needs_order<T, both_extremes<T>>;
template <class T>
using argmin_rule = needs_order<T, indexed_extreme<T, prefer::smallest>>;
template <class T>
using argmax_rule = needs_order<T, indexed_extreme<T, prefer::largest>>;

}  // namespace detail

// A NaN wins, and -0.0 is below +0.0. Of equals, argmin and argmax give the first.
namespace op {

struct min : detail::built_in<detail::min_rule> {};
struct max : detail::built_in<detail::max_rule> {};
struct minmax : detail::built_in<detail::minmax_rule> {};
struct argmin : detail::built_in<detail::argmin_rule> {};
struct argmax : detail::built_in<detail::argmax_rule> {};

}  // namespace op
}  // namespace gpuprim
