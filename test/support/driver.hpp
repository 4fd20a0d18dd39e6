// The driver's functions, without linking a library that a machine with no GPU lacks.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

namespace test {

template <class Function, class... Arguments>
bool call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<Function>(dlsym(driver, name))(arguments...) == CUDA_SUCCESS;
}

}  // namespace test

// Whether the call succeeded. <cuda.h> makes `function` a macro for the symbol of its version.
#define CALL_DRIVER(function, ...) CALL_DRIVER_SYMBOL(function, __VA_ARGS__)
#define CALL_DRIVER_SYMBOL(symbol, ...) test::call_driver<decltype(&symbol)>(#symbol, __VA_ARGS__)
