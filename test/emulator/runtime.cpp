// A stand-in for the CUDA runtime calls that the library, its tests and its examples make. All work
// is done at once, so streams and events have nothing to order.
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "driver.hpp"

struct CUevent_st {
  std::chrono::steady_clock::time_point time;
};

namespace {

using emulator::answer;

struct allocation {
  std::size_t bytes;
  cudaMemoryType type;
};

std::mutex allocations_mutex;
std::map<const char*, allocation>& allocations() {
  static auto* const all = new std::map<const char*, allocation>;
  return *all;
}

std::atomic<long> memory_calls{0};
std::atomic<unsigned long long> next_stream_id{3};
thread_local cudaError_t last_error = cudaSuccess;

[[maybe_unused]] const int announced = std::fputs(
    "[gpuprim] Kernels run on the CPU emulator, not on a GPU; timings mean nothing.\n", stderr);

cudaError_t failed(cudaError_t code) { return last_error = code; }

cudaError_t allocate(void** memory, std::size_t bytes, cudaMemoryType type) {
  ++memory_calls;
  constexpr std::size_t capacity = std::size_t{8} << 30U;
  if (bytes > capacity || posix_memalign(memory, 256, bytes) != 0) {
    return failed(cudaErrorMemoryAllocation);
  }
  std::memset(*memory, 0xcd, bytes);
  const std::lock_guard<std::mutex> lock(allocations_mutex);
  allocations()[static_cast<char*>(*memory)] = {bytes, type};
  return cudaSuccess;
}

// A stream or event. Like memory, one may be left for its context to free.
template <class T>
T* make(const T& value) {
  void* memory = std::malloc(sizeof(T));
  const std::lock_guard<std::mutex> lock(allocations_mutex);
  allocations()[static_cast<char*>(memory)] = {0, cudaMemoryTypeUnregistered};
  return new (memory) T(value);
}

}  // namespace

long emulator::allocations_and_memsets() { return memory_calls; }

std::span<const char> emulator::allocation_around(const void* pointer) {
  const std::lock_guard<std::mutex> lock(allocations_mutex);
  const auto& [start, found] =
      *std::prev(allocations().upper_bound(static_cast<const char*>(pointer)));
  return {start, found.bytes};
}

long long clock64() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

// ---- Errors and the device

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }
const char* cudaGetErrorName(cudaError_t) { return "an emulated error"; }
const char* cudaGetErrorString(cudaError_t) { return "see code()"; }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaSetDevice(int device) {
  if (device != 0) return failed(cudaErrorInvalidDevice);
  emulator::bind_primary_context();
  return cudaSuccess;
}
cudaError_t cudaGetDeviceFlags(unsigned* flags) { return answer(flags, 0U); }
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int) {
  const emulator::device_model device = emulator::current_context()->device;
  if (which == cudaDevAttrMaxSharedMemoryPerBlockOptin) return answer(value, device.shared_bytes);
  return answer(value, which == cudaDevAttrMultiProcessorCount ? device.multiprocessors : 1);
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  attributes->maxThreadsPerBlock = emulator::current_context()->device.largest_block;
  attributes->maxDynamicSharedSizeBytes = emulator::unasked_shared_bytes;
  return answer(&attributes->ptxVersion, emulator::current_context()->device.ptx_version);
}
// As in CUDA 13.0, even its success becomes the last error.
cudaError_t cudaFuncSetAttribute(const void*, cudaFuncAttribute, int) {
  return last_error = cudaSuccess;
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int threads,
                                                          std::size_t) {
  return answer(blocks, emulator::current_context()->device.blocks_per_multiprocessor(threads));
}

// ---- Memory

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return allocate(memory, bytes, cudaMemoryTypeDevice);
}
cudaError_t cudaMallocManaged(void** memory, std::size_t bytes, unsigned) {
  return allocate(memory, bytes, cudaMemoryTypeManaged);
}
cudaError_t cudaMallocPitch(void** memory, std::size_t* pitch, std::size_t width,
                            std::size_t height) {
  *pitch = (width + 511) / 512 * 512;
  return cudaMalloc(memory, *pitch * height);
}
cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned) {
  return allocate(memory, bytes, cudaMemoryTypeHost);
}
cudaError_t cudaFree(void* memory) {
  const std::lock_guard<std::mutex> lock(allocations_mutex);
  allocations().erase(static_cast<char*>(memory));
  std::free(memory);
  return cudaSuccess;
}
cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const std::lock_guard<std::mutex> lock(allocations_mutex);
  const auto* address = static_cast<const char*>(pointer);
  *attributes = {};
  const auto next = allocations().upper_bound(address);
  if (next == allocations().begin()) return cudaSuccess;
  const auto& [start, allocation] = *std::prev(next);
  if (address < start + allocation.bytes) {
    attributes->type = allocation.type;
    attributes->devicePointer = const_cast<void*>(pointer);
  }
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind) {
  if (bytes > 0) std::memcpy(to, from, bytes);
  return cudaSuccess;
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t) {
  return cudaMemcpy(to, from, bytes, kind);
}
cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t) {
  ++memory_calls;
  std::memset(memory, value, bytes);
  return cudaSuccess;
}

// ---- Streams and events

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return answer(stream, make(CUstream_st{next_stream_id++, emulator::current_context()}));
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return cudaFree(stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) { return cudaSuccess; }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return answer(event, make(CUevent_st{}));
}
cudaError_t cudaEventDestroy(cudaEvent_t event) { return cudaFree(event); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
  return answer(&event->time, std::chrono::steady_clock::now());
}
cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaSuccess; }
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return answer(milliseconds,
                std::chrono::duration<float, std::milli>(stop->time - start->time).count());
}

// ---- Graphs: nothing is ever captured

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) { return cudaSuccess; }
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t, cudaStreamCaptureStatus*, unsigned long long*,
                                     cudaGraph_t*, const cudaGraphNode_t**,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData**,
#endif
                                     std::size_t*) {
  return failed(cudaErrorNotSupported);
}
cudaError_t cudaUserObjectCreate(cudaUserObject_t*, void*, cudaHostFn_t, unsigned, unsigned) {
  return failed(cudaErrorNotSupported);
}
cudaError_t cudaGraphRetainUserObject(cudaGraph_t, cudaUserObject_t, unsigned, unsigned) {
  return failed(cudaErrorNotSupported);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
