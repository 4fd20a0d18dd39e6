// Other libraries' containers and streams as arguments, in C++20.
#include <thrust/device_vector.h>

#include <gpuprim/elementwise.cuh>
#include <gpuprim/reduce.cuh>

#include <cuda/stream_ref>

#include <span>

int main() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess) return 77;

  thrust::device_vector<int> xs(100000, 1);
  thrust::device_vector<std::int64_t> sums(1);
  const std::span<const int> view(xs.data().get(), xs.size());
  const gpu::stream stream;
  gpu::add(xs, view, xs, cuda::stream_ref(stream.get()));
  gpu::reduce_into(xs, sums.data(), stream);
  return gpu::reduce(view, stream) == 200000 && sums[0] == 200000 ? 0 : 1;
}
