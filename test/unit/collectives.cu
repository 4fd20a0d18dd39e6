// warp_reduce, block_reduce and grid_reduce inside a user's kernel.
#include <gpuprim/exact.cuh>
#include <gpuprim/grid.cuh>

#include <numeric>

#include "support/reference.cuh"

using namespace test;
namespace op = gpu::op;
using gpu::block_algorithm;

namespace {

__device__ int thread_id() {
  return static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

struct thread_results {
  std::int64_t ids;
  std::int64_t lowest;
  std::uint64_t highest;
  float ones;
  float twos;
  gpu::indexed<int> best;
  print ordered;
  print unordered;
  float exact;
};

template <block_algorithm Algorithm>
__global__ void reduce_in_block(thread_results* out) {
  const int id = thread_id();
  thread_results mine{};
  mine.ids = gpu::block_reduce<Algorithm>(id + 1, op::sum{});
  mine.lowest = gpu::block_reduce<Algorithm>(INT32_MIN + 1);
  mine.highest = gpu::block_reduce<Algorithm>(UINT32_MAX);
  mine.ones = gpu::block_reduce<Algorithm>(1.0F);
  mine.twos = gpu::block_reduce<Algorithm>(2.0F);
  mine.best = gpu::block_reduce<Algorithm>(id % 20, op::argmax{});
  mine.ordered = gpu::block_reduce<Algorithm>(id, ordered_print{});
  mine.unordered = gpu::block_reduce<Algorithm>(id, unordered_print{});
  gpu::accumulator<float, op::exact_sum> large_state;
  if (id % 2 == 0) {
    large_state.add(1e30F);
    large_state.add(1);
    large_state.add(-1e30F);
  }
  mine.exact = gpu::block_reduce<Algorithm>(large_state);
  out[id] = mine;
}

template <int Width>
__global__ void reduce_in_warp(thread_results* out) {
  const int id = thread_id();
  out[id].ids = gpu::warp_reduce<Width>(id + 1, op::sum{});
  out[id].ones = gpu::warp_reduce<Width>(__float2half(1));
  out[id].best = gpu::warp_reduce<Width>(id % 5, op::argmax{});
  out[id].unordered = gpu::warp_reduce<Width>(id, unordered_print{});
  // Groups need not arrive together.
  if (id / Width % 2 == 0) out[id].ordered = gpu::warp_reduce<Width>(id, ordered_print{});
}

__global__ void reduce_ids_in_grid(print* ordered, gpu::workspace_ref first, std::int64_t* count,
                                   gpu::workspace_ref second) {
  const auto id = static_cast<int>(gpu::detail::thread_in_grid());
  gpu::grid_reduce(id, ordered, ordered_print{}, first);
  gpu::grid_reduce(1, count, second);
}

__global__ void find_in_grid(gpu::span<const float> xs, gpu::indexed<float>* out,
                             gpu::workspace_ref workspace) {
  gpu::accumulator<float, op::argmax> mine;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < xs.size();
       i += std::size_t{gridDim.x} * blockDim.x) {
    mine.add(xs[i], static_cast<std::int64_t>(i));
  }
  gpu::grid_reduce(mine, out, workspace);
}

// It must compile within 48 KiB of shared memory.
__global__ void reduce_beside_tile(double* out) {
  __shared__ float tile[43 * 256];
  tile[43 * threadIdx.x] = 1;
  __syncthreads();
  const float x = tile[43 * (threadIdx.x ^ 1U)];
  const auto wide = static_cast<double>(x);
  double total = gpu::block_reduce(x);
  total += gpu::block_reduce(wide);
  total += static_cast<double>(gpu::block_reduce(static_cast<int>(x)));
  total += gpu::block_reduce(x, op::exact_sum{});
  total += gpu::block_reduce(wide, op::exact_sum{});
  total += gpu::block_reduce(x, op::max{});
  total += gpu::block_reduce(x, op::minmax{}).min;
  total += gpu::block_reduce(x, op::argmax{}).value;
  total += gpu::block_reduce(wide, op::moments{}).mean;
  total += gpu::block_reduce(x, op::product{});
  if (threadIdx.x == 0) *out = total;
}

std::vector<int> ids(int first, int count) {
  std::vector<int> all(static_cast<std::size_t>(count));
  std::iota(all.begin(), all.end(), first);
  return all;
}

int volume(dim3 shape) { return static_cast<int>(shape.x * shape.y * shape.z); }

std::vector<thread_results> run_block(void (*kernel)(thread_results*), dim3 threads) {
  gpu::device_buffer<thread_results> out(static_cast<std::size_t>(volume(threads)));
  gpu::launch(kernel, 1, threads, {}, out.data());
  return out.to_host();
}

template <int Width>
void check_warps() {
  for (const dim3 threads : {dim3(64), dim3(45), dim3(5, 3, 5), dim3(1)}) {
    const std::vector<thread_results> all = run_block(reduce_in_warp<Width>, threads);
    for (int id = 0; id < volume(threads); ++id) {
      INFO("width " << Width << ", thread " << id << " of " << volume(threads));
      const thread_results& got = all[static_cast<std::size_t>(id)];
      const int first = id / Width * Width;
      const int count = std::min(Width, volume(threads) - first);
      REQUIRE(got.ids == count * (2 * first + count + 1) / 2);
      REQUIRE(got.ones == static_cast<float>(count));
      REQUIRE(got.best.index == first + std::min(4 - first % 5, count - 1));
      REQUIRE(got.unordered == unordered_print{}.of(ids(first, count), first));
      if (id / Width % 2 == 0) REQUIRE(got.ordered == ordered_print{}.of(ids(first, count), first));
    }
  }
}

}  // namespace

