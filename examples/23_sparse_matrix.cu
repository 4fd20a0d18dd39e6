// Builds a sparse matrix's offsets from the lengths of its rows, and multiplies a vector by it.
#include <gpuprim/scan.cuh>
#include <gpuprim/segments.cuh>

#include <cstdio>
#include <vector>

struct times_entry_of {
  const float* vector;
  __device__ float operator()(float value, int column) const { return value * vector[column]; }
};

int main() {
  // 1 0 2
  // 0 0 0
  // 3 4 5
  const gpu::device_buffer<int> lengths(std::vector<int>{2, 0, 3});
  const gpu::device_buffer<int> columns(std::vector<int>{0, 2, 0, 1, 2});
  const gpu::device_buffer<float> values(std::vector<float>{1, 2, 3, 4, 5});
  const gpu::device_buffer<float> x(std::vector<float>{1, 10, 100});

  // The one further element takes the total.
  gpu::device_buffer<std::int64_t> offsets(lengths.size() + 1);
  gpu::exclusive_scan(lengths, offsets);

  gpu::device_buffer<float> y(lengths.size());
  gpu::reduce_segments(gpu::zip(values, columns), offsets, y,
                       gpu::op::map(times_entry_of{x.data()}));

  const std::vector<float> product = y.to_host();
  std::printf("%g %g %g\n", product[0], product[1], product[2]);
  return product == std::vector<float>{201, 0, 543} ? 0 : 1;
}
