// op::logsumexp.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/core/operator.cuh>
#include <gpuprim/platform/intrinsics.cuh>

namespace gpu {
namespace detail {

GPUPRIM_DEVICE float exponential(float x) { return fast_exp2(x * 1.44269504F); }
GPUPRIM_DEVICE double exponential(double x) { return std::exp(x); }

template <class T>
struct logsumexp_reducer : orderless {
  using real = real_t<T>;
  struct state {
    double sum;  // of exp(x - level)
    real level;  // an element near the largest
  };

  GPUPRIM_DEVICE state identity() const { return {0, -infinity<real>()}; }
  GPUPRIM_DEVICE void absorb(state& s, T x, std::int64_t index) const {
    absorb_batch(s, batch_of<T, 1>([&](int) { return x; }), index);
  }
  GPUPRIM_DEVICE state merge(state left, state right) const {
    const bool left_higher = left.level >= right.level;
    const state high = left_higher ? left : right;
    return {high.sum + sum_at(left_higher ? right : left, high.level), high.level};
  }
  GPUPRIM_DEVICE real finish(state s) const {
    return static_cast<real>(static_cast<double>(s.level) + std::log(s.sum));
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<T, N>& xs, Indices) const {
    const auto x = [&](int k) { return convert<real>(xs[k]); };
    const real top = tree<N>(x, [](real a, real b) { return std::fmax(a, b); });
    // The level rises only in large steps: on ascending data, every step's rounding would add up.
    if (top > s.level + 2) s = {sum_at(s, top), top};
    const real shift = is_finite(s.level) ? s.level : 0;
    s.sum += static_cast<double>(tree<N>([&](int k) { return exponential(x(k) - shift); }, plus{}));
  }

  GPUPRIM_DEVICE static double sum_at(state s, real level) {
    return s.level == level ? s.sum : s.sum * static_cast<double>(exponential(s.level - level));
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
}  // namespace gpu