TEST_CASE("warp_reduce serves every lane of every group", "[collectives]") {
  check_warps<32>();
  check_warps<8>();
  check_warps<1>();
}

TEST_CASE("block_reduce serves every thread of any block, twice in a row", "[collectives]") {
  int algorithm = 0;
  for (const auto kernel : {reduce_in_block<block_algorithm::shared_memory>,
                            reduce_in_block<block_algorithm::warp_unrolled>,
                            reduce_in_block<block_algorithm::shuffle>}) {
    for (const dim3 threads :
         {dim3(1), dim3(7), dim3(32), dim3(33), dim3(36), dim3(45), dim3(64), dim3(192), dim3(544),
          dim3(260), dim3(516), dim3(16, 16), dim3(7, 9, 11), dim3(1024)}) {
      const int n = volume(threads);
      INFO("algorithm " << algorithm << ", " << n << " threads");
      const print ordered = ordered_print{}.of(ids(0, n));
      const print unordered = unordered_print{}.of(ids(0, n));
      const int even_threads = (n + 1) / 2;
      for (const thread_results& got : run_block(kernel, threads)) {
        REQUIRE(got.ids == n * (n + 1) / 2);
        REQUIRE(got.lowest == std::int64_t{INT32_MIN + 1} * n);
        REQUIRE(got.highest == UINT32_MAX * static_cast<std::uint64_t>(n));
        REQUIRE(got.ones == static_cast<float>(n));
        REQUIRE(got.twos == static_cast<float>(2 * n));
        REQUIRE(got.best.index == std::min(n - 1, 19));
        REQUIRE(got.ordered == ordered);
        REQUIRE(got.unordered == unordered);
        REQUIRE(got.exact == static_cast<float>(even_threads));
      }
    }
    ++algorithm;
  }
}

TEST_CASE("many kinds of block_reduce leave room for a kernel's own tile", "[collectives]") {
  gpu::device_buffer<double> out(1);
  gpu::launch(reduce_beside_tile, 1, 256, {}, out.data());
  CHECK(out.to_host()[0] == 5 * 256 + 5);
}

TEST_CASE("grid_reduce follows the linear id, and leaves its workspace ready", "[collectives]") {
  const gpu::workspace first(gpu::grid_workspace_bytes<int, ordered_print>(300));
  const gpu::workspace second;
  gpu::device_buffer<print> ordered(1);
  gpu::device_buffer<std::int64_t> count(1);
  for (const dim3 blocks : {dim3(1), dim3(2), dim3(3, 2, 2), dim3(300)}) {
    for (const dim3 threads : {dim3(192), dim3(9, 5), dim3(1)}) {
      const int n = volume(blocks) * volume(threads);
      gpu::launch(reduce_ids_in_grid, blocks, threads, {}, ordered.data(), first, count.data(),
                  second);
      CHECK(ordered.to_host()[0] == ordered_print{}.of(ids(0, n)));
      CHECK(count.to_host()[0] == n);
    }
  }
}

TEST_CASE("an accumulator takes several elements, or none", "[collectives]") {
  rng random(10);
  const gpu::workspace workspace;
  gpu::device_buffer<gpu::indexed<float>> out(1);
  for (const std::size_t size : {0U, 100U, 20000U}) {
    const host_array<float> xs = random_values<float>(random, size);
    const on_device<float> in(xs);
    gpu::launch(find_in_grid, 5, 192, {}, in.view(), out.data(), workspace);
    CHECK(agrees(op::argmax{}, xs.view(), out.to_host()[0]));
  }
}
