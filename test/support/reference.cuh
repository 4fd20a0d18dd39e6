// Checks a built-in operator's result against a plain host loop in long double.
#pragma once

#include <gpuprim/operators.cuh>

#include "data.cuh"
#include "operators.cuh"

namespace test {

using gpu::span;

template <class Real>
inline constexpr long double unit = std::numeric_limits<Real>::epsilon() / 2;

inline bool within(long double got, long double expected, long double tolerance) {
  if (got == expected || (std::isnan(got) && std::isnan(expected))) return true;
  if (std::fabs(got - expected) <= tolerance) return true;
  UNSCOPED_INFO("got " << got << ", expected " << expected << ", off by " << got - expected);
  return false;
}

// Kahan's sum of term(x).
template <class T, class Term>
long double total(span<const T> xs, const Term& term) {
  long double sum = 0;
  long double lost = 0;
  for (const T& x : xs) {
    const long double y = term(widen(x)) - lost;
    const long double next = sum + y;
    lost = (next - sum) - y;
    sum = next;
  }
  return sum;
}
inline long double itself(long double x) { return x; }
inline long double magnitude(long double x) { return std::fabs(x); }

template <class T, class Result>
bool agrees(gpu::op::sum, span<const T> xs, Result got) {
  if constexpr (std::is_integral_v<T>) {
    std::uint64_t sum = 0;
    for (const T x : xs) sum += static_cast<std::uint64_t>(x);
    return sizeof(Result) == 8 && static_cast<std::uint64_t>(got) == sum;
  } else {
    return within(got, total(xs, itself), 8 * unit<Result> * total(xs, magnitude));
  }
}

template <class T, class Result>
bool agrees(gpu::op::product, span<const T> xs, Result got) {
  if constexpr (std::is_integral_v<T>) {
    std::uint64_t product = 1;
    for (const T x : xs) product *= static_cast<std::uint64_t>(x);
    return sizeof(Result) == 8 && static_cast<std::uint64_t>(got) == product;
  } else {
    long double product = 1;
    for (const T x : xs) product *= widen(x);
    return within(got, product,
                  static_cast<long double>(xs.size()) * unit<Result> * std::fabs(product));
  }
}

// The first NaN, or else the first greatest of sign * x, with -0 below +0; -1 if there is none.
template <class T>
std::int64_t winner(span<const T> xs, long double sign) {
  std::int64_t best = -1;
  long double top = 0;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const long double x = sign * widen(xs[i]);
    if (std::isnan(x)) return static_cast<std::int64_t>(i);
    if (best < 0 || x > top || (x == top && std::signbit(top) && !std::signbit(x))) {
      best = static_cast<std::int64_t>(i);
      top = x;
    }
  }
  return best;
}

template <class T>
bool is_extreme(span<const T> xs, long double sign, T got) {
  if (xs.empty()) {
    if constexpr (std::is_integral_v<T>) {
      return got == (sign > 0 ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max());
    } else {
      return widen(got) == -sign * std::numeric_limits<long double>::infinity();
    }
  }
  const T expected = xs[static_cast<std::size_t>(winner(xs, sign))];
  return std::isnan(widen(expected)) ? std::isnan(widen(got)) : same_bits(got, expected);
}

template <class T>
bool agrees(gpu::op::min, span<const T> xs, T got) {
  return is_extreme(xs, -1, got);
}
template <class T>
bool agrees(gpu::op::max, span<const T> xs, T got) {
  return is_extreme(xs, 1, got);
}
template <class T>
bool agrees(gpu::op::minmax, span<const T> xs, gpu::bounds<T> got) {
  return is_extreme(xs, -1, got.min) && is_extreme(xs, 1, got.max);
}
template <class T>
bool agrees(gpu::op::argmin, span<const T> xs, gpu::indexed<T> got) {
  return is_extreme(xs, -1, got.value) && got.index == winner(xs, -1);
}
template <class T>
bool agrees(gpu::op::argmax, span<const T> xs, gpu::indexed<T> got) {
  return is_extreme(xs, 1, got.value) && got.index == winner(xs, 1);
}

inline long double one_if_nonzero(long double x) { return x != 0 ? 1 : 0; }

template <class T>
bool agrees(gpu::op::any, span<const T> xs, bool got) {
  return got == (total(xs, one_if_nonzero) > 0);
}
template <class T>
bool agrees(gpu::op::all, span<const T> xs, bool got) {
  return got == (total(xs, one_if_nonzero) == static_cast<long double>(xs.size()));
}
template <class T>
bool agrees(gpu::op::count, span<const T> xs, std::int64_t got) {
  return got == static_cast<std::int64_t>(xs.size());
}

template <class T, class Real>
bool agrees(gpu::op::mean, span<const T> xs, Real got) {
  const auto n = static_cast<long double>(xs.size());
  return within(got, total(xs, itself) / n, 10 * unit<Real> * total(xs, magnitude) / n);
}

template <class T, class Real>
bool agrees(gpu::op::moments, span<const T> xs, gpu::statistics<Real> got) {
  const auto n = static_cast<long double>(xs.size());
  const long double mean = total(xs, itself) / n;
  const long double variance =
      total(xs, [&](long double x) { return (x - mean) * (x - mean); }) / n;
  const long double tolerance = sizeof(Real) == 4 ? 1e-6L : 1e-13L;
  return got.count == static_cast<std::int64_t>(xs.size()) &&
         agrees(gpu::op::mean{}, xs, got.mean) &&
         within(got.variance, variance, tolerance * variance);
}

template <class T, class Real>
bool agrees(gpu::op::norm2, span<const T> xs, Real got) {
  const long double norm = std::sqrt(total(xs, [](long double x) { return x * x; }));
  return within(got, norm, 16 * unit<Real> * norm);
}

template <class T, class Real>
bool agrees(gpu::op::logsumexp, span<const T> xs, Real got) {
  if (xs.empty()) return got == -inf;
  const long double top = widen(xs[static_cast<std::size_t>(winner(xs, 1))]);
  const auto term = [&](long double x) { return x - top < -100 ? 0 : std::exp(x - top); };
  const long double expected = top + std::log(total(xs, term));
  return within(got, expected, 16 * unit<Real> * (1 + std::fabs(expected)));
}

template <bool Ordered, class T>
bool agrees(fingerprint<Ordered> which, span<const T> xs, print got) {
  return got == which.of(xs);
}

template <class T>
bool agrees(short_print, span<const T> xs, affine got) {
  const print whole = ordered_print{}.of(xs);
  return got.shift == static_cast<std::uint32_t>(whole.hash) &&
         got.scale == static_cast<std::uint32_t>(whole.power);
}

template <class Count>
bool agrees(byte_histogram<Count>, span<const std::uint8_t> xs,
            typename byte_histogram<Count>::counts got) {
  for (const std::uint8_t x : xs) --got.of[x];
  return same_bits(got, decltype(got){});
}

// Lengths on both sides of every boundary in the engine, and some drawn at random.
inline std::vector<std::size_t> flat_sizes(rng& random) {
  std::vector<std::size_t> sizes{
      0, 1, 3, 33, 1025, 16385, 70001, pick_size(random, 300), pick_size(random, 40000)};
  if (!quick) sizes.insert(sizes.end(), {1 << 20, pick(random, 3 << 20, 9 << 20)});
  return sizes;
}

}  // namespace test

#define GPUPRIM_TEST_INTEGERS                                                                \
  bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, \
      std::int64_t, std::uint64_t
#define GPUPRIM_TEST_FLOATS __half, __nv_bfloat16, float, double
