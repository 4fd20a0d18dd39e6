// The driver's name for a kernel in the current context. The test emulator replaces this file.
#pragma once

#include <cuda_runtime.h>

namespace gpu::detail {

template <class... Parameters>
cudaError_t find_handle(cudaFunction_t* handle, void (*kernel)(Parameters...)) {
  return cudaGetFuncBySymbol(handle, reinterpret_cast<const void*>(kernel));
}

}  // namespace gpu::detail
