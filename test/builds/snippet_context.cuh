// The names that the snippets in the docs take for granted.
#pragma once

#include <gpuprim/gpuprim.cuh>

#if defined(HAS_RANKS)
#include <gpuprim/mpi.cuh>
#include <gpuprim/nccl.cuh>
extern ncclComm_t nccl_comm;
#endif

namespace op = gpu::op;

extern cudaStream_t stream;
extern std::size_t n;
extern float* device_pointer;
extern gpu::span<float> xs, ys, out;
extern gpu::span<int> offsets;
extern gpu::span<std::int64_t> sums;
extern std::int64_t* count;
extern std::vector<float> host_floats;
extern std::vector<gpu::span<float>> arrays;

void* my_allocate(std::size_t bytes);
