// The other half of smoke.cu, with one of the same kernels. It is also built as a shared library.
#include <gpuprim/reduce.cuh>

#include <vector>

std::int64_t sum_elsewhere(gpu::span<const int> xs) { return gpu::reduce(xs); }

extern "C" std::int64_t sum_of_copies(int value, std::size_t count) {
  return sum_elsewhere(gpu::device_buffer<int>(std::vector<int>(count, value)));
}
