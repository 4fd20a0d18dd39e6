// Dot products whose result is a float, a double or complex.
//
// Products beyond the result's range may still cancel, and leave a rounding error that is itself
// beyond it. So each state bounds that error, and a sum overflows only if it exceeds the bound.
#pragma once

#include <gpuprim/op/sum.cuh>

namespace gpuprim::detail {

// The number nearest to zero that is within `noise` of `sum`.
GPUPRIM_DEVICE double without_noise(double sum, double noise) {
  if (!is_finite(sum)) return sum;
  return sum - clamped(sum, -noise, noise);
}

// Member `Index` of each pair.
template <std::size_t Index, class Pair, int N>
GPUPRIM_DEVICE auto factors_of(const batch<Pair, N>& pairs) {
  return batch_of<tuple_element_t<Index, Pair>, N>(
      [&](int k) { return gpuprim::get<Index>(pairs[k]); });
}

template <class F, class Pair, int N>
GPUPRIM_DEVICE F quick_dot(const batch<Pair, N>& pairs) {
  const auto left = factors_of<0>(pairs);
  const auto right = factors_of<1>(pairs);
  return sum_of_products<N>([&](int k) { return convert_at<F>(left, k); },
                            [&](int k) { return convert_at<F>(right, k); });
}

template <class T, class F>
inline constexpr bool converts_exactly = is_float<T> || sizeof(T) < sizeof(F);

// For factors of up to 32 bits, whose products all fit in a double.
template <class A, class B>
struct float_dot : orderless {
  struct state {
    double sum;
    double noise;
  };

  GPUPRIM_DEVICE state identity() const { return {0, 0}; }
  GPUPRIM_DEVICE void absorb(state& s, A a, B b, std::int64_t) const {
    const double product = multiply_ieee(convert<double>(a), convert<double>(b));
    // That allows for 2^21 roundings in a row, and is still far below a float's precision.
    s = {s.sum + product, fma(fabs(product), 0x1p-32, s.noise)};
  }
  GPUPRIM_DEVICE state merge(state left, state right) const {
    return {left.sum + right.sum, left.noise + right.noise};
  }
  GPUPRIM_DEVICE float finish(state s) const {
    const auto sum = convert<float>(s.sum);
    return is_finite(sum) ? sum : convert<float>(without_noise(s.sum, s.noise));
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<zipped<A, B>, N>& pairs, Indices) const {
    constexpr bool are_floats = converts_exactly<A, float> && converts_exactly<B, float>;
    const auto quick = quick_dot<std::conditional_t<are_floats, float, double>>(pairs);
    if ((has_narrow_range<A> && has_narrow_range<B>) || is_moderate(convert<float>(quick))) {
      s.sum += convert<double>(quick);
    } else {
      for_each_slowly(pairs, [&](const zipped<A, B>& pair) { absorb_one(*this, s, pair, 0); });
    }
  }
};

// For a 64-bit factor. From the first product that overflows a Result, a state is shrunk.
template <class A, class B, class Result>
struct double_dot : orderless {
  struct state {
    double_sum::state sum;
    double noise;  // not zero exactly if the state is shrunk
  };
  static constexpr double root_of_shrink = 0x1p-512;
  static constexpr double shrink = root_of_shrink * root_of_shrink;

  GPUPRIM_DEVICE state identity() const { return {double_sum{}.identity(), 0}; }
  GPUPRIM_DEVICE void absorb(state& s, A a, B b, std::int64_t) const {
    if constexpr (!converts_exactly<A, double>) {
      add_in_halves(s, a, convert<double>(b));
    } else if constexpr (!converts_exactly<B, double>) {
      add_in_halves(s, b, convert<double>(a));
    } else {
      add_product(s, convert<double>(a), convert<double>(b));
    }
  }
  GPUPRIM_DEVICE state merge(state left, state right) const {
    if (left.noise == 0 && right.noise != 0) left.sum = shrunk(left.sum);
    if (right.noise == 0 && left.noise != 0) right.sum = shrunk(right.sum);
    return {double_sum{}.merge(left.sum, right.sum), left.noise + right.noise};
  }
  GPUPRIM_DEVICE Result finish(state s) const {
    const double sum = double_sum{}.finish(s.sum);
    if (s.noise == 0) return convert<Result>(sum);
    const auto grown = [](double x) {
      return convert<Result>(x / root_of_shrink / root_of_shrink);
    };
    return is_finite(grown(sum)) ? grown(sum) : grown(without_noise(sum, s.noise));
  }

