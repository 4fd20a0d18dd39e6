// The driver's entry points, reached through the runtime so that users link nothing more. Only the
// driver can identify a context, and going to it directly makes a small call a tenth quicker.
#pragma once

#include <gpuprim/core/error.cuh>

#include <cuda.h>

namespace gpu {
inline namespace GPUPRIM_PER_BUILD {
namespace runtime {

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
  decltype(&cuStreamGetCtx) stream_context;
  decltype(&cuStreamGetId) stream_id;
  decltype(&cuStreamIsCapturing) capture_status;
  decltype(&cuPointerGetAttributes) pointer_attributes;
  decltype(&cuLaunchKernelEx) launch;

 private:
  GPUPRIM_RARE explicit driver(const char* call) {
    find(context_id, "cuCtxGetId", call);
    find(current_context, "cuCtxGetCurrent", call);
    find(context_device, "cuCtxGetDevice", call);
    find(push_context, "cuCtxPushCurrent", call);
    find(pop_context, "cuCtxPopCurrent", call);
    find(stream_context, "cuStreamGetCtx", call);
    find(stream_id, "cuStreamGetId", call);
    find(capture_status, "cuStreamIsCapturing", call);
    find(pointer_attributes, "cuPointerGetAttributes", call);
    find(launch, "cuLaunchKernelEx", call);
  }

  template <class Function>
  static void find(Function& function, const char* symbol, const char* call) {
    void* address = nullptr;
#if CUDART_VERSION >= 12050
    throw_on_error(cudaGetDriverEntryPointByVersion(symbol, &address, 12000, cudaEnableDefault),
                   call);
#else
    throw_on_error(cudaGetDriverEntryPoint(symbol, &address, cudaEnableDefault), call);
#endif
    if (address == nullptr) throw_on_error(cudaErrorInsufficientDriver, call);
    function = reinterpret_cast<Function>(address);
  }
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

// CUDA 13 may launch on a stream of another device, where this device's memory would fault.
GPUPRIM_RARE inline void require_stream_on(int device, cudaStream_t stream, const char* call) {
  const driver& cuda = driver::get(call);
  CUcontext context = nullptr;
  int owner = device;
  throw_on_driver_error(cuda.stream_context(stream, &context), call);
  CUcontext current = nullptr;
  throw_on_driver_error(cuda.current_context(&current), call);
  if (context == current) return;
  throw_on_driver_error(cuda.push_context(context), call);
  cuda.context_device(&owner);
  cuda.pop_context(&context);
  if (owner != device) {
    detail::fail(cudaErrorInvalidDevice, call,
                 "the stream belongs to device %d but device %d is current; call cudaSetDevice(%d) "
                 "first",
                 owner, device, owner);
  }
}

struct memory_facts {
  CUdeviceptr address = 0;  // for the current device; 0 if that cannot reach the memory
  unsigned type = 0;        // a CUmemorytype, or 0 if CUDA does not know the memory

  bool is_ordinary() const { return type == 0; }

  memory_facts(const void* pointer, const char* call) {
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                    CU_POINTER_ATTRIBUTE_MEMORY_TYPE};
    void* answers[] = {&address, &type};
    throw_on_driver_error(driver::get(call).pointer_attributes(
                              2, wanted, answers, reinterpret_cast<CUdeviceptr>(pointer)),
                          call);
  }
};

}  // namespace runtime
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpu
