// The emulator's version of include/gpuprim/platform/kernel_handle.cuh.
#pragma once

namespace gpuprim::detail {

template <class... Parameters, std::size_t... Index>
void call_with(void (*kernel)(Parameters...), void** arguments, std::index_sequence<Index...>) {
  kernel(*static_cast<Parameters*>(arguments[Index])...);
}

template <class... Parameters>
emulator::kernel_runner runner_of(void (*kernel)(Parameters...)) {
  return [kernel](void** arguments) {
    call_with(kernel, arguments, std::index_sequence_for<Parameters...>{});
  };
}

template <auto Kernel>
cudaError_t find_handle(cudaFunction_t* handle) {
  static auto* const runner = new emulator::kernel_runner(runner_of(Kernel));
  *handle = reinterpret_cast<cudaFunction_t>(runner);
  return cudaSuccess;
}

}  // namespace gpuprim::detail
