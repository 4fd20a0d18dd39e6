// op::mean.
#pragma once

#include <gpuprim/op/sum.cuh>

namespace gpuprim {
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

template <class T, class Sum = real_sum<T>>
struct float_mean : orderless {
  struct state {
    identity_t<Sum> sum;
    std::int64_t count;
  };

  GPUPRIM_DEVICE state identity() const { return {Sum{}.identity(), 0}; }
  GPUPRIM_DEVICE void absorb(state& s, T x, std::int64_t index) const {
    Sum{}.absorb(s.sum, x, index);
    ++s.count;
  }
  GPUPRIM_DEVICE state merge(state left, state right) const {
    return {Sum{}.merge(left.sum, right.sum), left.count + right.count};
  }
  GPUPRIM_DEVICE real_t<T> finish(state s) const {
    return divided(s.sum, static_cast<double>(s.count));
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<T, N>& xs, Indices index_of) const {
    Sum{}.absorb_batch(s.sum, xs, index_of);
    s.count += N;
  }

  GPUPRIM_DEVICE static float divided(double sum, double count) {
    return convert<float>(sum * reciprocal_of(count));
  }
  GPUPRIM_DEVICE static double divided(double_sum::state sum, double count) {
    const double whole = double_sum{}.finish(sum);
    if (is_finite(whole) || !is_finite(sum.error)) return whole / count;
    return fma(sum.error, 1 / double_sum::headroom, sum.shrunk) / count * double_sum::headroom;
  }
};

template <class T>
using real_mean = std::conditional_t<is_integer<T>, integer_mean<T>, float_mean<T>>;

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
}  // namespace gpuprim
