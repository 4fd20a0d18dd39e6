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
  cudaStream_t stream;
  // The kernel may start while the one before it drains, and must call wait_for_previous_kernel().
  bool overlap;
};

// The kernel's address serves only to check the arguments' types.
template <class... Parameters>
CUresult launch_kernel(const launch_request& request, void (*)(Parameters...),
                       const Parameters&... arguments) {
  CUlaunchAttribute attribute{};
  attribute.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  attribute.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig config{
      request.blocks,           1, 1, request.threads, 1, 1, 0, request.stream, &attribute,
      request.overlap ? 1U : 0U};
  const void* addresses[] = {&arguments...};
  return request.driver_launch(&config, request.kernel, const_cast<void**>(addresses), nullptr);
}

}  // namespace gpuprim::detail
