// The emulator's version of include/gpuprim/platform/kernel_handle.cuh.
#pragma once

namespace gpu::detail {

template <class... Parameters, std::size_t... Index>
void call_with(void (*kernel)(Parameters...), void** arguments, std::index_sequence<Index...>) {
  kernel(*static_cast<Parameters*>(arguments[Index])...);
}

template <class... Parameters>
cudaError_t find_handle(cudaFunction_t* handle, void (*kernel)(Parameters...)) {
  *handle =
      reinterpret_cast<cudaFunction_t>(new emulator::kernel_runner([kernel](void** arguments) {
        call_with(kernel, arguments, std::index_sequence_for<Parameters...>{});
      }));
  return cudaSuccess;
}

}  // namespace gpu::detail
