// The one place where the library's kernels are launched.
#pragma once

#include <gpuprim/platform/config.cuh>

#include <cuda.h>

namespace gpuprim::detail {

struct launch_request {
  decltype(&cuLaunchKernelEx) driver_launch;
  cudaFunction_t kernel;
  unsigned blocks;
  unsigned threads;
  unsigned shared_bytes;
  cudaStream_t stream;
  bool overlap;  // a programmatic dependent launch; the kernel must wait for the previous one
};

// For a kernel with one parameter, which launches quicker than one with several.
inline CUresult launch_kernel(const launch_request& request, void* argument) {
  CUlaunchAttribute attribute{};
  attribute.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  attribute.value.programmaticStreamSerializationAllowed = 1;
  CUlaunchConfig config{request.blocks, 1, 1, request.threads, 1, 1, 0, nullptr, &attribute, 0};
  config.sharedMemBytes = request.shared_bytes;
  config.hStream = request.stream;
  config.numAttrs = request.overlap ? 1 : 0;
  return request.driver_launch(&config, request.kernel, &argument, nullptr);
}

}  // namespace gpuprim::detail
