// Scans and selections where blocks wait for one another: at scale, in graphs, and on a busy GPU.
#include <gpuprim/by_key.cuh>
#include <gpuprim/elementwise.cuh>
#include <gpuprim/scan.cuh>
#include <gpuprim/select.cuh>

#include "support.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

// i / divisor
struct quotient {
  std::int64_t divisor;
  __device__ std::int64_t operator()(std::int64_t i) const { return i / divisor; }
};
struct is_multiple {
  std::int64_t of;
  __device__ bool operator()(std::int64_t x) const { return x % of == 0; }
};
struct one {
  __device__ int operator()(std::int64_t) const { return 1; }
};

// Counts the results that are not (i % period) / step + 1.
struct count_wrong {
  std::int64_t period;
  std::int64_t step;
  std::uint32_t* wrong;

  __device__ void operator()(std::int64_t i, std::int64_t sum) const {
    if (sum != i % period / step + 1) gpu::detail::atomic_add(wrong, 1U);
  }
};

// Polls rarely, since many reads of host memory would choke every other kernel.
__global__ void hold_until(const volatile int* released) {
  while (threadIdx.x == 0 && *released == 0) {
    for (const long long start = clock64(); clock64() - start < 200000;) continue;
  }
  __syncthreads();
}

}  // namespace

TEST_CASE("scans and selections pass 2^32 elements", "[chains]") {
  const std::int64_t n = 5 * ((std::int64_t{1} << 30) - 3);
  const auto ones = gpu::generate(n, one{});
  const on_device<std::uint32_t> wrong{0};
  const auto checked = [&](std::int64_t period, std::int64_t step) {
    return gpu::sink(n, count_wrong{period, step, wrong.data()});
  };
  gpu::inclusive_scan(ones, checked(n, 1));
  gpu::inclusive_scan_segments(ones, on_device<std::int64_t>{0, n - 9, n}, checked(n - 9, 1));
  gpu::inclusive_scan_axis(gpu::reshape(ones, 5, n / 5), 1, checked(n / 5, 1));
  gpu::inclusive_scan_axis(gpu::reshape(ones, n / 5, 5), 0, checked(n, 5));
  gpu::inclusive_scan_axis(gpu::reshape(ones, 5, n / 5), 0, checked(n, n / 5));
  CHECK(to_host(wrong)[0] == 0);

  const on_device<std::int64_t> count{0};
  const on_device<std::int64_t> found{0, 0};
  gpu::indices_where(gpu::generate(n, quotient{1}), found.view(), count.data(), is_multiple{n - 1});
  CHECK(same_elements(to_host(found), {0, n - 1}));
  gpu::copy_if(gpu::generate(n, quotient{1}), found.view(), count.data(), is_multiple{1});
  CHECK(to_host(count)[0] == n);

  gpu::device_buffer<std::int64_t> keys(2);
  gpu::reduce_by_key(ones, gpu::generate(n, quotient{n - 7}), keys, found.view(), count.data());
  CHECK(same_elements(to_host(found), {n - 7, 7}));
  CHECK(to_host(count)[0] == 2);
}

TEST_CASE("a float scan does not stall", "[chains]") {
  const on_device<float> xs(host_array<float>(1 << 25, 1));
  gpu::inclusive_scan(xs, xs.view());
  const auto got = to_host(xs);
  std::size_t i = 0;
  while (i < got.size() && got[i] == static_cast<float>(i + 1)) ++i;
  CHECK(i == got.size());
}

TEST_CASE("scans repeat their bits on many streams, beside a kernel that holds most of the GPU",
          "[chains]") {
  rng random(184);
  constexpr std::size_t size = 30000000;
  const on_device<float> xs(random_values<float>(random, size));
  const auto scans = [&](gpu::span<float> out, gpu::stream_ref stream) {
    gpu::inclusive_scan(xs, out, stream);
    gpu::inclusive_scan_axis(gpu::reshape(out, size / 300, 300), 0, out, stream);
    gpu::inclusive_scan(out.first(50000), out.first(50000), stream);
  };
  const auto checksum = [](gpu::span<float> out, std::uint64_t* sum, gpu::stream_ref stream) {
    gpu::reduce_into(
        gpu::span<const std::uint32_t>(reinterpret_cast<std::uint32_t*>(out.data()), size), sum,
        stream);
  };
  // With more streams, one might share a hardware queue with the kernel that never ends.
  constexpr std::size_t lanes = 4;
  constexpr std::size_t rounds = 50;
  std::vector<gpu::stream> streams(lanes);
  gpu::device_buffer<float> memory(lanes * size);
  const on_device<std::uint64_t> sums{host_array<std::uint64_t>(lanes * rounds + 1)};
  const auto run = [&](std::size_t k) {
    const gpu::span<float> out(memory.data() + k % lanes * size, size);
    scans(out, streams[k % lanes]);
    checksum(out, sums.data() + k, streams[k % lanes]);
  };
  run(lanes * rounds);
  ok(cudaDeviceSynchronize());

  // It takes all the shared memory of all but eight multiprocessors.
  cudaDeviceProp device{};
  ok(cudaGetDeviceProperties(&device, 0));
  gpu::pinned_buffer<int> released(1);
  released[0] = 0;
  const gpu::stream busy(cudaStreamNonBlocking);
  const auto blocks = static_cast<unsigned>(std::max(device.multiProcessorCount - 8, 1));
  ok(cudaFuncSetAttribute(reinterpret_cast<const void*>(hold_until),
                          cudaFuncAttributeMaxDynamicSharedMemorySize,
                          static_cast<int>(device.sharedMemPerBlockOptin)));
  const cudaLaunchConfig_t config{blocks, 1024, device.sharedMemPerBlockOptin, busy, nullptr, 0};
  ok(cudaLaunchKernelEx(&config, hold_until, released.data()));
  for (std::size_t k = 0; k < lanes * rounds; ++k) run(k);
  for (const gpu::stream& stream : streams) stream.synchronize();
  released[0] = 1;
  const auto got = to_host(sums);
  CHECK(std::count(got.begin(), got.end(), got[lanes * rounds]) == lanes * rounds + 1);
}

TEST_CASE("a replayed graph scans and selects changing data", "[chains]") {
  constexpr std::int64_t n = 20000000;
  const gpu::stream stream(cudaStreamNonBlocking);
  gpu::device_buffer<int> xs(n);
  gpu::device_buffer<std::int64_t> sums(n);
  gpu::pinned_buffer<std::int64_t> count(1);
  gpu::pinned_buffer<std::int64_t> total(1);
  const ready_graph ready = instantiate(capture(stream, [&] {
    gpu::inclusive_scan(xs, sums, stream);
    gpu::copy_if(sums, sums, count.data(), is_multiple{1000}, stream);
    gpu::reduce_into(gpu::counted(sums, count.data()), total.data(), op::max{}, stream);
  }));
  for (const int value : {1, 8, 5, 1000, 2}) {
    fill(xs, value, stream);
    replay(ready, stream);
    CHECK(count[0] == n * value / 1000);
    CHECK(total[0] == n * value);
  }
}
