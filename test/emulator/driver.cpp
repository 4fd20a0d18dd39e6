// A stand-in for the driver's entry points. Where drivers differ, it plays the least helpful.
#include "driver.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <string_view>

namespace emulator {
namespace {

CUctx_st primary{1, false, {}};
std::atomic<unsigned long long> next_context_id{2};
thread_local std::array<CUcontext, 8> contexts{&primary};
thread_local std::size_t top = 0;
thread_local bool overlapped = false;

bool is_implicit(cudaStream_t stream) {
  return stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}
CUcontext context_of(cudaStream_t stream) {
  return is_implicit(stream) ? contexts[top] : stream->context;
}
CUcontext owner_of(CUcontext context) { return context->is_green ? &primary : context; }

int context_id(void*, unsigned long long* id) { return answer(id, contexts[top]->id); }
int get_current(CUcontext* context) { return answer(context, contexts[top]); }
int push_context(CUcontext context) { return answer(&contexts.at(++top), context); }
int pop_context(CUcontext* context) { return answer(context, contexts.at(top--)); }
int context_device(int* device) { return answer(device, 0); }
int retain_primary(CUcontext* context, int) { return answer(context, &primary); }
int release_primary(int) { return CUDA_SUCCESS; }

// A green context is its own handle.
int context_from_green(CUcontext* context, CUcontext green) { return answer(context, green); }
int stream_green_context(cudaStream_t stream, CUcontext* green) {
  return answer(green, context_of(stream)->is_green ? context_of(stream) : nullptr);
}
int stream_context(cudaStream_t stream, CUcontext* context) {
  if (context_of(stream)->is_green) return CUDA_ERROR_NOT_SUPPORTED;
  return answer(context, context_of(stream));
}

int stream_id(cudaStream_t stream, unsigned long long* id) {
  return answer(id, is_implicit(stream) ? reinterpret_cast<std::uintptr_t>(stream) : stream->id);
}
int capture_status(cudaStream_t, CUstreamCaptureStatus* status) {
  return answer(status, CU_STREAM_CAPTURE_STATUS_NONE);
}

// The library asks for the buffer's id, or for the device pointer, the memory type and perhaps the
// allocation's start and size.
int pointer_attributes(unsigned count, CUpointer_attribute*, void** answers, void* pointer) {
  if (count == 1) return answer(static_cast<void**>(answers[0]), pointer);
  cudaPointerAttributes found{};
  cudaPointerGetAttributes(&found, pointer);
  *static_cast<void**>(answers[0]) = found.devicePointer;
  if (count == 4 && found.devicePointer != nullptr) {
    const std::span<const char> whole = allocation_around(pointer);
    *static_cast<const void**>(answers[2]) = whole.data();
    *static_cast<std::size_t*>(answers[3]) = whole.size();
  }
  return answer(static_cast<unsigned*>(answers[1]),
                found.type == cudaMemoryTypeManaged ? cudaMemoryTypeDevice : found.type);
}

std::mutex shared_limits_mutex;
std::map<const kernel_runner*, int> shared_limits;

// The library sets only the limit of dynamic shared memory.
int set_kernel_attribute(const kernel_runner* kernel, CUfunction_attribute, int bytes) {
  const std::lock_guard<std::mutex> lock(shared_limits_mutex);
  return answer(&shared_limits[kernel], bytes);
}

bool may_have_shared(const kernel_runner* kernel, unsigned bytes) {
  const std::lock_guard<std::mutex> lock(shared_limits_mutex);
  return std::cmp_less_equal(bytes, std::max(shared_limits[kernel], unasked_shared_bytes));
}

int launch_kernel(const CUlaunchConfig* config, const kernel_runner* kernel, void** arguments,
                  void**) {
  if (owner_of(context_of(config->hStream)) != owner_of(contexts[top])) {
    return CUDA_ERROR_INVALID_HANDLE;
  }
  if (!may_have_shared(kernel, config->sharedMemBytes)) return CUDA_ERROR_INVALID_VALUE;
  overlapped = false;
  unsigned cluster_blocks = 1;
  for (const CUlaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      cluster_blocks = attribute.value.clusterDim.x;
    } else {
      overlapped = true;
    }
  }
  return run_grid(
      config->gridDimX, config->blockDimX, [&] { (*kernel)(arguments); }, config->sharedMemBytes,
      cluster_blocks);
}

int look_up(const char* symbol, void** function, int, cuuint64_t, void*) {
  const std::map<std::string_view, void*> driver{
      {"cuGetProcAddress", reinterpret_cast<void*>(look_up)},
      {"cuCtxGetId", reinterpret_cast<void*>(context_id)},
      {"cuCtxGetCurrent", reinterpret_cast<void*>(get_current)},
      {"cuCtxPushCurrent", reinterpret_cast<void*>(push_context)},
      {"cuCtxPopCurrent", reinterpret_cast<void*>(pop_context)},
      {"cuCtxGetDevice", reinterpret_cast<void*>(context_device)},
      {"cuDevicePrimaryCtxRetain", reinterpret_cast<void*>(retain_primary)},
      {"cuDevicePrimaryCtxRelease", reinterpret_cast<void*>(release_primary)},
      {"cuCtxFromGreenCtx", reinterpret_cast<void*>(context_from_green)},
      {"cuStreamGetGreenCtx", reinterpret_cast<void*>(stream_green_context)},
      {"cuStreamGetCtx", reinterpret_cast<void*>(stream_context)},
      {"cuStreamGetId", reinterpret_cast<void*>(stream_id)},
      {"cuStreamIsCapturing", reinterpret_cast<void*>(capture_status)},
      {"cuPointerGetAttributes", reinterpret_cast<void*>(pointer_attributes)},
      {"cuFuncSetAttribute", reinterpret_cast<void*>(set_kernel_attribute)},
      {"cuLaunchKernelEx", reinterpret_cast<void*>(launch_kernel)}};
  return answer(function, driver.at(symbol));
}

void in_context(context_kind kind, device_model device, const std::function<void()>& work) {
  // Each takes the address of the last one of its kind, as a real one often does.
  static std::map<context_kind, CUctx_st> places;
  CUcontext context = &(places[kind] = {next_context_id++, kind == context_kind::green, device});
  push_context(context);
  work();
  pop_context(&context);
}

}  // namespace

CUcontext current_context() { return contexts[top]; }
void bind_primary_context() { contexts[top] = &primary; }
bool last_launch_overlapped() { return overlapped; }

void in_new_context(context_kind kind, const std::function<void()>& work) {
  in_context(kind, {}, work);
}
void on_device_like(device_model device, const std::function<void()>& work) {
  in_context(context_kind::ordinary, device, work);
}

}  // namespace emulator

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#if CUDART_VERSION >= 13000
cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned,
                                             unsigned long long, cudaDriverEntryPointQueryResult*) {
#else
cudaError_t cudaGetDriverEntryPoint(const char* symbol, void** function, unsigned long long,
                                    cudaDriverEntryPointQueryResult*) {
#endif
  return static_cast<cudaError_t>(emulator::look_up(symbol, function, 0, 0, nullptr));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
