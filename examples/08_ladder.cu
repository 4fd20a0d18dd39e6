// The reduction ladder: from a naive kernel to gpu::reduce, one flaw at a time.
// It takes the number of ints to sum, 2^28 by default.
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <random>

#include "ladder/hardware.cuh"
#include "ladder/rungs.cuh"

struct rung {
  const char* name;
  int bytes_in_flight;  // for each thread
  std::function<void()> run;
};

int main(int argc, char** argv) {
  char* end = nullptr;
  const std::size_t n = argc > 1 ? std::strtoull(argv[1], &end, 10) : std::size_t{1} << 28U;
  if (n == 0 || n > INT32_MAX || (end != nullptr && *end != '\0')) {
    std::fputs("The number of ints must be a whole number from 1 to 2147483647.\n", stderr);
    return 2;
  }
  std::vector<int> host(n);
  std::minstd_rand random(static_cast<unsigned>(n));
  for (int& x : host) x = static_cast<int>(random() % 3) - 1;
  const int expected = std::accumulate(host.begin(), host.end(), 0);

  int multiprocessors = 0;
  gpu::throw_on_error(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0),
                      "ladder");
  const auto full_grid = std::min(static_cast<unsigned>(64 * multiprocessors),
                                  static_cast<unsigned>(n / threads / unroll + 1));
  const gpu::device_buffer<int> original(host);
  gpu::device_buffer<int> xs(n);
  gpu::device_buffer<int> sums(n / threads + full_grid);
  gpu::device_buffer<int> total(1);
  gpu::device_buffer<unsigned> counter(std::vector<unsigned>{0});
  gpu::device_buffer<std::int64_t> wide_total(1);

  // Launches `kernel` on the input, then on the blocks' sums, and so on until one is left.
  const auto in_passes = [&](void (*kernel)(int*, std::size_t, int*), std::size_t per_block) {
    return [&, kernel, per_block] {
      int* in = xs.data();
      int* out = sums.data();
      for (std::size_t left = n, blocks = 0; blocks != 1; left = blocks, std::swap(in, out)) {
        blocks = (left + per_block - 1) / per_block;
        gpu::launch(kernel, static_cast<unsigned>(blocks), threads, {}, in, left,
                    blocks == 1 ? total.data() : out);
      }
    };
  };
  constexpr std::size_t long_tile = std::size_t{unroll} * threads;
  const rung rungs[] = {{"neighbored, divergent", 4, in_passes(neighbored_divergent, threads)},
                        {"neighbored", 4, in_passes(neighbored, threads)},
                        {"interleaved", 4, in_passes(interleaved, threads)},
                        {"unrolled loads", 32, in_passes(unrolled, long_tile)},
                        {"shared-memory tree", 4, in_passes(shared_tree<1>, threads)},
                        {"shared, unrolled loads", 32, in_passes(shared_tree<unroll>, long_tile)},
                        {"warp-unrolled", 32, in_passes(warp_unrolled, long_tile)},
                        {"shuffle", 32, in_passes(shuffle, long_tile)},
                        {"last block finishes", 32,
                         [&] {
                           gpu::launch(last_block_finishes, full_grid, threads, {}, xs.data(), n,
                                       sums.data(), counter.data(), total.data());
                         }},
                        {"gpu::reduce", 64, [&] { gpu::reduce_into(xs, wide_total); }}};

  // Reading the original afterwards pushes the copy out of the cache.
  const auto restore = [&] {
    xs.copy_from(original);
    total.copy_from(std::vector<int>{~expected});
    gpu::reduce(original, gpu::op::max{});
  };
  const memory_speed memory(xs, total.data(), restore);
  std::printf("%zu ints; reading them alone reaches %.0f GB/s; the latency is %.0f ns\n", n,
              memory.bytes_per_microsecond / 1000, 1000 * memory.latency_microseconds);
  std::printf("%-24s %10s %8s %8s %20s\n", "rung", "us", "GB/s", "of limit", "warps per SM needed");
  bool all_right = true;
  for (const rung& step : rungs) {
    const double time = best_time(restore, step.run);
    const bool right =
        (&step == std::end(rungs) - 1 ? wide_total.to_host()[0] : total.to_host()[0]) == expected;
    const double speed = static_cast<double>(n * sizeof(int)) / time;
    std::printf("%-24s %10.1f %8.0f %7.0f%% %20.0f%s\n", step.name, time, speed / 1000,
                100 * speed / memory.bytes_per_microsecond,
                memory.warps_needed(multiprocessors, step.bytes_in_flight), right ? "" : "  WRONG");
    all_right = all_right && right;
  }
  return all_right ? 0 : 1;
}
