// op::logsumexp.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/core/operator.cuh>
#include <gpuprim/core/thread.cuh>
#include <gpuprim/op/exponential.cuh>
#include <gpuprim/op/packed.cuh>
#include <gpuprim/op/ranking.cuh>

namespace gpuprim {
namespace detail {

template <class T>
struct logsumexp_reducer : orderless {
  static constexpr int longest_batch = 16;
  using number =
      std::conditional_t<is_integer<T>, std::conditional_t<sizeof(T) < 4, int, T>, total_t<T>>;
  struct state {
    double sum;    // of exp(x - level)
    number level;  // an element near the largest
  };

  GPUPRIM_DEVICE state identity() const {
    if constexpr (is_float<T>) {
      return {0, negated(infinity<number>())};
    } else {
      return {0, std::is_signed_v<number>
                     ? static_cast<number>(register_t<T>{1} << (8 * sizeof(number) - 1))
                     : 0};
    }
  }
  GPUPRIM_DEVICE void absorb(state& s, T x, std::int64_t) const {
    absorb_batch(s, batch_of<T, 1>([&](int) { return x; }), nullptr);
  }
  GPUPRIM_DEVICE state merge(state left, state right) const {
    const bool left_higher = at_most(right.level, left.level);
    const state high = left_higher ? left : right;
    return {high.sum + sum_at(left_higher ? right : left, high.level), high.level};
  }
  GPUPRIM_DEVICE real_t<T> finish(state s) const {
    const auto level = convert<double>(s.level);
    // Beside an infinite level, the sum only tells whether there was a NaN.
    return convert<real_t<T>>(level + (is_finite(level) ? log_of_sum<real_t<T>>(s.sum) : s.sum));
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<T, N>& xs, Indices) const {
    const auto x = [&](int k) { return convert_at<number>(xs, k); };
    // On ascending data every step's rounding would add up, so a float level rises in large ones.
    const number top = largest_of(xs);
    if (!at_most(top, plus{}(s.level, number{is_float<T> ? 2 : 0}))) {
      s = is_nan(top) ? state{not_a_number<double>(), s.level} : state{sum_at(s, top), top};
    }
    if constexpr (is_float<T>) {
      if (!is_finite(s.level)) return;
    }
    s.sum +=
        convert<double>(tree<N>([&](int k) { return exp_of_difference(x(k), s.level); }, plus{}));
  }

  // NaN if there is one.
  template <int N>
  GPUPRIM_DEVICE static number largest_of(const batch<T, N>& xs) {
    if constexpr (has_quick_extreme<T, N>) {
      return convert<number>(extreme_of<true>(xs));
    } else {
      return tree<N>([&](int k) { return convert<number>(xs[k]); },
                     [](number a, number b) { return at_most(b, a) || is_nan(a) ? a : b; });
    }
  }

  GPUPRIM_DEVICE state merge_warp(state s) const {
    using ranks = ranking<number, prefer::largest>;
    const number level = ranks::value(warp_max(ranks::of(s.level)));
    return {butterfly(sum_at(s, level), plus{}), level};
  }

  // `level` is at least the state's.
  GPUPRIM_DEVICE static double sum_at(state s, number level) {
    return at_most(level, s.level) ? s.sum
                                   : s.sum * convert<double>(exp_of_difference(s.level, level));
  }

  GPUPRIM_DEVICE static bool at_most(number a, number b) {
    if constexpr (std::is_same_v<number, float>) {
      return at_most_ieee(a, b);
    } else {
      return a <= b;
    }
  }
};

template <class T>
struct logsumexp_rule {
  static_assert(is_real<T>,
                "gpuprim: op::logsumexp takes built-in real numbers; for other elements pick one "
                "with gpu::op::map(f, op).");
  using type = accept_if<is_real<T>, logsumexp_reducer<T>>;
};

}  // namespace detail

namespace op {

// log(sum(exp(x))), with no overflow or underflow on the way. Typed as `mean`.
struct logsumexp : detail::built_in<detail::logsumexp_rule> {};

}  // namespace op
}  // namespace gpuprim
