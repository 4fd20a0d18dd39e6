// op::moments.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/core/operator.cuh>
#include <gpuprim/op/moments/centred_sums.cuh>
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

template <class T>
struct moments_reducer : orderless {
  using real = real_t<T>;
  using state = centred_sums<T>;

  GPUPRIM_DEVICE state identity() const { return {0, 0, 0, 0}; }
  GPUPRIM_DEVICE void absorb(state& s, T x, std::int64_t) const {
    const auto centre = convert<double>(x);
    double rest = 0;
    if constexpr (is_integer<T> && sizeof(T) == 8) rest = deviation(x, centre);
    add(s, state::of({1, centre, rest, rest * rest}));
  }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    return state::merge(left, right);
  }
  GPUPRIM_DEVICE state merge_warp(const state& s) const { return state::merge_warp(s); }
  GPUPRIM_DEVICE statistics<real> finish(const state& s) const {
    if (s.count == 0) return {0, not_a_number<real>(), not_a_number<real>()};
    return {static_cast<std::int64_t>(s.count), static_cast<real>(s.mean()),
            static_cast<real>(s.variance())};
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<T, N>& xs, Indices) const {
    if constexpr (is_integer<T> && sizeof(T) <= 2) {
      s = merge(s, exact_sums(xs));
    } else {
      const state part = rounded_sums(xs);
      if (is_integer<T> || is_finite(part.squares)) {
        add(s, part);
      } else {
        for_each_slowly(xs, [&](T x) { absorb(s, x, 0); });
      }
    }
  }

  // In a short row or segment, the first merge is much of the work.
  GPUPRIM_DEVICE static void add(state& s, const state& part) {
    s = s.count == 0 && is_finite(part.centre) ? part : state::merge(s, part);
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
  GPUPRIM_DEVICE static state exact_sums(const batch<T, N>& xs) {
    const std::int32_t sum = narrow_sum(xs);
    const std::int32_t centre = sum / N;
    const std::int32_t deviations = sum - N * centre;
    const std::int64_t squares =
        narrow_products(xs, xs) - std::int64_t{centre} * (sum + deviations);
    return state::of({N, static_cast<double>(centre), static_cast<double>(deviations),
                      static_cast<double>(squares)});
  }

  // Sums the deviations from the mean of a quarter of the batch, which lies close enough to the
  // whole one's that at most two bits cancel. The squares are not finite on overflow.
  template <int N>
  GPUPRIM_DEVICE static state rounded_sums(const batch<T, N>& xs) {
    constexpr int sample = divide_up(N, 4);
    const real centre =
        tree<sample>([&](int k) { return convert_at<real>(xs, k) * (real{1} / sample); }, plus{});
    struct sums {
      real deviations;
      real squares;
    };
    const sums all = tree<N>(
        [&](int k) {
          const real offset =
              sizeof(T) < 8 ? convert_at<real>(xs, k) - centre : deviation(xs[k], centre);
          return sums{offset, offset * offset};
        },
        [](sums a, sums b) {
          return sums{a.deviations + b.deviations, a.squares + b.squares};
        });
    return state::of({N, static_cast<double>(centre), static_cast<double>(all.deviations),
                      static_cast<double>(all.squares)});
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
