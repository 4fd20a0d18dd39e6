// op::moments.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/core/operator.cuh>
#include <gpuprim/op/moments/centred_sums.cuh>
#include <gpuprim/op/packed.cuh>

namespace gpuprim {

template <class Real>
struct statistics {
  std::int64_t count;
  Real mean;
  Real variance;  // of the population

  // NaN for fewer than two elements.
  GPUPRIM_HOST_DEVICE Real sample_variance() const {
    if (count < 2) return detail::not_a_number<Real>();
    const auto corrected = [&](double spread) {
      return spread + spread / static_cast<double>(count - 1);
    };
    if constexpr (std::is_same_v<Real, float>) {
      return detail::to_float_ieee(corrected(detail::to_double_ieee(variance)));
    } else {
      return corrected(variance);
    }
  }
};

namespace detail {

template <class T>
struct moments_reducer : orderless {
  using real = real_t<T>;
  using state = centred_sums<T>;
  static constexpr bool has_spare_bits = std::is_same_v<real, float>;

  GPUPRIM_DEVICE state identity() const { return {0, 0, 0, 0}; }
  GPUPRIM_DEVICE void absorb(state& s, T x, std::int64_t) const {
    const auto centre = convert<double>(x);
    if constexpr (has_spare_bits) {
      s.template extend<1>([&](int) { return centre; });
    } else {
      double rest = 0;
      if constexpr (is_integer<T> && sizeof(T) == 8) rest = deviation(x, centre);
      add(s, {1, centre, rest, rest * rest});
    }
  }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    return state::merge(left, right);
  }
  GPUPRIM_DEVICE state merge_warp(const state& s) const { return state::merge_warp(s); }
  GPUPRIM_DEVICE statistics<real> finish(const state& s) const {
    if (s.count == 0) return {0, not_a_number<real>(), not_a_number<real>()};
    return {static_cast<std::int64_t>(s.elements()), convert<real>(s.mean()),
            convert<real>(s.variance())};
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<T, N>& xs, Indices) const {
    if constexpr (has_spare_bits && N <= 4) {  // with more, it would take more work in doubles
      s.template extend<N>([&](int k) { return convert<double>(xs[k]); });
    } else if constexpr (is_integer<T> && sizeof(T) <= 2) {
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
      return subtract_ieee(convert<real>(x), centre);
    }
  }

  template <int N>
  GPUPRIM_DEVICE static state exact_sums(const batch<T, N>& xs) {
    const std::int32_t sum = narrow_sum(xs);
    const std::int32_t centre = sum / N;
    const std::int32_t deviations = sum - N * centre;
    const std::int64_t squares =
        narrow_products(xs, xs) - std::int64_t{centre} * (sum + deviations);
    return {N, static_cast<double>(centre), static_cast<double>(deviations),
            static_cast<double>(squares)};
  }

  // Sums the deviations from the mean of a quarter of the batch, which lies close enough to the
  // whole one's that at most two bits cancel. The squares are not finite on overflow.
  template <int N>
  GPUPRIM_DEVICE static state rounded_sums(const batch<T, N>& xs) {
    constexpr int sample = divide_up(N, 4);
    constexpr real share = real{1} / sample;
    const auto x = [&](int k) { return convert_at<real>(xs, k); };
    const real centre = sum_of_products<sample>(x, [&](int) { return share; });
    const auto offset = [&](int k) {
      return sizeof(T) < 8 ? subtract_ieee(x(k), centre) : deviation(xs[k], centre);
    };
    // One tree for both, or all the offsets would wait in registers for the second.
    struct sums {
      real deviations;
      real squares;
    };
    const auto two_terms = [&](int pair) {
      const real first = offset(2 * pair);
      const real second = 2 * pair + 1 < N ? offset(2 * pair + 1) : 0;
      return sums{add_ieee(first, second), fma_ieee(second, second, multiply_ieee(first, first))};
    };
    const sums all = tree<divide_up(N, 2)>(two_terms, [](sums a, sums b) {
      return sums{add_ieee(a.deviations, b.deviations), add_ieee(a.squares, b.squares)};
    });
    return {N, convert<double>(centre), convert<double>(all.deviations),
            convert<double>(all.squares)};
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
}  // namespace gpuprim
