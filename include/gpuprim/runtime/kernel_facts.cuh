// What the library remembers about each of its kernels.
#pragma once

#include <gpuprim/platform/kernel_handle.cuh>
#include <gpuprim/runtime/context.cuh>

namespace gpu {
inline namespace GPUPRIM_PER_BUILD {
namespace runtime {

struct kernel_facts {
  const context* owner;
  const kernel_facts* next;
  cudaFunction_t handle = nullptr;
  // A kernel built only for older GPUs has no wait in it, even when it runs on a newer one.
  bool can_overlap = false;
  int resident_threads = 0;  // on each multiprocessor

  GPUPRIM_RARE void measure(const void* kernel, const char* call) {
    cudaFuncAttributes attributes{};
    int blocks = 0;
    throw_on_error(cudaFuncGetAttributes(&attributes, kernel), call);
    throw_on_error(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel,
                                                                 attributes.maxThreadsPerBlock, 0),
                   call);
    can_overlap = attributes.ptxVersion >= 90;
    resident_threads = blocks * attributes.maxThreadsPerBlock;
  }
};

// One entry for each context, kept for good like the context itself.
template <auto Kernel>
const kernel_facts& facts_of(const context& where, const char* call) {
  static std::atomic<const kernel_facts*> newest{nullptr};
  for (const kernel_facts* known = newest.load(std::memory_order_acquire); known != nullptr;
       known = known->next) {
    if (known->owner == &where) return *known;
  }
  const outside_capture relaxed;
  kernel_facts facts{&where, nullptr};
  facts.measure(reinterpret_cast<const void*>(Kernel), call);
  throw_on_error(detail::find_handle(&facts.handle, Kernel), call);
  auto* added = new kernel_facts(facts);
  while (!newest.compare_exchange_weak(added->next, added)) continue;
  return *added;
}

}  // namespace runtime
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpu
