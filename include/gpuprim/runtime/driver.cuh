// The few things that only the driver can tell, reached through the runtime so that users link
// nothing more.
#pragma once

#include <gpuprim/core/error.cuh>

namespace gpu {
inline namespace GPUPRIM_PER_BUILD {
namespace runtime {

// While any thread captures a graph in global mode, CUDA refuses allocations and waits on every
// thread. This lifts the ban for work that has nothing to do with the capture.
class outside_capture {
 public:
  outside_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  outside_capture(const outside_capture&) = delete;
  outside_capture& operator=(const outside_capture&) = delete;
  ~outside_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

template <class... Parameters>
using driver_function = int (*)(Parameters...);  // returns 0 for success

template <class... Parameters>
driver_function<Parameters...> find_in_driver(const char* symbol, const char* call) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  throw_on_error(cudaGetDriverEntryPointByVersion(symbol, &function, 12000, cudaEnableDefault),
                 call);
#else
  throw_on_error(cudaGetDriverEntryPoint(symbol, &function, cudaEnableDefault), call);
#endif
  if (function == nullptr) throw_on_error(cudaErrorInsufficientDriver, call);
  return reinterpret_cast<driver_function<Parameters...>>(function);
}

inline int current_device(const char* call) {
  int device = 0;
  throw_on_error(cudaGetDevice(&device), call);
  return device;
}

// Unlike the context's address, its id changes across cudaDeviceReset.
inline unsigned long long current_context_id(const char* call) {
  static const auto get_id = find_in_driver<void*, unsigned long long*>("cuCtxGetId", call);
  unsigned long long id = 0;
  if (get_id(nullptr, &id) != 0) {
    const outside_capture relaxed;
    throw_on_error(cudaSetDevice(current_device(call)), call);  // gives this thread its context
    if (get_id(nullptr, &id) != 0) throw_on_error(cudaErrorDeviceUninitialized, call);
  }
  return id;
}

// CUDA 13 may launch on a stream of another device, where this device's scratch would fault.
inline void require_stream_on(int device, cudaStream_t stream, const char* call) {
  static const auto context_of = find_in_driver<cudaStream_t, void**>("cuStreamGetCtx", call);
  static const auto push = find_in_driver<void*>("cuCtxPushCurrent", call);
  static const auto pop = find_in_driver<void**>("cuCtxPopCurrent", call);
  static const auto get_device = find_in_driver<int*>("cuCtxGetDevice", call);
  void* context = nullptr;
  if (context_of(stream, &context) != 0 || push(context) != 0) {
    throw_on_error(cudaErrorInvalidResourceHandle, call);
  }
  int owner = device;
  get_device(&owner);
  pop(&context);
  if (owner != device) {
    detail::fail(cudaErrorInvalidDevice, call,
                 "the stream belongs to device %d but device %d is current; call cudaSetDevice(%d) "
                 "first",
                 owner, device, owner);
  }
}

}  // namespace runtime
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpu
