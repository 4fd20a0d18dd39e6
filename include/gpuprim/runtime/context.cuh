// What the library keeps for each CUDA context.
#pragma once

#include <gpuprim/runtime/mailbox.cuh>

namespace gpu {
inline namespace GPUPRIM_PER_BUILD {
namespace runtime {

// Never destroyed: calls may come during static destruction, and after cudaDeviceReset its memory
// is gone already.
class context {
 public:
  static context& current(const char* call) {
    const unsigned long long id = current_context_id(call);
    thread_local context* last = nullptr;
    if (last == nullptr || last->id_ != id) last = &find_or_create(id, call);
    return *last;
  }

  const int device;
  const bool has_other_devices = device_count() > 1;
  const int multiprocessors;
  // Without concurrent access, touching managed memory is fatal until the kernel has ended.
  const bool may_return_early;
  scratch_pool scratch;
  pinned_pool pinned;

 private:
  context(unsigned long long id, context* next, const char* call)
      : device(current_device(call)),
        multiprocessors(attribute(cudaDevAttrMultiProcessorCount, call)),
        may_return_early(attribute(cudaDevAttrConcurrentManagedAccess, call) != 0),
        id_(id),
        next_(next) {}

  static int device_count() {
    int count = 0;
    throw_on_error(cudaGetDeviceCount(&count), "gpuprim");
    return count;
  }

  int attribute(cudaDeviceAttr which, const char* call) const {
    int value = 0;
    throw_on_error(cudaDeviceGetAttribute(&value, which, device), call);
    return value;
  }

  GPUPRIM_RARE static context& find_or_create(unsigned long long id, const char* call) {
    static auto& mutex = *new std::mutex;
    static context* newest = nullptr;
    const std::lock_guard<std::mutex> lock(mutex);
    for (context* known = newest; known != nullptr; known = known->next_) {
      if (known->id_ == id) return *known;
    }
    const outside_capture relaxed;
    return *(newest = new context(id, newest, call));
  }

  unsigned long long id_;
  context* next_;
};

}  // namespace runtime
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpu
