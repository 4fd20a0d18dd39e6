// The one place where a kernel is launched.
#pragma once

#include <gpuprim/platform/config.cuh>

#include <utility>

namespace gpu {
inline namespace GPUPRIM_PER_BUILD {
namespace platform {

// With `overlap`, the kernel may start while the one before it drains, and must begin with
// wait_for_previous_kernel().
template <class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, cudaStream_t stream,
                   bool overlap, Arguments&&... arguments) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{blocks, threads, 0, stream, &attribute, overlap ? 1U : 0U};
  return cudaLaunchKernelEx(&config, kernel, std::forward<Arguments>(arguments)...);
}

}  // namespace platform
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpu
