// A call follows the work before it on its stream.
#include <gpuprim/elementwise.cuh>
#include <gpuprim/multi_stream.cuh>

#include "support.cuh"

using namespace test;

std::int64_t test::sum_in_another_file(gpu::span<const int> xs) { return gpu::reduce(xs); }

TEST_CASE("a call sees what a kernel, copy, memset, event or call wrote just before",
          "[ordering]") {
  constexpr int rounds = 2000;
  const gpu::stream stream(cudaStreamNonBlocking);
  const gpu::stream other(cudaStreamNonBlocking);
  const auto written = gpu::detail::make_event(cudaEventDisableTiming, "test");
  const auto read = gpu::detail::make_event(cudaEventDisableTiming, "test");
  for (const std::int64_t size : {std::int64_t{1000}, large, 30 * large}) {
    gpu::device_buffer<int> xs = filled(0, size);
    const gpu::device_buffer<int> fives = filled(5, size);
    gpu::device_buffer<std::int64_t> sums(rounds);
    std::vector<std::int64_t> expected;
    std::int64_t value = 0;
    for (int k = 0; k < rounds; ++k) {
      switch (k % 6) {
        case 0: fill(xs, static_cast<int>(value = k), stream); break;
        case 1:
          xs.copy_from(fives, stream);
          value = 5;
          break;
        case 2:
          ok(cudaMemsetAsync(xs.data(), 1, xs.size() * sizeof(int), stream));
          value = 0x01010101;
          break;
        case 3:
          ok(cudaEventRecord(read.get(), stream));
          ok(cudaStreamWaitEvent(other, read.get()));
          fill(xs, static_cast<int>(value = -k), other);
          ok(cudaEventRecord(written.get(), other));
          ok(cudaStreamWaitEvent(stream, written.get()));
          break;
        default: gpu::add(xs, fives, xs, stream); value += 5;
      }
      gpu::reduce_into(xs, sums.data() + k, stream);
      expected.push_back(value * size);
    }
    CHECK(sums.to_host(stream) == expected);
  }
}

TEST_CASE("when a waiting call returns, the host sees what earlier kernels wrote", "[ordering]") {
  const gpu::stream stream(cudaStreamNonBlocking);
  const gpu::device_buffer<int> ones = filled(1, 4096);
  gpu::pinned_buffer<int> counts(std::vector<int>(ones.size(), 0));
  for (int round = 1; round <= 5000; ++round) {
    gpu::add(counts, ones, counts, stream);
    REQUIRE(gpu::reduce(gpu::span<const int>(ones).first(1), stream) == 1);
    REQUIRE(std::count(counts.begin(), counts.end(), round) == 4096);
  }
}

TEST_CASE("a pool starts after the work on its stream", "[ordering]") {
  const gpu::stream after(cudaStreamNonBlocking);
  gpu::stream_pool pool(4, after);
  gpu::device_buffer<int> xs(200 * large);
  for (int value = 1; value < 20; ++value) {
    for (int k = 10; k >= 0; --k) fill(xs, value + k, after);
    REQUIRE(gpu::reduce(xs, pool) == 200 * large * value);
  }
}
