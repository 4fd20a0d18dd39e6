#define CATCH_CONFIG_RUNNER
#include "catch.hpp"

#include <cuda_runtime.h>

#include <cstdio>

int main(int argc, char** argv) {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    std::puts("Skipped: there is no GPU.");
    return 77;
  }
  return Catch::Session().run(argc, argv);
}
