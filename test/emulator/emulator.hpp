// Runs CUDA kernels on the CPU, one fiber per thread. Every file of an emulator build starts with
// this header. A few blocks take turns, and both blocks and threads run in a seeded random order.
// It cannot show fences, races between streams, graph capture or PTX.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <tuple>
#include <utility>

#define GPUPRIM_EMULATED 1

extern uint3 threadIdx;
extern uint3 blockIdx;
extern dim3 blockDim;
extern dim3 gridDim;

namespace emulator {

using lane_words = std::array<std::uint32_t, 32>;

// Waits for the lanes in `mask`, and returns the word that each gave. Other lanes' are garbage.
const lane_words& meet_lanes(unsigned mask, std::uint32_t word);
// Waits for the block, and returns whether any thread voted.
bool meet_block(bool vote);
// The lanes that make this call together. In half of all blocks, each lane is alone.
unsigned converged_lanes();
unsigned lane();

// Lets other blocks run.
void yield();
// Stands for a loop that polls memory. The condition may be tested from outside the thread.
void wait_until(const std::function<bool()>& condition);
// No other block runs until this one ends.
void run_block_alone();

// Replaces x by update(x) and returns the old value. Other blocks may run just before and after.
template <class T, class Update>
T atomically(T& x, const Update& update) {
  yield();
  const T old = std::exchange(x, update(x));
  yield();
  return old;
}

// The block's memory for `key`. It is garbage at first, so a missing barrier gives a wrong result.
void* shared_memory(const void* key, std::size_t bytes);
// The same, of the size that the launch asked for.
void* dynamic_shared_memory();

// The two halves of a barrier for the threads of a cluster, which each pass it once.
void arrive_in_cluster();
void wait_for_cluster();
// A place in this block's dynamic shared memory, in another block of the cluster.
void* in_cluster_block(void* shared, int block);

// Fails with cudaErrorLaunchTimeout on a deadlock.
cudaError_t run_grid(dim3 blocks, dim3 threads, const std::function<void()>& kernel,
                     std::size_t shared_bytes = 0, std::size_t cluster_blocks = 1);

// Makes the launch fail that comes after so many more have run.
void fail_launch_after(int launches);
// Calls of cudaMalloc, cudaHostAlloc and cudaMemsetAsync so far.
long allocations_and_memsets();
// Whether this thread's last launch was allowed to start before the one before it had ended.
bool last_launch_overlapped();

enum class context_kind { ordinary, green };
// Does the work in a context that is made for it, and destroyed afterwards.
void in_new_context(context_kind kind, const std::function<void()>& work);
CUcontext current_context();

// Small by default, since the cost follows the number of threads.
struct device_model {
  int multiprocessors = 3;
  int threads_per_multiprocessor = 1024;
  int largest_block = 1024;     // less if kernels need many registers
  int shared_bytes = 64 << 10;  // most for a block
  int ptx_version = 90;         // of the kernels

  int blocks_per_multiprocessor(int threads) const { return threads_per_multiprocessor / threads; }
  int resident_blocks(int threads) const {
    return multiprocessors * blocks_per_multiprocessor(threads);
  }
};
// Does the work in a new context on such a device.
void on_device_like(device_model device, const std::function<void()>& work);

template <class... Parameters, class... Arguments>
cudaError_t launch(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                   Arguments&&... arguments) {
  const std::tuple<Parameters...> parameters(std::forward<Arguments>(arguments)...);
  return run_grid(
      config->gridDim, config->blockDim, [&] { std::apply(kernel, parameters); },
      config->dynamicSmemBytes);
}

// A kernel's handle leads to a function that runs it on the driver's list of arguments.
using kernel_runner = std::function<void(void**)>;

}  // namespace emulator

#define cudaLaunchKernelEx ::emulator::launch

// What the own kernels of examples and benchmarks use. All blocks have the same static variable, so
// they queue up.
#undef __shared__
#define __shared__               \
  ::emulator::run_block_alone(); \
  static
inline void __syncthreads() { emulator::meet_block(false); }
inline void __syncwarp(unsigned mask = ~0U) { emulator::meet_lanes(mask, 0); }
inline void __threadfence() {}
inline int __shfl_down_sync(unsigned mask, int value, unsigned distance) {
  const unsigned from =
      emulator::lane() + distance < 32 ? emulator::lane() + distance : emulator::lane();
  return static_cast<int>(emulator::meet_lanes(mask, static_cast<std::uint32_t>(value))[from]);
}
inline float __shfl_xor_sync(unsigned mask, float value, int bits) {
  const auto& words = emulator::meet_lanes(mask, std::bit_cast<std::uint32_t>(value));
  return std::bit_cast<float>(words[emulator::lane() ^ static_cast<unsigned>(bits)]);
}
inline float rsqrtf(float x) { return 1 / std::sqrt(x); }
inline unsigned atomicInc(unsigned* counter, unsigned last) {
  return emulator::atomically(*counter, [=](unsigned old) { return old >= last ? 0 : old + 1; });
}
long long clock64();
