// Times one kernel twice: by events around it, and by the cycle counter inside it.
#include <gpuprim/grid.cuh>
#include <gpuprim/reduce.cuh>

#include <cstdio>
#include <vector>

// Each multiprocessor has its own counter, so only differences within a block have a meaning.
__global__ void timed_sums(const int* xs, std::int64_t* sums, long long* cycles) {
  const long long start = clock64();
  const std::int64_t sum = gpu::block_reduce(xs[blockIdx.x * blockDim.x + threadIdx.x]);
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = sum;
    cycles[blockIdx.x] = clock64() - start;
  }
}

int main() {
  constexpr unsigned blocks = 64;
  constexpr unsigned threads = 256;
  const gpu::device_buffer<int> xs(std::vector<int>(std::size_t{blocks} * threads, 1));
  gpu::device_buffer<std::int64_t> sums(blocks);
  gpu::device_buffer<long long> cycles(blocks);
  const gpu::stream stream;
  gpu::timer timer;

  for (int run = 0; run < 2; ++run) {  // the first run also loads the kernel
    timer.start(stream);
    gpu::launch(timed_sums, blocks, threads, stream, xs.data(), sums.data(), cycles.data());
    timer.stop(stream);
  }

  const auto [fewest, most] = gpu::reduce(cycles, gpu::op::minmax{}, stream);
  std::printf("the launch took %.1f us; a block took %lld to %lld cycles\n",
              1000 * timer.milliseconds(), fewest, most);
  return fewest > 0 && gpu::reduce(sums, stream) == std::int64_t{blocks} * threads ? 0 : 1;
}
