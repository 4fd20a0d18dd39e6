// What the library remembers about each of its kernels.
#pragma once

#include <gpuprim/platform/kernel_handle.cuh>
#include <gpuprim/runtime/driver.cuh>

#include <mutex>

GPUPRIM_BEGIN_PER_BUILD(runtime)

// Asks for as much as a block can have.
inline constexpr std::size_t all_shared_memory = SIZE_MAX;

struct kernel_facts {
  cudaFunction_t handle;
  // A kernel built only for older GPUs has neither the wait for the previous kernel nor the
  // barrier of a cluster in it, even when it runs on a newer one.
  bool is_for_sm90;
  int resident_threads;  // on each multiprocessor
  int largest_block;
  int shared_bytes;  // dynamic, at most
};

// The kernels that one context has loaded.
class kernel_table {
 public:
  using handle_finder = cudaError_t (*)(cudaFunction_t*);

  kernel_table(CUcontext owner, int most_shared_bytes)
      : owner_(owner), most_shared_bytes_(most_shared_bytes) {}
  kernel_table(const kernel_table&) = delete;
  kernel_table& operator=(const kernel_table&) = delete;
  ~kernel_table() {
    while (newest_ != nullptr) delete std::exchange(newest_, newest_->next);
  }

  GPUPRIM_RARE kernel_facts find(const void* kernel, handle_finder find_handle,
                                 std::size_t shared_bytes, const char* call) {
    if (const entry* known = look_up(kernel)) return known->facts;
    // Loading may wait for the device, which must not hold up other threads' kernels.
    const kernel_facts facts = load(kernel, find_handle, shared_bytes, call);
    const std::lock_guard<std::mutex> lock(mutex_);
    newest_ = new entry{kernel, facts, newest_};
    return facts;
  }

 private:
  struct entry {
    const void* kernel;
    kernel_facts facts;
    const entry* next;
  };

  const entry* look_up(const void* kernel) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const entry* known = newest_;
    while (known != nullptr && known->kernel != kernel) known = known->next;
    return known;
  }

  kernel_facts load(const void* kernel, handle_finder find_handle, std::size_t shared_bytes,
                    const char* call) const {
    const outside_capture relaxed;
    const inside_context owner(owner_, call);
    cudaFuncAttributes attributes{};
    int blocks = 0;
    cudaFunction_t handle = nullptr;
    throw_on_error(cudaFuncGetAttributes(&attributes, kernel), call);
    throw_on_error(find_handle(&handle), call);
    const int room = most_shared_bytes_ - static_cast<int>(attributes.sharedSizeBytes);
    if (shared_bytes == all_shared_memory) shared_bytes = static_cast<std::size_t>(room);
    const auto bytes = static_cast<int>(shared_bytes);
    if (bytes > attributes.maxDynamicSharedSizeBytes) {
      // Through the driver, since cudaFuncSetAttribute clears the program's last error.
      throw_on_driver_error(driver::get(call).set_kernel_attribute(
                                handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes),
                            call);
    }
    throw_on_error(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                       &blocks, kernel, attributes.maxThreadsPerBlock, shared_bytes),
                   call);
    const int largest_block = attributes.maxThreadsPerBlock;
    return {handle, attributes.ptxVersion >= 90, blocks * largest_block, largest_block, bytes};
  }

  CUcontext owner_;
  int most_shared_bytes_;  // for a block
  std::mutex mutex_;
  const entry* newest_ = nullptr;
};

GPUPRIM_END_PER_BUILD
