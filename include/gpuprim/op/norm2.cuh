// op::norm2.
#pragma once

#include <gpuprim/op/sum.cuh>

namespace gpuprim {
namespace detail {

// For every real type but double, whose squares all fit in a double.
template <class T>
struct narrow_norm : float_sum<double> {
  static constexpr bool lean = !is_short_float<T>;
  GPUPRIM_DEVICE void absorb(state& squares, T x, std::int64_t) const {
    squares += convert<double>(x) * convert<double>(x);
  }
  GPUPRIM_DEVICE real_t<T> finish(state squares) const {
    // A float's root is much cheaper, which counts when there are many results.
    if (is_float<T> && squares > 0x1p-120 && squares < 0x1p120) {
      return convert<real_t<T>>(sqrt_ieee(convert<float>(squares)));
    }
    return convert<real_t<T>>(sqrt(squares));
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& squares, const batch<T, N>& xs, Indices) const {
    [[maybe_unused]] const auto x = [&](int k) { return convert_at<real_t<T>>(xs, k); };
    if constexpr (is_float<T>) {
      const float quick = sum_of_products<N>(x, x);
      const bool is_tiny = is_below(quick, 0x1p-90F);
      if (has_narrow_range<T> || (!is_tiny && is_finite(quick))) {
        squares += convert<double>(quick);
      } else {
        const float scale = is_tiny ? 0x1p100F : 0x1p-70F;
        const auto scaled = [&](int k) { return multiply_ieee(x(k), scale); };
        squares +=
            convert<double>(sum_of_products<N>(scaled, scaled)) * (is_tiny ? 0x1p-200 : 0x1p140);
      }
    } else if constexpr (sizeof(T) <= 2) {
      squares += static_cast<double>(narrow_products(xs, xs));
    } else {
      squares += sum_of_products<N>(x, x);
    }
  }
};

// Sums the squares at three scales, of which at least one neither overflows nor underflows.
struct double_norm : orderless {
  struct state {
    double plain;
    double enlarged;
    double shrunk;
  };
  static constexpr double up = 0x1p600;
  static constexpr double down = 0x1p-600;

  GPUPRIM_DEVICE state identity() const { return {0, 0, 0}; }
  GPUPRIM_DEVICE void absorb(state& s, double x, std::int64_t) const { s = merge(s, squares(x)); }
  GPUPRIM_DEVICE state merge(state left, state right) const {
    return {left.plain + right.plain, left.enlarged + right.enlarged, left.shrunk + right.shrunk};
  }
  GPUPRIM_DEVICE double finish(state s) const {
    if (s.plain < 0x1p-900) return sqrt(s.enlarged) * down;
    return is_finite(s.plain) ? sqrt(s.plain) : sqrt(s.shrunk) * up;
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<double, N>& xs, Indices) const {
    s = merge(s, tree<N>([&](int k) { return squares(xs[k]); },
                         [&](state left, state right) { return merge(left, right); }));
  }

  GPUPRIM_DEVICE static state squares(double x) {
    return {x * x, (x * up) * (x * up), (x * down) * (x * down)};
  }
};

template <class T>
using real_norm = std::conditional_t<std::is_same_v<T, double>, double_norm, narrow_norm<T>>;

// The norm of all the real and imaginary parts together.
template <class Complex, class Part = complex_part_t<Complex>, class Real = real_norm<Part>>
struct complex_norm : Real {
  GPUPRIM_DEVICE void absorb(identity_t<Real>& s, const Complex& z, std::int64_t index) const {
    Real::absorb(s, z.real(), index);
    Real::absorb(s, z.imag(), index);
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(identity_t<Real>& s, const batch<Complex, N>& zs,
                                   Indices index_of) const {
    const auto part = [&](int k) { return k % 2 == 0 ? zs[k / 2].real() : zs[k / 2].imag(); };
    Real::absorb_batch(s, batch_of<Part, 2 * N>(part), index_of);
  }
};

template <class T, bool = is_complex<T>>
struct any_norm : type_is<real_norm<T>> {};
template <class T>
struct any_norm<T, true> : type_is<complex_norm<T>> {};

template <class T>
struct norm2_rule {
  static_assert(is_number<T>,
                "gpuprim: op::norm2 takes built-in or complex numbers; for other elements pick one "
                "with gpu::op::map(f, op).");
  using type = accept_if<is_number<T>, typename any_norm<T>::type>;
};

}  // namespace detail

namespace op {

// The Euclidean norm, with no overflow or underflow on the way. Real, and typed as `mean`.
struct norm2 : detail::built_in<detail::norm2_rule> {};

}  // namespace op
}  // namespace gpuprim
