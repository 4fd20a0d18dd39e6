// The estimates of exact sums. They round down and up, and so enclose the true sum. If both ends
// round to the same result, that is the exact sum's too. They fail to only if the terms have more
// bits between them than the estimate holds, and also cancel or come next to a tie.
#pragma once

#include <gpuprim/core/estimate.cuh>
#include <gpuprim/core/operator.cuh>
#include <gpuprim/op/exact/fixed_point.cuh>
#include <gpuprim/op/sum.cuh>

namespace gpuprim::detail {

struct interval {
  double low;
  double high;

  GPUPRIM_DEVICE interval operator+(const interval& other) const {
    return {add_down(low, other.low), add_up(high, other.high)};
  }
};

// For floats and short floats, whose sums cannot overflow a double.
template <class T>
struct float_interval_sum : orderless {
  // Each end is the zero that its rounding gives up. Both end as -0 only if every term is.
  GPUPRIM_DEVICE interval identity() const { return {0.0, -0.0}; }
  GPUPRIM_DEVICE void absorb(interval& sum, T element, std::int64_t) const {
    const auto x = convert<double>(element);
    sum = sum + interval{x, x};
  }
  GPUPRIM_DEVICE interval merge(interval left, interval right) const { return left + right; }
  GPUPRIM_DEVICE estimated<float> finish(interval sum) const {
    if (is_nan(sum.low)) return {not_a_number<float>(), true};
    const std::uint32_t low = bits_of(convert<float>(sum.low));
    const std::uint32_t high = bits_of(convert<float>(sum.high));
    return {from_bits<float>(low & high), low == high || sum.low == sum.high};
  }
};

// A plain sum, shrunk lest it overflow, and an interval around all that it rounded away.
struct double_interval_sum : orderless {
  static constexpr double headroom = 0x1p64;

  struct state {
    double shrunk;
    interval lost;
    std::uint32_t seen;  // the minus sign for -0, and the plus sign for any other term
  };

  GPUPRIM_DEVICE state identity() const { return {0, {0, 0}, 0}; }
  GPUPRIM_DEVICE void absorb(state& sum, double x, std::int64_t) const {
    const double shrunk = multiply_ieee(x, 1 / headroom);
    const double underflow = fma_ieee(shrunk, -headroom, x);
    sum = merge(sum, {shrunk, {underflow, underflow}, seen_sign(bits_of(x) == bits_of(-0.0))});
  }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    const double shrunk = add_ieee(left.shrunk, right.shrunk);
    const double error = error_of(shrunk, left.shrunk, right.shrunk) * headroom;
    return {shrunk, left.lost + right.lost + interval{error, error}, left.seen | right.seen};
  }
  GPUPRIM_DEVICE estimated<double> finish(const state& sum) const {
    if (is_nan(sum.shrunk)) return {not_a_number<double>(), true};
    if (!is_finite(sum.shrunk)) return {sum.shrunk, true};
    const double low = fma_ieee(sum.shrunk, headroom, sum.lost.low);
    const double high = fma_ieee(sum.shrunk, headroom, sum.lost.high);
    const double zero = sum.seen == seen_minus_sign ? -0.0 : 0.0;
    return {low == 0 ? zero : low, low == high && is_finite(sum.lost.high - sum.lost.low)};
  }

  // A batch is shrunk only as a whole, unless its sum could overflow.
  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& sum, const batch<double, N>& xs, Indices) const {
    if (!tree<N>([&](int k) { return is_moderate(xs[k]); },
                 [](bool left, bool right) { return left && right; })) {
      return for_each_slowly(xs, [&](double x) { absorb(sum, x, 0); });
    }
    const auto add = [&](double a, double b) {
      const double both = add_ieee(a, b);
      const double error = error_of(both, a, b);
      sum.lost = sum.lost + interval{error, error};
      return both;
    };
    absorb(sum, tree<N>([&](int k) { return xs[k]; }, add), 0);
  }
};

}  // namespace gpuprim::detail
