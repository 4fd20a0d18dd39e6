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
  bool overlap;  // a programmatic dependent launch; the kernel must wait for the previous one
};

// For a kernel with one parameter, which launches quicker than one with several.
inline CUresult launch_kernel(decltype(&cuLaunchKernelEx) driver_launch,
                              const launch_request& request, cudaStream_t stream, void* argument) {
  CUlaunchAttribute attribute{};
  attribute.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  attribute.value.programmaticStreamSerializationAllowed = 1;
  const auto blocks = static_cast<unsigned>(request.blocks);
  const auto threads = static_cast<unsigned>(request.threads);
  const CUlaunchConfig config{blocks,
                              1,
                              1,
                              threads,
                              1,
                              1,
                              request.shared_bytes,
                              stream,
                              &attribute,
                              request.overlap ? 1U : 0U};
  return driver_launch(&config, request.kernel, &argument, nullptr);
}

}  // namespace gpuprim::detail
