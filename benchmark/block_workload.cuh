// A kernel whose time goes to block or warp reductions, each of which needs the one before.
#pragma once

namespace bench {

inline constexpr int workload_rounds = 256;

// Needs all three results of a scan, and gives about the total.
template <class Scanned>
__device__ float use_all(Scanned scanned) {
  return scanned.total + (scanned.inclusive - scanned.exclusive) * 0x1p-30F;
}

// Each thread reads in[its id in the grid], and writes out[the same].
template <class Reduce>
__global__ void block_workload(const float* in, float* out) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  const float x = in[id];
  float total = 0;
  for (int round = 0; round < workload_rounds; ++round) total = Reduce{}(x + total * 0x1p-12F);
  out[id] = total;
}

}  // namespace bench
