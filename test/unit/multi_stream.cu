// reduce and reduce_each on a stream_pool.
#include <gpuprim/exact.cuh>
#include <gpuprim/multi_stream.cuh>

#include <sys/mman.h>

#include "support/reference.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

using wide = record<std::uint64_t, 8>;  // few elements fill many pieces

}  // namespace

TEST_CASE("a pool merges its pieces in order, wherever the input lies", "[multi_stream]") {
  rng random(13);
  gpu::stream_pool pool(3);
  for (const std::size_t size : {0U, 1U, 5000U, quick ? 140001U : 3000001U}) {
    INFO("size " << size);
    const host_array<wide> xs = random_values<wide>(random, size);
    const print expected = unordered_print{}.of(xs);
    CHECK(gpu::reduce(xs, unordered_print{}, pool) == expected);
    CHECK(gpu::reduce(on_device<wide>(xs), unordered_print{}, pool) == expected);
    CHECK(gpu::reduce(gpu::pinned_buffer<wide>(xs), unordered_print{}, pool) == expected);
    const span<const wide> fewer = xs.view(0, quick ? size / 2 : size);
    CHECK(gpu::reduce(fewer, ordered_print{}, pool) == ordered_print{}.of(fewer));
  }
}

TEST_CASE("a pool reads mapped files, write-combined memory, mixed zips and generators",
          "[multi_stream]") {
  rng random(14);
  const host_array<float> xs = random_values<float>(random, 800001);  // enough to be staged
  const std::size_t bytes = xs.view().size_bytes();
  const on_device<float> on_gpu(xs);
  gpu::stream_pool pool(2);

  std::FILE* file = std::tmpfile();
  REQUIRE(std::fwrite(xs.data(), 1, bytes, file) == bytes);
  std::fflush(file);
  void* mapped = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, fileno(file), 0);
  const span<const float> in_file{static_cast<const float*>(mapped), xs.size()};
  CHECK(
      same_bits(gpu::reduce(in_file, op::exact_sum{}, pool), gpu::reduce(on_gpu, op::exact_sum{})));
  CHECK(agrees(op::argmax{}, xs.view(), gpu::reduce(in_file, op::argmax{}, pool)));
  munmap(mapped, bytes);
  std::fclose(file);

  void* combined = nullptr;
  REQUIRE(cudaHostAlloc(&combined, bytes, cudaHostAllocWriteCombined | cudaHostAllocMapped) ==
          cudaSuccess);
  std::memcpy(combined, xs.data(), bytes);
  CHECK(agrees(op::sum{}, xs.view(),
               gpu::reduce<float>({static_cast<float*>(combined), xs.size()}, pool)));
  cudaFreeHost(combined);

  const float dot = gpu::reduce(gpu::zip(xs, on_gpu), op::dot{}, pool);
  CHECK(agrees(op::norm2{}, xs.view(), std::sqrt(dot)));
  const span<const float> few = xs.view(3, 1001);
  for (const span<const float> other : {few, span<const float>(on_gpu.data() + 3, few.size())}) {
    CHECK(agrees(op::norm2{}, few, std::sqrt(gpu::reduce(gpu::zip(few, other), op::dot{}, pool))));
  }
  const std::int64_t n = 1100000;
  CHECK(gpu::reduce(gpu::generate(n, [] __device__(std::int64_t i) -> std::int64_t { return i; }),
                    pool) == n * (n - 1) / 2);
}

TEST_CASE("reduce_each gives each array its own result", "[multi_stream]") {
  rng random(15);
  const host_array<float> xs = random_values<float>(random, 100000);
  const on_device<float> on_gpu(xs);
  std::vector<span<const float>> spans;
  std::vector<span<const float>> on_host;
  for (int k = 0; k < 12; ++k) {
    on_host.push_back(xs.view(pick(random, 0, 999), k == 0 ? 0 : pick(random, 1, 99000)));
    const auto first = static_cast<std::size_t>(on_host.back().data() - xs.data());
    spans.push_back(k % 5 == 3 ? on_host.back()
                               : on_gpu.view().subspan(first, on_host.back().size()));
  }
  gpu::stream_pool pool(4);
  const std::vector<float> sums = gpu::reduce_each(spans, pool);
  REQUIRE(sums.size() == spans.size());
  for (std::size_t k = 0; k < sums.size(); ++k) CHECK(agrees(op::sum{}, on_host[k], sums[k]));
  CHECK(gpu::reduce_each<float>({spans[0], spans[1]}, op::any{}, pool) ==
        std::vector<bool>{false, true});

  spans[7] = {static_cast<const float*>(nullptr), 3};
  CHECK_REFUSED(gpu::reduce_each(spans, pool), "gpu::reduce_each: spans[7] is a null pointer");
  CHECK_REFUSED(gpu::stream_pool(0), "gpu::stream_pool: count is 0");
}

#if defined(GPUPRIM_EMULATED)
TEST_CASE("a worker's failure is one error, and the pool stays usable", "[multi_stream]") {
  const host_array<float> xs(900000, 1);
  gpu::stream_pool pool(2);
  for (const int launches : {0, 1, 6}) {
    emulator::fail_launch_after(launches);
    CHECK_REFUSED(gpu::reduce(xs, pool), "gpu::reduce: CUDA failed");
    CHECK(gpu::reduce(xs, pool) == 900000);
  }
}
#endif
