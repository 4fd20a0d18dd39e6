// Loads the shared libraries that it is given, in that order, and has each of them sum.
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <vector>

int main(int argc, char** argv) {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess) return 77;

  using sum_function = std::int64_t (*)(int, std::size_t);
  std::vector<sum_function> sums;
  for (int k = 1; k < argc; ++k) {
    void* library = dlopen(argv[k], RTLD_NOW | RTLD_GLOBAL);
    if (library == nullptr) {
      std::puts(dlerror());
      return 1;
    }
    sums.push_back(reinterpret_cast<sum_function>(dlsym(library, "sum_of_copies")));
  }
  for (int value = 1; value < 4; ++value) {
    for (const sum_function sum : sums) {
      if (sum(value, 1000000) != value * std::int64_t{1000000}) return 1;
    }
  }
  return sums.empty() ? 1 : 0;
}
