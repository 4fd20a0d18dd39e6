// op::product.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/core/operator.cuh>
#include <gpuprim/op/packed.cuh>

namespace gpu {
namespace detail {

struct times {
  template <class T>
  GPUPRIM_DEVICE T operator()(const T& a, const T& b) const {
    if constexpr (is_complex<T>) {
      // The library operator also repairs infinities, at several times the cost.
      return T(a.real() * b.real() - a.imag() * b.imag(),
               a.real() * b.imag() + a.imag() * b.real());
    } else {
      return a * b;
    }
  }
};

template <class T>
struct product_reducer : orderless {
  static constexpr bool lean = is_real<T>;
  // Unsigned, so that passing 64 bits wraps.
  using state = std::conditional_t<is_integer<T>, std::uint64_t, total_t<T>>;

  GPUPRIM_DEVICE state identity() const { return state(1); }
  GPUPRIM_DEVICE void absorb(state& product, const T& x, std::int64_t) const {
    product = merge(product, convert<state>(x));
  }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    return times{}(left, right);
  }
  GPUPRIM_DEVICE total_t<T> finish(const state& product) const {
    return static_cast<total_t<T>>(product);
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& product, const batch<T, N>& xs, Indices) const {
    // Four bytes' worth of integers multiply in 32 bits, at a third of the cost.
    constexpr int group = is_integer<T> && sizeof(T) < 4 && N % 4 == 0 ? 4 / size_of<T> : 1;
    using factor =
        std::conditional_t<group == 1, state,
                           std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>>;
    const auto group_product = [&](int g) {
      return static_cast<state>(
          tree<group>([&](int k) { return convert_at<factor>(xs, g * group + k); }, times{}));
    };
    product = merge(product, tree<N / group>(group_product, times{}));
  }
};

template <class T>
struct product_rule {
  static_assert(is_number<T>,
                "gpuprim: op::product multiplies built-in or complex numbers; for other elements "
                "use gpu::op::fold(identity, f).");
  using type = accept_if<is_number<T>, product_reducer<T>>;
};

}  // namespace detail

namespace op {

// Typed as `sum`.
struct product : detail::built_in<detail::product_rule> {};

}  // namespace op
}  // namespace gpu
