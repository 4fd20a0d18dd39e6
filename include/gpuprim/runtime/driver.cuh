// The driver's entry points, reached through the runtime so that users link nothing more. Only the
// driver can identify a context, and going to it directly makes a small call a tenth quicker.
#pragma once

#include <gpuprim/runtime/stream.cuh>

#include <cuda.h>

GPUPRIM_BEGIN_PER_BUILD(runtime)

// The driver and the runtime number their errors alike.
inline void throw_on_driver_error(CUresult status, const char* call) {
  throw_on_error(static_cast<cudaError_t>(status), call);
}

class driver {
 public:
  static const driver& get(const char* call) {
    static const driver loaded(call);
    return loaded;
  }

  decltype(&cuCtxGetId) context_id;
  decltype(&cuCtxGetCurrent) current_context;
  decltype(&cuCtxGetDevice) context_device;
  decltype(&cuCtxPushCurrent) push_context;
  decltype(&cuCtxPopCurrent) pop_context;
  decltype(&cuDevicePrimaryCtxRetain) retain_primary;
  decltype(&cuDevicePrimaryCtxRelease) release_primary;
  decltype(&cuStreamGetCtx) stream_context;
  decltype(&cuStreamGetId) stream_id;
  decltype(&cuStreamIsCapturing) capture_status;
  decltype(&cuPointerGetAttributes) pointer_attributes;
  decltype(&cuFuncSetAttribute) set_kernel_attribute;
  decltype(&cuLaunchKernelEx) launch;
  // Null on a driver that is too old for green contexts.
  decltype(&cuStreamGetGreenCtx) stream_green_context = nullptr;
  decltype(&cuCtxFromGreenCtx) context_from_green = nullptr;

 private:
  // The runtime picks each function's signature by its own version, and a shared one need not be
  // the one that this was built with. So it is asked only for the driver's own look-up.
  GPUPRIM_RARE explicit driver(const char* call) {
    void* address = nullptr;
#if CUDART_VERSION >= 13000
    throw_on_error(
        cudaGetDriverEntryPointByVersion("cuGetProcAddress", &address, 12000, cudaEnableDefault),
        call);
#else
    throw_on_error(cudaGetDriverEntryPoint("cuGetProcAddress", &address, cudaEnableDefault), call);
#endif
    if (address == nullptr) throw_on_error(cudaErrorInsufficientDriver, call);
    look_up_ = reinterpret_cast<decltype(look_up_)>(address);

    const bool has_all =
        find(context_id, "cuCtxGetId") && find(current_context, "cuCtxGetCurrent") &&
        find(context_device, "cuCtxGetDevice") && find(push_context, "cuCtxPushCurrent") &&
        find(pop_context, "cuCtxPopCurrent") && find(retain_primary, "cuDevicePrimaryCtxRetain") &&
        find(release_primary, "cuDevicePrimaryCtxRelease") &&
        find(stream_context, "cuStreamGetCtx") && find(stream_id, "cuStreamGetId") &&
        find(capture_status, "cuStreamIsCapturing") &&
        find(pointer_attributes, "cuPointerGetAttributes") &&
        find(set_kernel_attribute, "cuFuncSetAttribute") && find(launch, "cuLaunchKernelEx");
    if (!has_all) throw_on_error(cudaErrorInsufficientDriver, call);
    find(stream_green_context, "cuStreamGetGreenCtx", 12040);
    find(context_from_green, "cuCtxFromGreenCtx", 12040);
  }

  template <class Function>
  bool find(Function& function, const char* symbol, int version = 12000) const {
    void* address = nullptr;
    look_up_(symbol, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
    function = reinterpret_cast<Function>(address);
    return address != nullptr;
  }

  decltype(&cuGetProcAddress) look_up_;
};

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

inline int current_device(const char* call) {
  int device = 0;
  throw_on_error(cudaGetDevice(&device), call);
  return device;
}

// Unlike the context's address, its id changes across cudaDeviceReset.
inline unsigned long long current_context_id(const char* call) {
  const driver& cuda = driver::get(call);
  unsigned long long id = 0;
  if (cuda.context_id(nullptr, &id) != CUDA_SUCCESS) {
    const outside_capture relaxed;
    throw_on_error(cudaSetDevice(current_device(call)), call);  // gives this thread its context
    throw_on_driver_error(cuda.context_id(nullptr, &id), call);
  }
  return id;
}

inline CUcontext current_context(const char* call) {
  CUcontext context = nullptr;
  throw_on_driver_error(driver::get(call).current_context(&context), call);
  return context;
}

// Makes a context current on this thread for a while. cudaSetDevice would pick the primary one.
class inside_context {
 public:
  inside_context(CUcontext context, const char* call) : cuda_(driver::get(call)) {
    throw_on_driver_error(cuda_.push_context(context), call);
  }
  inside_context(const inside_context&) = delete;
  inside_context& operator=(const inside_context&) = delete;
  ~inside_context() {
    CUcontext left = nullptr;
    cuda_.pop_context(&left);
  }

 private:
  const driver& cuda_;
};

// Null unless the stream belongs to a green context.
inline CUgreenCtx green_context_of(cudaStream_t stream, const char* call) {
  const driver& cuda = driver::get(call);
  CUgreenCtx green = nullptr;
  if (cuda.stream_green_context != nullptr) {
    throw_on_driver_error(cuda.stream_green_context(stream, &green), call);
  }
  return green;
}

// The context that owns the memory and kernels of the current one. A green context only borrows
// those of its device's primary context, and keeps that alive.
inline CUcontext owning_context(const char* call) {
  // To ask the default stream would break a capture on any blocking stream.
  const stream own(cudaStreamNonBlocking);
  if (green_context_of(own, call) == nullptr) return current_context(call);
  const driver& cuda = driver::get(call);
  const int device = current_device(call);
  CUcontext primary = nullptr;
  throw_on_driver_error(cuda.retain_primary(&primary, device), call);
  throw_on_driver_error(cuda.release_primary(device), call);
  return primary;
}

inline CUcontext context_of(cudaStream_t stream, const char* call) {
  const driver& cuda = driver::get(call);
  CUcontext context = nullptr;
  CUresult status = cuda.stream_context(stream, &context);
  if (status == CUDA_ERROR_NOT_SUPPORTED) {  // as some drivers say of a green context's stream
    if (CUgreenCtx green = green_context_of(stream, call)) {
      status = cuda.context_from_green(&context, green);
    }
  }
  throw_on_driver_error(status, call);
  return context;
}

// CUDA 13 may launch on a stream of another device, where this device's memory would fault.
GPUPRIM_RARE inline void require_stream_on(int device, cudaStream_t stream, const char* call) {
  CUcontext context = context_of(stream, call);
  if (context == current_context(call)) return;
  const inside_context of_stream(context, call);
  int owner = device;
  driver::get(call).context_device(&owner);
  if (owner != device) {
    detail::fail(cudaErrorInvalidDevice, call,
                 "the stream belongs to device %d but device %d is current; call cudaSetDevice(%d) "
                 "first",
                 owner, device, owner);
  }
}

GPUPRIM_END_PER_BUILD
