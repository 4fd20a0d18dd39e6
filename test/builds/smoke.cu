// Half of a program that is built with all sorts of flags. It exits with 0 if every answer is
// right.
#if defined(HOSTILE_MACROS)
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define small char
#define near
#define far
#define interface struct
#define check(x) static_cast<void>(x)
#define Complex 0  // X11
#define Status int
#define Bool int
#define None 0L
#define Success 0
#define emit  // Qt
#define slots
#define signals public
#define columns 80  // <term.h>
#endif

#include <gpuprim/gpuprim.cuh>

#include <cuda_fp8.h>

#include <cstdio>

std::int64_t sum_elsewhere(gpu::span<const int> xs);

namespace {

namespace op = gpu::op;

int failures = 0;

void expect(bool right, const char* what) {
  if (!right) std::printf("wrong: %s\n", what);
  failures += right ? 0 : 1;
}

__global__ void count_threads(std::int64_t* out, gpu::workspace_ref workspace) {
  gpu::grid_reduce(gpu::block_reduce(1.0F) == 45 && gpu::block_scan(1).total == 45 ? 1 : 0, out,
                   workspace);
}

struct share_of_peak {
  __device__ float operator()(int x, int peak) const {
    return static_cast<float>(x) / static_cast<float>(2 * peak);
  }
};

}  // namespace

int main() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess) return 77;

  const gpu::device_buffer<int> ones(std::vector<int>(100000, 1));
  expect(gpu::reduce(ones) == 100000 && sum_elsewhere(ones) == 100000, "sums in two files");

  // Subnormals, given and compared as bits, in a lone element and in whole batches.
  for (const std::uint32_t count : {4U, 4000U}) {
    const gpu::device_buffer<std::uint32_t> bits(std::vector<std::uint32_t>(count, 1));
    const gpu::span<const float> tiny(reinterpret_cast<const float*>(bits.data()), count);
    const gpu::device_buffer<float> twos(std::vector<float>(count, 2));
    expect(gpu::detail::bits_of(gpu::reduce(tiny, op::exact_sum{})) == count, "exact_sum");
    expect(gpu::detail::bits_of(gpu::reduce(gpu::zip(tiny, twos), op::exact_dot{})) == 2 * count,
           "exact_dot");
    expect(gpu::detail::bits_of(gpu::reduce(gpu::zip(tiny, twos), op::dot{})) == 2 * count, "dot");
    const auto [sum, largest, mean] = gpu::reduce(tiny, op::fuse(op::sum{}, op::max{}, op::mean{}));
    expect(gpu::detail::bits_of(sum) == count, "sum");
    expect(gpu::detail::bits_of(largest) == 1 && gpu::detail::bits_of(mean) == 1, "max and mean");
  }

  gpu::device_buffer<__half> halves(std::vector<__half>(999, __float2half(1)));
  gpu::add(halves, halves, halves);
  expect(gpu::reduce(halves) == 1998, "add");

  gpu::device_buffer<std::int64_t> out(1);
  gpu::reduce_segments(ones, gpu::device_buffer<int>(std::vector<int>{5, 70005}), out);
  expect(out.to_host()[0] == 70000, "reduce_segments");
  gpu::reduce_columns(
      cuda::std::mdspan<const int, cuda::std::dextents<int, 2>>(ones.data(), 999, 1), out);
  expect(out.to_host()[0] == 999, "reduce_columns");
  gpu::device_buffer<__nv_fp8_e4m3> shares(ones.size());
  gpu::transform_rows(gpu::reshape(ones, 2, 50000), shares, op::max{}, share_of_peak{});
  expect(gpu::reduce(gpu::counted(shares, out.data())) == 499.5F, "transform_rows and counted");
  gpu::device_buffer<int> ranks(ones.size());
  gpu::device_buffer<int> key(1);
  gpu::device_buffer<std::int64_t> runs(1);
  gpu::exclusive_scan(ones, gpu::narrowed(ranks));
  gpu::reduce_by_key(ranks, ones, key, out, runs.data());
  expect(out.to_host()[0] == 4999950000, "exclusive_scan and reduce_by_key");
  const gpu::workspace workspace;
  gpu::launch(count_threads, 7, 45, {}, out.data(), workspace);
  expect(out.to_host()[0] == 315, "grid_reduce");

#if defined(HOSTILE_MACROS)
  expect(min(1, 2.5) == 1 && gpu::reduce(ones, op::minmax{}).max == 1, "the macros are back");
#endif
#if !defined(__cpp_exceptions)
  gpu::set_error_handler([](const gpu::error& failure) {
    std::_Exit(failure.code() == cudaErrorInvalidValue ? failures : 1);
  });
  gpu::zip(ones, halves);
  expect(false, "the error handler");
#endif
  return failures;
}
