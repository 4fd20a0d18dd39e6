// What the tests that need a real GPU share.
#pragma once

#include <gpuprim/reduce.cuh>

#include "support/data.cuh"

namespace test {

inline void ok(cudaError_t status) { gpu::throw_on_error(status, "test"); }

// Large enough for several blocks, and so for scratch.
inline constexpr std::int64_t large = 100000;

static __global__ void fill_kernel(gpu::span<int> xs, int value) {
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < xs.size();
       i += std::size_t{gridDim.x} * blockDim.x) {
    xs[i] = value;
  }
}
inline void fill(gpu::span<int> xs, int value, gpu::stream_ref stream) {
  gpu::launch(fill_kernel, 64, 256, stream, xs, value);
}

inline gpu::device_buffer<int> filled(int value, std::int64_t size = large) {
  const std::vector<int> values(static_cast<std::size_t>(size), value);
  gpu::device_buffer<int> copy(values);
  return copy;
}

// Every file must share the kernel that this loads.
std::int64_t sum_in_another_file(gpu::span<const int> xs);

using graph = gpu::detail::owned<cudaGraph_t, cudaGraphDestroy>;
using ready_graph = gpu::detail::owned<cudaGraphExec_t, cudaGraphExecDestroy>;

template <class Enqueue>
graph capture(cudaStream_t stream, const Enqueue& enqueue) {
  graph captured;
  ok(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  enqueue();
  ok(cudaStreamEndCapture(stream, captured.receive()));
  return captured;
}

inline ready_graph instantiate(const graph& captured) {
  ready_graph ready;
  ok(cudaGraphInstantiate(ready.receive(), captured.get()));
  return ready;
}

inline void replay(const ready_graph& ready, const gpu::stream& stream) {
  ok(cudaGraphLaunch(ready.get(), stream));
  stream.synchronize();
}

inline std::int64_t free_device_bytes() {
  std::size_t available = 0;
  std::size_t total = 0;
  ok(cudaMemGetInfo(&available, &total));
  return static_cast<std::int64_t>(available);
}

}  // namespace test