  template <int N, class Indices, class U = A,
            class = std::enable_if_t<converts_exactly<U, double> && converts_exactly<B, double>>>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<zipped<A, B>, N>& pairs, Indices) const {
    const double quick = quick_dot<double>(pairs);
    if (is_moderate(quick)) {
      add_term(s, quick);
    } else {
      for_each_slowly(pairs, [&](const zipped<A, B>& pair) { absorb_one(*this, s, pair, 0); });
    }
  }

 private:
  GPUPRIM_DEVICE static void add_term(state& s, double term) {
    double_sum{}.absorb(s.sum, s.noise == 0 ? term : term * shrink, 0);
  }

  GPUPRIM_DEVICE void add_product(state& s, double a, double b) const {
    const double product = a * b;
    if (is_finite(convert<Result>(product)) || !is_finite(a) || !is_finite(b)) {
      return add_term(s, product);
    }
    state huge = identity();
    const double term = (a * root_of_shrink) * (b * root_of_shrink);
    double_sum{}.absorb(huge.sum, term, 0);
    huge.noise = fabs(term) * 0x1p-52;
    s = merge(s, huge);
  }

  // A double holds each half of a 64-bit integer exactly. They have one sign, so neither product
  // exceeds the whole, and a half of zero does not turn an infinity into NaN.
  template <class Integer>
  GPUPRIM_DEVICE void add_in_halves(state& s, Integer n, double factor) const {
    const Integer low = n % (Integer{1} << 32U);
    if (low != n) add_product(s, static_cast<double>(n - low), factor);
    if (low != 0 || n == 0) add_product(s, static_cast<double>(low), factor);
  }

  GPUPRIM_DEVICE static double_sum::state shrunk(double_sum::state sum) {
    double_sum::state result = double_sum{}.identity();
    double_sum{}.absorb(result, sum.shrunk * (double_sum::headroom * shrink), 0);
    result.error += sum.error * shrink;
    return result;
  }
};

template <class A, class B>
using real_dot = std::conditional_t<
    sizeof(A) < 8 && sizeof(B) < 8, float_dot<A, B>,
    double_dot<
        A, B,
        std::conditional_t<std::is_same_v<A, double> || std::is_same_v<B, double>, double, float>>>;

// Each part of conj(a) * b is a real dot product of two terms.
template <class Complex, class Part = complex_part_t<Complex>, class Real = real_dot<Part, Part>>
struct complex_dot : by_parts<Complex, Real> {
  using state = typename by_parts<Complex, Real>::state;
  using pair = zipped<Complex, Complex>;
  using term = zipped<Part, Part>;

  GPUPRIM_DEVICE void absorb(state& s, const pair& factors, std::int64_t index) const {
    GPUPRIM_UNROLL
    for (int k = 0; k < 2; ++k) {
      absorb_one(Real{}, s.real, real_term(factors, k), index);
      absorb_one(Real{}, s.imag, imag_term(factors, k), index);
    }
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<pair, N>& pairs, Indices index_of) const {
    const auto real = [&](int k) { return real_term(pairs[k / 2], k % 2); };
    const auto imag = [&](int k) { return imag_term(pairs[k / 2], k % 2); };
    Real{}.absorb_batch(s.real, batch_of<term, 2 * N>(real), index_of);
    Real{}.absorb_batch(s.imag, batch_of<term, 2 * N>(imag), index_of);
  }

 private:
  GPUPRIM_DEVICE static term real_term(const pair& factors, int k) {
    const Complex& a = gpuprim::get<0>(factors);
    const Complex& b = gpuprim::get<1>(factors);
    return k == 0 ? term(a.real(), b.real()) : term(a.imag(), b.imag());
  }
  GPUPRIM_DEVICE static term imag_term(const pair& factors, int k) {
    const Complex& a = gpuprim::get<0>(factors);
    const Complex& b = gpuprim::get<1>(factors);
    return k == 0 ? term(a.real(), b.imag()) : term(negated(a.imag()), b.real());
  }
};

}  // namespace gpuprim::detail
