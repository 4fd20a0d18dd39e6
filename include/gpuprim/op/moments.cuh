// op::moments.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/core/operator.cuh>
#include <gpuprim/core/thread.cuh>
#include <gpuprim/op/packed.cuh>

namespace gpu {

template <class Real>
struct statistics {
  std::int64_t count;
  Real mean;
  Real variance;  // of the population

  // NaN for fewer than two elements.
  GPUPRIM_HOST_DEVICE Real sample_variance() const {
    if (count < 2) return detail::not_a_number<Real>();
    const auto spread = static_cast<double>(variance);
    return static_cast<Real>(spread + spread / static_cast<double>(count - 1));
  }
};

namespace detail {

// Chan's pairwise update. The mean is a sum of two doubles: rounded to one, its error would swamp
// the variance of data that lie far from zero.
struct moments_state {
  double count;
  double mean;
  double mean_rest;
  double variance;
};

// Two Newton steps are far quicker than a division.
GPUPRIM_DEVICE double reciprocal_of(double count) {
  double reciprocal = rough_reciprocal(count);
  reciprocal += reciprocal * std::fma(-count, reciprocal, 1.0);
  return reciprocal + reciprocal * std::fma(-count, reciprocal, 1.0);
}

GPUPRIM_DEVICE moments_state merge_moments(const moments_state& left, const moments_state& right) {
  // Moving the heavier mean keeps the step, and so its error, small.
  const bool left_heavier = left.count >= right.count;
  const moments_state heavy = left_heavier ? left : right;
  const moments_state light = left_heavier ? right : left;
  if (light.count == 0) return heavy;

  const double count = heavy.count + light.count;
  const double reciprocal = reciprocal_of(count);
  const double heavy_share = heavy.count * reciprocal;
  const double light_share = light.count * reciprocal;

  const double gap = (light.mean - heavy.mean) + (light.mean_rest - heavy.mean_rest);
  const double variance = heavy_share * heavy.variance + light_share * light.variance +
                          (gap * heavy_share) * (gap * light_share);
  if (!is_finite(gap)) {
    return {count, heavy_share * heavy.mean + light_share * light.mean, 0, variance};
  }
  const double step = heavy.mean_rest + gap * light_share;
  const double mean = heavy.mean + step;
  return {count, mean, step - (mean - heavy.mean), variance};
}

// A whole warp at once, in two passes over its means: much less latency than five pairwise merges.
GPUPRIM_DEVICE moments_state merge_moments_of_warp(const moments_state& mine) {
  const unsigned occupied = ballot(all_lanes, mine.count > 0);
  if (occupied == 0) return mine;
  const auto total = [&](double weighted) {
    return butterfly(mine.count > 0 ? weighted : 0, plus{});
  };
  const double pivot = shuffle(all_lanes, mine.mean, trailing_ones(~occupied));
  const double count = total(mine.count);
  const double reciprocal = reciprocal_of(count);
  const double share = mine.count * reciprocal;

  double mean = pivot + total(mine.count * (mine.mean - pivot)) * reciprocal;
  if (!is_finite(mean)) mean = total(share * mine.mean);
  const double gap = (mine.mean - mean) + mine.mean_rest;
  const double rest = total(share * gap);
  const double squares = total(share * mine.variance + share * gap * gap);
  if (!is_finite(squares)) return {count, mean, 0, squares};
  return {count, mean, rest, std::fabs(squares - rest * rest)};
}

template <class T>
struct moments_reducer : orderless {
  using real = real_t<T>;
  using state = moments_state;

  GPUPRIM_DEVICE state identity() const { return {0, 0, 0, 0}; }
  GPUPRIM_DEVICE void absorb(state& s, T x, std::int64_t) const {
    const auto mean = convert<double>(x);
    if constexpr (is_integer<T>) {
      s = merge(s, {1, mean, deviation(x, mean), 0});
    } else {
      s = merge(s, {1, mean, 0, is_finite(mean) ? 0 : not_a_number<double>()});
    }
  }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    return merge_moments(left, right);
  }
  GPUPRIM_DEVICE state merge_warp(const state& s) const { return merge_moments_of_warp(s); }
  GPUPRIM_DEVICE statistics<real> finish(const state& s) const {
    if (s.count == 0) return {0, not_a_number<real>(), not_a_number<real>()};
    return {static_cast<std::int64_t>(s.count), static_cast<real>(s.mean + s.mean_rest),
            static_cast<real>(s.variance)};
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<T, N>& xs, Indices) const {
    if constexpr (is_integer<T> && sizeof(T) <= 2) {
      s = merge(s, exact_moments(xs));
    } else {
      const state part = centred_moments(xs);
      if (is_finite(part.variance)) {
        s = merge(s, part);
      } else {
        for_each_slowly(xs, [&](T x) { absorb(s, x, 0); });
      }
    }
  }

  // x - centre, without first rounding a 64-bit integer.
  GPUPRIM_DEVICE static real deviation(T x, real centre) {
    if constexpr (is_integer<T> && sizeof(T) == 8) {
      const auto low = static_cast<std::uint32_t>(x);
      return (static_cast<double>(x - low) - centre) + static_cast<double>(low);
    } else {
      return convert<real>(x) - centre;
    }
  }

  template <int N>
  GPUPRIM_DEVICE static state exact_moments(const batch<T, N>& xs) {
    const std::int64_t sum = narrow_sum(xs);
    const std::int64_t squares = narrow_squares(xs);
    return {N, static_cast<double>(sum) / N, 0,
            static_cast<double>(N * squares - sum * sum) / (N * N)};
  }

  // Sums the deviations from the mean of a quarter of the batch, which lies close enough to the
  // whole one's that at most two bits cancel. The variance is not finite on overflow.
  template <int N>
  GPUPRIM_DEVICE static state centred_moments(const batch<T, N>& xs) {
    constexpr int sample = divide_up(N, 4);
    const real centre =
        tree<sample>([&](int k) { return convert<real>(xs[k]) * (real{1} / sample); }, plus{});
    struct sums {
      real deviations;
      real squares;
    };
    const sums all = tree<N>(
        [&](int k) {
          const real offset = deviation(xs[k], centre);
          return sums{offset, offset * offset};
        },
        [](sums a, sums b) {
          return sums{a.deviations + b.deviations, a.squares + b.squares};
        });
    const real rest = all.deviations * (real{1} / N);
    return {N, static_cast<double>(centre), static_cast<double>(rest),
            static_cast<double>(std::fabs(all.squares * (real{1} / N) - rest * rest))};
  }
};

template <class T>
struct moments_rule {
  static_assert(is_real<T>,
                "gpuprim: op::moments takes built-in real numbers; for other elements pick one "
                "with gpu::op::map(f, op).");
  using type = accept_if<is_real<T>, moments_reducer<T>>;
};

}  // namespace detail

namespace op {

// {count, mean, variance}, as gpu::statistics of the type that `mean` gives.
struct moments : detail::built_in<detail::moments_rule> {};

}  // namespace op
}  // namespace gpu
