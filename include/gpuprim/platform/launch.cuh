// The one place where the library's kernels are launched.
#pragma once

#include <gpuprim/platform/config.cuh>

#include <cuda.h>

namespace gpuprim::detail {

struct launch_request {
  cudaFunction_t kernel;
  std::int64_t blocks;
  int threads;
  unsigned shared_bytes;
  int cluster_blocks;
  bool overlap;  // a programmatic dependent launch; the kernel must wait for the previous one
};

// For a kernel with one parameter, which launches quicker than one with several.
inline CUresult launch_kernel(decltype(&cuLaunchKernelEx) driver_launch,
                              const launch_request& request, cudaStream_t stream, void* argument) {
  CUlaunchAttribute attributes[2] = {};
  unsigned count = 0;
  if (request.overlap) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attributes[count++].value.programmaticStreamSerializationAllowed = 1;
  }
  if (request.cluster_blocks > 1) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[count++].value.clusterDim = {static_cast<unsigned>(request.cluster_blocks), 1, 1};
  }
  const auto blocks = static_cast<unsigned>(request.blocks);
  const auto threads = static_cast<unsigned>(request.threads);
  const CUlaunchConfig config{blocks, 1,          1,    threads, 1, 1, request.shared_bytes,
                              stream, attributes, count};
  return driver_launch(&config, request.kernel, &argument, nullptr);
}

}  // namespace gpuprim::detail
