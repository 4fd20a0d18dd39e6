// op::sum.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/core/operator.cuh>
#include <gpuprim/core/thread.cuh>
#include <gpuprim/op/by_parts.cuh>
#include <gpuprim/op/packed.cuh>

namespace gpuprim {
namespace detail {

// The state is unsigned, so that passing 64 bits wraps.
template <class T>
struct integer_sum : orderless {
  static constexpr bool lean = true;
  using state = std::uint64_t;

  GPUPRIM_DEVICE state identity() const { return 0; }
  GPUPRIM_DEVICE void absorb(state& sum, T x, std::int64_t) const { sum += static_cast<state>(x); }
  GPUPRIM_DEVICE state merge(state left, state right) const { return left + right; }
  GPUPRIM_DEVICE total_t<T> finish(state sum) const { return static_cast<total_t<T>>(sum); }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& sum, const batch<T, N>& xs, Indices) const {
    if constexpr (sizeof(T) <= 2) {
      sum += static_cast<state>(narrow_sum(xs));
    } else {
      sum += tree<N>([&](int k) { return static_cast<state>(xs[k]); }, plus{});
    }
  }

  // 32 pieces of 22 bits cannot overflow the hardware's 32-bit warp sum.
  GPUPRIM_DEVICE state merge_warp(state sum) const {
    const auto piece = [sum](int shift) {
      return state{warp_add(static_cast<std::uint32_t>(sum >> shift) & 0x3fffffU)} << shift;
    };
    return piece(0) + piece(22) + piece(44);
  }
};

template <class T>
struct integer128_sum : orderless {
  using state = register_t<T>;

  GPUPRIM_DEVICE state identity() const { return 0; }
  GPUPRIM_DEVICE void absorb(state& sum, T x, std::int64_t) const { sum += static_cast<state>(x); }
  GPUPRIM_DEVICE state merge(state left, state right) const { return left + right; }
  GPUPRIM_DEVICE T finish(state sum) const { return static_cast<T>(sum); }
};

// Whether a batch's sum in the elements' own type may stand. One that overflowed may not, nor one
// so large that its rounding could tip a total that just fits into infinity.
GPUPRIM_DEVICE bool is_moderate(float sum) { return is_below(sum, 0x1p120F); }
GPUPRIM_DEVICE bool is_moderate(double sum) { return is_below(sum, 0x1p1016); }

// Floats and short floats: a short float tree per batch, and a double above that. One double
// addition per batch is cheap even on GPUs with little double throughput.
template <class T, class State = double>
struct float_sum : orderless {
  static constexpr bool lean = true;
  using state = State;

  GPUPRIM_DEVICE state identity() const { return 0; }
  GPUPRIM_DEVICE void absorb(state& sum, T x, std::int64_t) const {
    sum = merge(sum, convert<state>(x));
  }
  GPUPRIM_DEVICE state merge(state left, state right) const { return plus{}(left, right); }
  GPUPRIM_DEVICE total_t<T> finish(state sum) const { return convert<total_t<T>>(sum); }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& sum, const batch<T, N>& xs, Indices) const {
    const float quick = tree<N>([&](int k) { return convert_at<float>(xs, k); }, plus{});
    if (has_narrow_range<T> || is_moderate(quick)) {
      sum += convert<state>(quick);
    } else {
      for_each_slowly(xs, [&](T x) { absorb(sum, x, 0); });
    }
  }

  GPUPRIM_DEVICE state merge_warp(state sum) const { return butterfly(sum, plus{}); }
};

// What rounding took from sum = a + b, by Knuth's two-sum.
GPUPRIM_DEVICE double error_of(double sum, double a, double b) {
  const double taken = sum - a;
  return (a - (sum - taken)) + (b - taken);
}

// Doubles have no wider type. So the sum is kept shrunk, lest it overflow, beside all that each
// addition rounded away. That is Knuth's two-sum, in which fused multiply-adds scale for free.
struct double_sum : orderless {
  // Room for this many of the largest doubles. With more, ever larger terms would underflow when
  // shrunk and go to `error` whole, whose own additions are exact only among subnormals.
  static constexpr double headroom = 0x1p40;

  struct state {
    double shrunk;  // the sum is shrunk * headroom + error
    double error;
  };

  GPUPRIM_DEVICE state identity() const { return {0, 0}; }
  GPUPRIM_DEVICE void absorb(state& s, double x, std::int64_t) const {
    const double shrunk = fma(x, 1 / headroom, s.shrunk);
    const double taken = shrunk - s.shrunk;
    s.error += fma(s.shrunk - (shrunk - taken), headroom, fma(taken, -headroom, x));
    s.shrunk = shrunk;
  }
  GPUPRIM_DEVICE state merge(state left, state right) const {
    const double shrunk = left.shrunk + right.shrunk;
    const double lost = error_of(shrunk, left.shrunk, right.shrunk);
    return {shrunk, fma(lost, headroom, left.error + right.error)};
  }
  // Beside an infinite sum, the error is NaN.
  GPUPRIM_DEVICE double finish(state s) const {
    return fma(s.shrunk, headroom, is_finite(s.error) ? s.error : 0);
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<double, N>& xs, Indices) const {
    const double quick = tree<N>([&](int k) { return xs[k]; }, plus{});
    if (is_moderate(quick)) {
      absorb(s, quick, 0);
    } else {
      for_each_slowly(xs, [&](double x) { absorb(s, x, 0); });
    }
  }
};

template <class T>
using real_sum =
    std::conditional_t<is_integer<T>, integer_sum<T>,
                       std::conditional_t<std::is_same_v<T, double>, double_sum, float_sum<T>>>;

template <class T>
struct sum_rule {
  static_assert(is_number<T> || is_integer128<T>,
                "gpuprim: op::sum adds built-in or complex numbers (cuda::std::complex, not "
                "std::complex); for other elements pass an operator, such as "
                "gpu::op::per_component(op), fold(identity, f) or map(f, op).");
  using type = std::conditional_t<is_integer128<T>, integer128_sum<T>,
                                  accept_if<is_number<T>, by_parts_if_complex<real_sum, T>>>;
};

}  // namespace detail

namespace op {

// Integers and bool give 64 bits, short floats give float, and anything else its own type.
struct sum : detail::built_in<detail::sum_rule> {};

}  // namespace op
}  // namespace gpuprim
