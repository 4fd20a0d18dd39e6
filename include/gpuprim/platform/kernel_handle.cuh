// The driver's name for a kernel in the current context. The test emulator replaces this file.
#pragma once

#include <cuda_runtime.h>

namespace gpuprim::detail {

template <auto Kernel>
cudaError_t find_handle(cudaFunction_t* handle) {
  return cudaGetFuncBySymbol(handle, reinterpret_cast<const void*>(Kernel));
}

}  // namespace gpuprim::detail
