// How a waiting call gets its result: the kernel writes it to pinned memory, which the host polls.
// That is quicker than a copy, and quicker than waiting for the kernel to end.
#pragma once

#include <gpuprim/core/output.cuh>
#include <gpuprim/platform/intrinsics.cuh>
#include <gpuprim/runtime/scratch_pool.cuh>

#include <chrono>

namespace gpuprim {
namespace detail {

// Each 64-bit word of a mailbox carries 32 bits of the result and this mark. A word arrives whole,
// so the words need no order among them.
inline constexpr std::uint64_t delivered = std::uint64_t{1} << 32U;

// One result, for memory or else for a mailbox; reduce and reduce_into thus share their kernel.
template <class Result>
struct value_output {
  static constexpr bool coherent_loads = true;
  static constexpr std::int64_t size = 1;

  Result* data;
  std::uint64_t* mailbox;

  GPUPRIM_DEVICE void put(std::int64_t, const Result& result) const {
    if (mailbox == nullptr) {
      *data = result;
      return;
    }
    const words_of<Result> words(result);
    release_to_host(mailbox, delivered | words.word[0]);
    for (int k = 1; k < word_count<Result>; ++k) {
      store_for_host(mailbox + k, delivered | words.word[k]);
    }
  }
};

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace runtime {

struct pinned_lease {
  std::uint64_t* words;
  claim held;
};

// Pieces of pinned memory, one for each call that is waiting.
class pinned_pool {
 public:
  explicit pinned_pool(CUcontext owner) : owner_(owner) {}
  pinned_pool(const pinned_pool&) = delete;
  pinned_pool& operator=(const pinned_pool&) = delete;
  // The pinned memory has gone with the context.
  ~pinned_pool() {
    while (pieces_ != nullptr) delete std::exchange(pieces_, pieces_->next);
  }

  pinned_lease lease(std::size_t bytes, const char* call) {
    const std::size_t words = detail::divide_up(bytes, sizeof(std::uint64_t));
    const std::lock_guard<std::mutex> lock(mutex_);
    piece* chosen = pieces_;
    while (chosen != nullptr &&
           (chosen->size < words || chosen->taken.load(std::memory_order_acquire))) {
      chosen = chosen->next;
    }
    if (chosen == nullptr) chosen = grow(words, call);
    chosen->taken.store(true, std::memory_order_relaxed);
    return {chosen->words, claim(&chosen->taken)};
  }

 private:
  static constexpr std::size_t page_words = 512;

  struct piece {
    std::uint64_t* words;
    std::size_t size;
    piece* next;
    std::atomic<bool> taken{false};
  };

  GPUPRIM_RARE piece* grow(std::size_t words, const char* call) {
    const outside_capture relaxed;
    const inside_context owner(owner_, call);
    const std::size_t size = detail::power_of_two_above(detail::max_of(words, page_words));
    void* memory = nullptr;
    throw_on_error(detail::pinned_memory::allocate(&memory, size * sizeof(std::uint64_t)), call);
    return pieces_ = new piece{static_cast<std::uint64_t*>(memory), size, pieces_};
  }

  CUcontext owner_;
  std::mutex mutex_;
  piece* pieces_ = nullptr;
};

// Waits until the kernel on `stream` has filled the mailbox. The polling is brief: a kernel that
// faults never writes, and some drivers hold a launch back until someone waits for it.
inline void await_delivery(const volatile std::uint64_t* mailbox, int words, bool may_poll,
                           cudaStream_t stream, const char* call) {
  unsigned flags = 0;
  throw_on_error(cudaGetDeviceFlags(&flags), call);
  const unsigned schedule = flags & cudaDeviceScheduleMask;
  if (may_poll && schedule != cudaDeviceScheduleBlockingSync &&
      schedule != cudaDeviceScheduleYield) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
    int arrived = 0;
    do {
      while (arrived < words && mailbox[arrived] != 0) ++arrived;
      if (arrived == words) return std::atomic_thread_fence(std::memory_order_acquire);
    } while (std::chrono::steady_clock::now() < deadline);
  }
  const outside_capture relaxed;
  throw_on_error(cudaStreamSynchronize(stream), call);
}

}  // namespace runtime
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim
