// Plain facts about some elements, from a plain loop that shares no code with the library.
#pragma once

#include <gpuprim/runtime/call.cuh>

#include <algorithm>
#include <cmath>

#include "harness.cuh"

namespace bench {

// A result's elements: `count` of them from `first` on, in nested loops, the innermost first.
struct elements {
  struct loop {
    std::int64_t stride = 1;
    std::int64_t extent = INT64_MAX;
  };

  std::int64_t first;
  std::int64_t count;
  loop loops[8] = {};

  __host__ __device__ std::int64_t place_of(std::int64_t k) const {
    std::int64_t place = first;
    for (const loop& along : loops) {
      if (k < along.extent) return place + k * along.stride;
      place += k % along.extent * along.stride;
      k /= along.extent;
    }
    return place;
  }
};

// A sum to about 100 bits, shrunk so that any doubles fit.
struct precise_sum {
  static constexpr double shrink = 0x1p-64;
  double high = 0;
  double low = 0;

  __host__ __device__ void add_shrunk(double x) {
    const double sum = high + x;
    low += fabs(high) >= fabs(x) ? (high - sum) + x : (x - sum) + high;
    high = sum;
  }
  long double value() const { return (static_cast<long double>(high) + low) / shrink; }
};

// Number is the element type, or float in place of a short float.
template <class Number>
struct summary {
  std::int64_t count = 0;
  std::int64_t nonzero = 0;
  std::int64_t negative = 0;
  precise_sum sum;  // of x * weight, as is the wrapped one
  std::uint64_t wrapped_sum = 0;
  std::uint64_t wrapped_product = 1;
  double magnitudes = 0;
  double squares = 0;
  double log2_product = 0;
  double exponentials = 0;  // of x - highest
  Number lowest{};
  Number highest{};
  std::int64_t first_lowest = -1;
  std::int64_t first_highest = -1;

  __device__ void add(Number x, Number weight, std::int64_t index) {
    const auto real = static_cast<double>(x);
    const auto factor = static_cast<double>(weight) * precise_sum::shrink;
    summary one{1, real != 0 ? 1 : 0, real < 0 ? 1 : 0, {}};
    one.sum.high = fma(real, factor, 0.0);
    one.sum.low = fma(real, factor, -one.sum.high);
    if constexpr (std::is_integral_v<Number>) {
      one.wrapped_product = static_cast<std::uint64_t>(+x);
      one.wrapped_sum = one.wrapped_product * static_cast<std::uint64_t>(+weight);
    }
    one.magnitudes = fabs(real * static_cast<double>(weight));
    one.squares = real * real;
    one.log2_product = log2(fabs(real));
    one.exponentials = 1;
    one.lowest = one.highest = x;
    one.first_lowest = one.first_highest = index;
    append(one);
  }

  __host__ __device__ void append(const summary& later) {
    if (later.count == 0) return;
    if (count == 0) {
      *this = later;
      return;
    }
    count += later.count;
    nonzero += later.nonzero;
    negative += later.negative;
    sum.add_shrunk(later.sum.high);
    sum.low += later.sum.low;
    wrapped_sum += later.wrapped_sum;
    wrapped_product *= later.wrapped_product;
    magnitudes += later.magnitudes;
    squares += later.squares;
    log2_product += later.log2_product;
    const double rise = static_cast<double>(later.highest) - static_cast<double>(highest);
    exponentials = rise > 0 ? exponentials * exp(-rise) + later.exponentials
                            : exponentials + later.exponentials * exp(rise);
    if (later.lowest < lowest) {
      lowest = later.lowest;
      first_lowest = later.first_lowest;
    }
    if (later.highest > highest) {
      highest = later.highest;
      first_highest = later.first_highest;
    }
  }
};

template <class Facts, class Visit>
__global__ void gather_facts(elements which, Visit visit, Facts* of_thread) {
  const std::int64_t thread = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::int64_t share = which.count / (gridDim.x * blockDim.x) + 1;
  Facts facts;
  for (std::int64_t k = thread * share; k < (thread + 1) * share && k < which.count; ++k) {
    visit(facts, which.place_of(k), k);
  }
  of_thread[thread] = facts;
}

// Each thread calls visit(facts, place, index) for a run of the elements, and the host joins the
// threads' facts in order.
template <class Facts, class Visit>
Facts facts_about(elements which, Visit visit) {
  constexpr unsigned threads = 64;
  const auto blocks = static_cast<unsigned>(std::min<std::int64_t>(which.count / 4096 + 1, 1024));
  gpu::device_buffer<Facts> of_thread(std::size_t{blocks} * threads);
  gpu::launch(gather_facts<Facts, Visit>, blocks, threads, stream(), which, visit,
              of_thread.data());
  Facts all;
  for (const Facts& facts : of_thread.to_host(stream())) all.append(facts);
  return all;
}

}  // namespace bench
