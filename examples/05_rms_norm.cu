// RMSNorm, a block to a row. block_reduce gives every thread the row's sum of squares.
#include <gpuprim/grid.cuh>

#include <cmath>
#include <cstdio>
#include <vector>

__global__ void rms_norm(float* rows, unsigned width, float epsilon) {
  float* row = rows + std::size_t{blockIdx.x} * width;
  float squares = 0;
  for (unsigned i = threadIdx.x; i < width; i += blockDim.x) squares += row[i] * row[i];
  const float scale =
      1 / std::sqrt(gpu::block_reduce(squares) / static_cast<float>(width) + epsilon);
  for (unsigned i = threadIdx.x; i < width; i += blockDim.x) row[i] *= scale;
}

int main() {
  constexpr unsigned height = 16;
  constexpr unsigned width = 1000;
  std::vector<float> host;
  for (unsigned row = 1; row <= height; ++row) {
    for (unsigned i = 0; i < width; ++i) {
      host.push_back(static_cast<float>(row * (i % 2 == 0 ? 1 : 7)));
    }
  }
  gpu::device_buffer<float> rows(host);

  gpu::launch(rms_norm, height, 256, {}, rows.data(), width, 1e-6F);

  // The root mean square of 1 and 7 is 5.
  host = rows.to_host();
  std::printf("%g, %g, ...\n", host[0], host[1]);
  for (std::size_t i = 0; i < host.size(); ++i) {
    if (std::fabs(host[i] - (i % 2 == 0 ? 0.2F : 1.4F)) > 1e-5F) return 1;
  }
}
