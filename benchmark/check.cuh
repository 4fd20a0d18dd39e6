// Checks a benchmark's results against a summary of the elements.
#pragma once

#include <gpuprim/exact.cuh>

#include <limits>

#include "summary.cuh"

namespace bench {

namespace op = gpu::op;

template <class T>
T fetch(const T* on_device) {
  gpu::throw_on_error(cudaStreamSynchronize(stream()), "benchmark");
  T value{};
  gpu::throw_on_error(cudaMemcpy(&value, on_device, sizeof(T), cudaMemcpyDefault), "benchmark");
  return value;
}

struct as_number {
  template <class T>
  __host__ __device__ T operator()(T x) const {
    return x;
  }
  __host__ __device__ float operator()(__nv_fp8_e4m3 x) const { return static_cast<float>(x); }
  __host__ __device__ float operator()(__nv_fp8_e5m2 x) const { return static_cast<float>(x); }
  __host__ __device__ float operator()(__half x) const { return __half2float(x); }
  __host__ __device__ float operator()(__nv_bfloat16 x) const { return __bfloat162float(x); }
};

// Within 16 roundings of a Real of the size of `scale`.
template <class Real>
bool is_near(Real got, long double expected, long double scale) {
  using limits = std::numeric_limits<Real>;
  return got == static_cast<Real>(expected) ||
         std::fabs(got - expected) <= 16 * (limits::epsilon() / 2) * std::fabs(scale);
}

struct sum_and_max {};  // stands for the two, fused

// ---- agrees(operator, summary, result)

template <class N, class Result>
bool agrees(op::sum, const summary<N>& all, Result got) {
  if constexpr (std::is_integral_v<N>) {
    return static_cast<std::uint64_t>(got) == all.wrapped_sum;
  } else {
    // The bound of 8 u Σ|x| would hide a lost tile. Random errors stay well within this one.
    return is_near(got, all.sum.value(), std::sqrt(all.squares) + std::fabs(all.sum.value()));
  }
}
template <class N, class Result>
bool agrees(op::dot, const summary<N>& all, Result got) {
  return agrees(op::sum{}, all, got);
}
// A long double may round a tie either way.
template <class N, class Result>
bool agrees(op::exact_sum, const summary<N>& all, Result got) {
  return got == static_cast<Result>(all.sum.value() * (1 + 0x1p-62L)) ||
         got == static_cast<Result>(all.sum.value() * (1 - 0x1p-62L));
}
template <class N, class Result>
bool agrees(op::exact_dot, const summary<N>& all, Result got) {
  return agrees(op::exact_sum{}, all, got);
}
template <class N, class Result>
bool agrees(op::product, const summary<N>& all, Result got) {
  if constexpr (std::is_integral_v<N>) {
    return static_cast<std::uint64_t>(got) == all.wrapped_product;
  } else {
    const long double size = std::exp2(static_cast<long double>(all.log2_product));
    return is_near(got, all.negative % 2 == 0 ? size : -size, size * all.count);
  }
}
template <class N, class T>
bool agrees(op::min, const summary<N>& all, T got) {
  return as_number{}(got) == all.lowest;
}
template <class N, class T>
bool agrees(op::max, const summary<N>& all, T got) {
  using limits = std::numeric_limits<N>;
  N of_none = limits::lowest();
  if constexpr (limits::has_infinity) of_none = -limits::infinity();
  return as_number{}(got) == (all.count == 0 ? of_none : all.highest);
}
template <class N, class T>
bool agrees(op::minmax, const summary<N>& all, gpu::bounds<T> got) {
  return agrees(op::min{}, all, got.min) && agrees(op::max{}, all, got.max);
}
template <class N, class T>
bool agrees(op::argmin, const summary<N>& all, gpu::indexed<T> got) {
  return agrees(op::min{}, all, got.value) && got.index == all.first_lowest;
}
template <class N, class T>
bool agrees(op::argmax, const summary<N>& all, gpu::indexed<T> got) {
  return agrees(op::max{}, all, got.value) && got.index == all.first_highest;
}
template <class N>
bool agrees(op::any, const summary<N>& all, bool got) {
  return got == (all.nonzero > 0);
}
template <class N>
bool agrees(op::all, const summary<N>& all, bool got) {
  return got == (all.nonzero == all.count);
}
template <class N, class Real>
bool agrees(op::mean, const summary<N>& all, Real got) {
  return is_near(got, all.sum.value() / all.count, all.magnitudes / static_cast<double>(all.count));
}

template <class N, class Results>
bool agrees(sum_and_max, const summary<N>& all, const Results& got) {
  return agrees(op::sum{}, all, gpu::get<0>(got)) && agrees(op::max{}, all, gpu::get<1>(got));
}

// The summary's own sums of squares and exponentials are only as good as a float.
template <class N, class Real>
bool agrees(op::moments, const summary<N>& all, gpu::statistics<Real> got) {
  if (all.count == 0) return got.count == 0 && std::isnan(got.mean) && std::isnan(got.variance);
  const long double mean = all.sum.value() / all.count;
  const long double mean_square = all.squares / static_cast<double>(all.count);
  return got.count == all.count && agrees(op::mean{}, all, got.mean) &&
         is_near(static_cast<float>(got.variance), mean_square - mean * mean, mean_square);
}
template <class N, class Real>
bool agrees(op::norm2, const summary<N>& all, Real got) {
  return is_near(static_cast<float>(got), std::sqrt(all.squares), std::sqrt(all.squares));
}
template <class N, class Real>
bool agrees(op::logsumexp, const summary<N>& all, Real got) {
  const double expected = static_cast<double>(all.highest) + std::log(all.exponentials);
  return is_near(static_cast<float>(got), expected, 1 + std::fabs(expected));
}

template <class T, class Image, class Number>
struct add_image {
  const T* xs;
  const T* weights;  // of a dot product, or null

  __device__ void operator()(summary<Number>& all, std::int64_t place, std::int64_t index) const {
    all.add(Image{}(xs[place]), weights == nullptr ? Number{1} : Image{}(weights[place]), index);
  }
};

template <class Image = as_number, class T>
auto summary_of(const T* xs, elements which, const T* weights = nullptr) {
  using number = decltype(Image{}(*xs));
  return facts_about<summary<number>>(which, add_image<T, Image, number>{xs, weights});
}

// The check of a row whose result is that of Op over Image(x).
template <class Op, class Image = as_number>
struct same_as {
  template <class T, class Result>
  bool operator()(const T* xs, elements which, const Result& got,
                  const T* weights = nullptr) const {
    return agrees(Op{}, summary_of<Image>(xs, which, weights), got);
  }
};

// Checks the first, the last and a few results between; elements_of(k) says what result k covers.
template <class Check, class T, class Result, class ElementsOf>
bool pass_samples(Check check, const T* xs, const ElementsOf& elements_of, const Result* results,
                  std::size_t count) {
  const std::size_t samples = std::min<std::size_t>(count, 6);
  for (std::size_t sample = 0; sample < samples; ++sample) {
    const std::size_t k = sample == 0 ? 0 : (count - 1) * sample / (samples - 1);
    if (!check(xs, elements_of(static_cast<std::int64_t>(k)), fetch(results + k))) return false;
  }
  return true;
}

}  // namespace bench
