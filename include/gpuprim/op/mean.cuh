// op::mean.
#pragma once

#include <gpuprim/op/sum.cuh>

namespace gpu {
namespace detail {

// Sums in 128 bits.
template <class T>
struct integer_mean : orderless {
  static constexpr bool lean = true;
  struct state {
    std::uint64_t low;
    std::int64_t high;
    std::int64_t count;
  };

  GPUPRIM_DEVICE state identity() const { return {0, 0, 0}; }
  GPUPRIM_DEVICE void absorb(state& s, T x, std::int64_t) const { s = merge(s, widened(x, 1)); }
  GPUPRIM_DEVICE state merge(state left, state right) const {
    const std::uint64_t low = left.low + right.low;
    return {low, left.high + right.high + (low < left.low ? 1 : 0), left.count + right.count};
  }
  GPUPRIM_DEVICE double finish(state s) const {
    // With the low word signed, a small negative sum is not a difference of huge numbers.
    const auto low = static_cast<std::int64_t>(s.low);
    const auto high = static_cast<double>(s.high + (low < 0 ? 1 : 0));
    return (high * 0x1p64 + static_cast<double>(low)) / static_cast<double>(s.count);
  }

  template <int N, class Indices, class U = T, class = std::enable_if_t<sizeof(U) < 8>>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<T, N>& xs, Indices index_of) const {
    std::uint64_t sum = 0;
    integer_sum<T>{}.absorb_batch(sum, xs, index_of);
    s = merge(s, widened(static_cast<total_t<T>>(sum), N));
  }

  GPUPRIM_DEVICE static state widened(total_t<T> sum, std::int64_t count) {
    const bool negative = std::is_signed_v<T> && static_cast<std::int64_t>(sum) < 0;
    return {static_cast<std::uint64_t>(sum), negative ? -1 : 0, count};
  }
};

// For floats and short floats, whose sum cannot overflow a double.
template <class T>
struct float_mean : orderless {
  struct state {
    double sum;
    std::int64_t count;
  };

  GPUPRIM_DEVICE state identity() const { return {0, 0}; }
  GPUPRIM_DEVICE void absorb(state& s, T x, std::int64_t) const {
    s = merge(s, {convert<double>(x), 1});
  }
  GPUPRIM_DEVICE state merge(state left, state right) const {
    return {left.sum + right.sum, left.count + right.count};
  }
  GPUPRIM_DEVICE float finish(state s) const {
    return static_cast<float>(s.sum * reciprocal_of(static_cast<double>(s.count)));
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<T, N>& xs, Indices) const {
    const float quick = tree<N>([&](int k) { return convert_at<float>(xs, k); }, plus{});
    if (std::is_same_v<T, __half> || is_finite(quick)) {  // halves always fit
      s = merge(s, {static_cast<double>(quick), N});
    } else {
      for_each_slowly(xs, [&](T x) { absorb(s, x, 0); });
    }
  }
};

// Keeps a second sum of the elements scaled down, which answers if the first overflows.
struct double_mean : orderless {
  struct state {
    double_sum::state sum;
    double shrunk_sum;
    std::int64_t count;
  };
  static constexpr double shrink = 0x1p-64;

  GPUPRIM_DEVICE state identity() const { return {double_sum{}.identity(), 0, 0}; }
  GPUPRIM_DEVICE void absorb(state& s, double x, std::int64_t index) const {
    double_sum{}.absorb(s.sum, x, index);
    s.shrunk_sum += x * shrink;
    ++s.count;
  }
  GPUPRIM_DEVICE state merge(state left, state right) const {
    return {double_sum{}.merge(left.sum, right.sum), left.shrunk_sum + right.shrunk_sum,
            left.count + right.count};
  }
  GPUPRIM_DEVICE double finish(state s) const {
    const double sum = double_sum{}.finish(s.sum);
    const auto count = static_cast<double>(s.count);
    return is_finite(sum) ? sum / count : s.shrunk_sum / count / shrink;
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<double, N>& xs, Indices index_of) const {
    double_sum{}.absorb_batch(s.sum, xs, index_of);
    s.shrunk_sum += tree<N>([&](int k) { return xs[k] * shrink; }, plus{});
    s.count += N;
  }
};

template <class T>
using real_mean =
    std::conditional_t<is_integer<T>, integer_mean<T>,
                       std::conditional_t<std::is_same_v<T, double>, double_mean, float_mean<T>>>;

template <class T>
struct mean_rule {
  static_assert(is_number<T>,
                "gpuprim: op::mean takes built-in or complex numbers; for other elements pick one "
                "with gpu::op::map(f, op).");
  using type = accept_if<is_number<T>, by_parts_if_complex<real_mean, T>>;
};

}  // namespace detail

namespace op {

// float for float and short floats, double for other real numbers. NaN on empty input.
struct mean : detail::built_in<detail::mean_rule> {};

}  // namespace op
}  // namespace gpu
