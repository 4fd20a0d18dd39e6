// Extends a linear reducer of real numbers to complex ones.
#pragma once

#include <gpuprim/core/estimate.cuh>
#include <gpuprim/core/numbers.cuh>
#include <gpuprim/core/operator.cuh>

namespace gpuprim::detail {

template <class Complex, class Real>
struct by_parts : orderless {
  using part = complex_part_t<Complex>;
  using result = std::conditional_t<is_number<finish_t<Real>>, Complex, estimated<Complex>>;
  struct state {
    identity_t<Real> real;
    identity_t<Real> imag;
  };

  GPUPRIM_DEVICE state identity() const { return {Real{}.identity(), Real{}.identity()}; }
  GPUPRIM_DEVICE void absorb(state& s, const Complex& z, std::int64_t index) const {
    Real{}.absorb(s.real, z.real(), index);
    Real{}.absorb(s.imag, z.imag(), index);
  }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    return {Real{}.merge(left.real, right.real), Real{}.merge(left.imag, right.imag)};
  }
  GPUPRIM_DEVICE result finish(const state& s) const {
    return joined(Real{}.finish(s.real), Real{}.finish(s.imag));
  }
  GPUPRIM_HOST_DEVICE by_parts<Complex, estimate_t<Real>> as_estimate() const { return {}; }

  template <class Total>
  GPUPRIM_DEVICE static Complex joined(Total real, Total imag) {
    return Complex(convert<part>(real), convert<part>(imag));
  }
  template <class Total>
  GPUPRIM_DEVICE static estimated<Complex> joined(estimated<Total> real, estimated<Total> imag) {
    return {joined(real.value, imag.value), real.is_certain && imag.is_certain};
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<Complex, N>& zs, Indices index_of) const {
    absorb_many(Real{}, s.real, batch_of<part, N>([&](int k) { return zs[k].real(); }), index_of);
    absorb_many(Real{}, s.imag, batch_of<part, N>([&](int k) { return zs[k].imag(); }), index_of);
  }
};

template <template <class> class Real, class T, bool = is_complex<T>>
struct real_or_by_parts : type_is<Real<T>> {};
template <template <class> class Real, class T>
struct real_or_by_parts<Real, T, true> : type_is<by_parts<T, Real<complex_part_t<T>>>> {};

template <template <class> class Real, class T>
using by_parts_if_complex = typename real_or_by_parts<Real, T>::type;

}  // namespace gpuprim::detail
