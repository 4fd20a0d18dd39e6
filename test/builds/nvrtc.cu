// Compiles the warp and block calls with NVRTC and, if asked to, runs them.
// Usage: nvrtc compile|run NVRTC_OPTION...
#include <gpuprim/runtime/buffer.cuh>

#include <nvrtc.h>

#include <cstdio>
#include <string>

#include "../support/driver.hpp"

namespace {

constexpr const char* source = R"(
#include <gpuprim/block.cuh>
#include <gpuprim/exact.cuh>
#include <gpuprim/warp.cuh>

namespace op = gpu::op;

struct larger {
  __device__ int operator()(int a, int b) const { return a > b ? a : b; }
};

extern "C" __global__ void check(int* wrong) {
  const int id = threadIdx.x;
  const float x = id + 1;
  const auto [best, stats, range] =
      gpu::block_reduce(x, op::fuse(op::argmax{}, op::moments{}, op::skip_nan(op::minmax{})));
  gpu::accumulator<gpu::zipped<double, double>, op::dot> squares;
  squares.add(gpu::zipped<double, double>(x, x));
  const bool right[] = {
      gpu::block_reduce(x) == 1035,
      gpu::block_reduce<gpu::block_algorithm::shared_memory>(id + 1) == 1035,
      gpu::block_reduce<gpu::block_algorithm::warp_unrolled>(__float2half(x)) == 1035,
      gpu::block_reduce(id, op::fold(0, larger{})) == 44,
      gpu::block_reduce(squares) == 31395,
      gpu::block_reduce(2.0, op::product{}) == 0x1p45,
      gpu::warp_reduce<4>(3.0F, op::norm2{}) == (id < 44 ? 6 : 3),
      gpu::warp_reduce<1>(x, op::logsumexp{}) == x,
      gpu::block_reduce(x, op::exact_sum{}) == 1035,
      gpu::warp_reduce(1) == (id < 32 ? 32 : 13),
      best.index == 44 && stats.mean == 23 && range.min == 1};
  for (const bool one : right) atomicAdd(wrong, one ? 0 : 1);
  atomicAdd(wrong + 1, 1);
})";

// Empty if the source does not compile.
std::string compile(int option_count, char** options) {
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source, "check.cu", 0, nullptr, nullptr);
  const bool compiled = nvrtcCompileProgram(program, option_count, options) == NVRTC_SUCCESS;
  std::size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  std::string log(size, '\0');
  nvrtcGetProgramLog(program, log.data());
  std::puts(log.c_str());

  std::string ptx;
  if (compiled && nvrtcGetPTXSize(program, &size) == NVRTC_SUCCESS) {
    ptx.resize(size);
    nvrtcGetPTX(program, ptx.data());
  }
  nvrtcDestroyProgram(&program);
  return ptx;
}

bool gives_right_answers(const std::string& ptx) {
  constexpr unsigned threads = 45;
  gpu::device_buffer<int> counts(std::vector<int>{0, 0});
  int* argument = counts.data();
  void* arguments[] = {&argument};
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  return CALL_DRIVER(cuModuleLoadData, &module, ptx.c_str()) &&
         CALL_DRIVER(cuModuleGetFunction, &kernel, module, "check") &&
         CALL_DRIVER(cuLaunchKernel, kernel, 1U, 1U, 1U, threads, 1U, 1U, 0U, nullptr, arguments,
                     nullptr) &&
         counts.to_host() == std::vector<int>{0, threads};
}

}  // namespace

int main(int argc, char** argv) {
  const bool runs = std::string(argv[1]) == "run";
  int devices = 0;
  if (runs && cudaGetDeviceCount(&devices) != cudaSuccess) return 77;
  const std::string ptx = compile(argc - 2, argv + 2);
  return !ptx.empty() && (!runs || gives_right_answers(ptx)) ? 0 : 1;
}
