// What the library keeps for each CUDA context. A green context has no record of its own: it would
// outlive the green context, as the memory belongs to the primary one.
#pragma once

#include <gpuprim/runtime/kernel_facts.cuh>
#include <gpuprim/runtime/mailbox.cuh>
#include <gpuprim/tuning/sm90.cuh>

GPUPRIM_BEGIN_PER_BUILD(runtime)

// Nothing announces a context's end, which frees all its memory and streams. So a record calls no
// CUDA function when it is deleted, and that happens when a later one is made.
class context {
 public:
  static context& current(const char* call) {
    const unsigned long long id = current_context_id(call);
    thread_local unsigned long long last_id = 0;
    thread_local context* last = nullptr;
    if (last == nullptr || last_id != id) {
      last = &find_or_create(id, call);
      last_id = id;
    }
    return *last;
  }

  template <auto Kernel>
  kernel_facts facts_of(std::size_t shared_bytes, const char* call) {
    thread_local unsigned long long last_id = 0;
    thread_local kernel_facts last{};
    if (last.handle == nullptr || last_id != id_) {
      last = kernels_.find(reinterpret_cast<const void*>(Kernel), detail::find_handle<Kernel>,
                           shared_bytes, call);
      last_id = id_;
    }
    return last;
  }

  const int device;
  const bool has_other_devices = device_count() > 1;
  const int multiprocessors;
  // Without concurrent access, touching managed memory is fatal until the kernel has ended.
  const bool may_return_early;
  detail::tuning tuning;  // only tests and benchmarks change it
  scratch_pool scratch;
  pinned_pool pinned;

 private:
  context(CUcontext handle, context* next, const char* call)
      : device(current_device(call)),
        multiprocessors(attribute(cudaDevAttrMultiProcessorCount, call)),
        may_return_early(attribute(cudaDevAttrConcurrentManagedAccess, call) != 0),
        scratch(handle, call),
        pinned(handle),
        kernels_(handle, attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, call)),
        handle_(handle),
        id_(current_context_id(call)),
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
    // Never destroyed, since calls may come during static destruction.
    static auto& mutex = *new std::mutex;
    static context* newest = nullptr;
    const std::lock_guard<std::mutex> lock(mutex);
    if (context* known = find(newest, id)) return *known;

    const outside_capture relaxed;
    CUcontext handle = owning_context(call);
    const inside_context owner(handle, call);
    context* found = find(newest, current_context_id(call));
    if (found == nullptr) {
      delete_dead(&newest, handle, call);
      found = newest = new context(handle, newest, call);
    }
    found->green_ids_[id % recent_greens] = id;
    return *found;
  }

  static context* find(context* known, unsigned long long id) {
    while (known != nullptr && known->id_ != id && known->green_ids_[id % recent_greens] != id) {
      known = known->next_;
    }
    return known;
  }

  // A context is dead if its memory has gone, or a new one has its address.
  static void delete_dead(context** link, CUcontext newcomer, const char* call) {
    while (*link != nullptr) {
      if ((*link)->handle_ == newcomer || (*link)->scratch.has_lost_memory(call)) {
        delete std::exchange(*link, (*link)->next_);
      } else {
        link = &(*link)->next_;
      }
    }
  }

  kernel_table kernels_;
  CUcontext handle_;
  unsigned long long id_;
  // The latest green contexts to use this one, each at its id modulo their number.
  static constexpr std::size_t recent_greens = 16;
  unsigned long long green_ids_[recent_greens] = {};
  context* next_;
};

GPUPRIM_END_PER_BUILD
