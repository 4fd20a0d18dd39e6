// Ends a kernel of your own with a grid-wide reduction, here in blocks of 192 threads.
#include <gpuprim/grid.cuh>

#include <cstdio>
#include <vector>

__global__ void squared_error(gpu::span<const float> guess, float truth, float* out,
                              gpu::workspace_ref workspace) {
  gpu::accumulator<float, gpu::op::sum> mine;
  const std::size_t threads = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < guess.size(); i += threads) {
    mine.add((guess[i] - truth) * (guess[i] - truth));
  }
  gpu::grid_reduce(mine, out, workspace);  // the last block to arrive writes *out
}

int main() {
  const gpu::device_buffer<float> guess(std::vector<float>(100000, 5));
  gpu::device_buffer<float> out(1);
  const gpu::workspace workspace;
  const gpu::stream stream;

  gpu::launch(squared_error, 40, 192, stream, guess, 3.0F, out.data(), workspace);

  const float error = out.to_host(stream)[0];
  std::printf("squared error: %g\n", error);
  return error == 400000 ? 0 : 1;
}
