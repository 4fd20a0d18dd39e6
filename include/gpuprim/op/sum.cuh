// op::sum.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/core/operator.cuh>
#include <gpuprim/core/thread.cuh>
#include <gpuprim/op/by_parts.cuh>
#include <gpuprim/op/packed.cuh>

namespace gpu {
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

// Floats and short floats: a short float tree per batch, and a double above that. One double
// addition per batch is cheap even on GPUs with little double throughput.
template <class T, class State = double>
struct float_sum : orderless {
  static constexpr bool lean = true;
  using state = State;

  GPUPRIM_DEVICE state identity() const { return 0; }
  GPUPRIM_DEVICE void absorb(state& sum, T x, std::int64_t) const { sum += convert<state>(x); }
  GPUPRIM_DEVICE state merge(state left, state right) const { return left + right; }
  GPUPRIM_DEVICE total_t<T> finish(state sum) const { return static_cast<total_t<T>>(sum); }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& sum, const batch<T, N>& xs, Indices) const {
    sum +=
        static_cast<state>(tree<N>([&](int k) { return convert_at<total_t<T>>(xs, k); }, plus{}));
  }

  GPUPRIM_DEVICE state merge_warp(state sum) const { return butterfly(sum, plus{}); }
};

// Doubles have no wider type, so the state carries what each addition rounded away.
struct double_sum : orderless {
  struct state {
    double sum;
    double error;
  };

  GPUPRIM_DEVICE state identity() const { return {0, 0}; }
  GPUPRIM_DEVICE void absorb(state& s, double x, std::int64_t) const {
    const double sum = add_ieee(s.sum, x);  // Knuth's two-sum
    const double taken = sum - s.sum;
    s.error += (s.sum - (sum - taken)) + subtract_ieee(x, taken);
    s.sum = sum;
  }
  GPUPRIM_DEVICE state merge(state left, state right) const {
    left.error += right.error;
    absorb(left, right.sum, 0);
    return left;
  }
  // Beside an infinite sum, the error is NaN.
  GPUPRIM_DEVICE double finish(state s) const {
    return is_finite(s.error) ? s.sum + s.error : s.sum;
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<double, N>& xs, Indices) const {
    absorb(s, tree<N>([&](int k) { return xs[k]; }, plus{}), 0);
  }
};

template <class T>
using real_sum =
    std::conditional_t<is_integer<T>, integer_sum<T>,
                       std::conditional_t<std::is_same_v<T, double>, double_sum, float_sum<T>>>;

template <class T>
struct sum_rule {
  static_assert(is_number<T>,
                "gpuprim: op::sum adds built-in or complex numbers; for other elements pass an "
                "operator, such as gpu::op::fold(identity, f) or gpu::op::map(f, op).");
  using type = accept_if<is_number<T>, by_parts_if_complex<real_sum, T>>;
};

}  // namespace detail

namespace op {

// Integers and bool give 64 bits, short floats give float, and anything else its own type.
struct sum : detail::built_in<detail::sum_rule> {};

}  // namespace op
}  // namespace gpu
