// Measures the two numbers that bound every rung: the memory's bandwidth and its latency.
#pragma once

#include <gpuprim/reduce.cuh>

#include <algorithm>

// The least time of a few runs, in microseconds. prepare() is not timed.
template <class Prepare, class Run>
double best_time(const Prepare& prepare, const Run& run) {
  gpu::timer timer;
  float best = 1e9F;
  for (int repeat = 0; repeat < 4; ++repeat) {
    prepare();
    timer.start();
    run();
    timer.stop();
    best = std::min(best, timer.milliseconds());
  }
  return 1000.0 * best;
}

__global__ void only_read(const int4* words, std::size_t count, int* out) {
  int folded = 0;
  for (std::size_t k = 0; k < 4; ++k) {
    const std::size_t i = (std::size_t{blockIdx.x} * 4 + k) * blockDim.x + threadIdx.x;
    const int4 word = i < count ? words[i] : int4{};
    folded ^= word.x ^ word.y ^ word.z ^ word.w;
  }
  if (folded == 0x7eadbeef) *out = folded;  // so that the loads cannot be dropped
}

// Each address depends on the load before it.
__global__ void chase(const int* xs, std::size_t hop, std::size_t hops, int* out) {
  std::size_t at = 0;
  for (std::size_t k = 0; k < hops; ++k) at += hop + (xs[at] == 0x7eadbeef ? 1 : 0);
  *out = static_cast<int>(at);
}

struct memory_speed {
  double bytes_per_microsecond;
  double latency_microseconds;

  // `flush` must push `xs` out of the cache.
  template <class Flush>
  memory_speed(gpu::span<const int> xs, int* out, const Flush& flush) {
    const std::size_t words = xs.size() / 4;
    const double reading = best_time(flush, [&] {
      gpu::launch(only_read, static_cast<unsigned>(words / 1024 + 1), 256, {},
                  reinterpret_cast<const int4*>(xs.data()), words, out);
    });
    bytes_per_microsecond = static_cast<double>(xs.size_bytes()) / reading;

    const std::size_t hops = std::min<std::size_t>(xs.size(), 4000);
    const std::size_t hop = std::min<std::size_t>(xs.size() / hops, 1024);
    latency_microseconds =
        best_time(flush, [&] { gpu::launch(chase, 1, 1, {}, xs.data(), hop, hops, out); }) /
        static_cast<double>(hops);
  }

  // Little's law: latency times bandwidth must be in flight at all times.
  double warps_needed(int multiprocessors, int bytes_per_thread) const {
    return latency_microseconds * bytes_per_microsecond / multiprocessors / (32 * bytes_per_thread);
  }
};
