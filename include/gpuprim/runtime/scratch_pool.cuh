// Scratch for calls that bring no workspace.
//
// A slot may serve the stream that used it last at once, because a stream runs its kernels in
// order. Any other stream needs proof that the slot is idle: nothing announces a stream's end, and
// its work outlives it. So each job counts a receipt in device memory when it is done, which costs
// it nothing, and the pool copies the counts to the host in the background when it runs short.
#pragma once

#include <gpuprim/core/scratch.cuh>
#include <gpuprim/runtime/buffer.cuh>
#include <gpuprim/runtime/memory_facts.cuh>

#include <atomic>
#include <mutex>

GPUPRIM_BEGIN_PER_BUILD(runtime)

// Holds a slot or a mailbox until the end of a call.
class claim {
 public:
  claim() = default;
  explicit claim(std::atomic<bool>* taken) : taken_(taken) {}
  claim(const claim&) = delete;
  claim& operator=(const claim&) = delete;
  ~claim() {
    if (taken_ != nullptr) release(taken_);
  }

  static void release(void* taken) {
    static_cast<std::atomic<bool>*>(taken)->store(false, std::memory_order_release);
  }

 private:
  std::atomic<bool>* taken_ = nullptr;
};

struct scratch_lease {
  workspace_ref scratch;
  claim held;
};

class scratch_pool {
 public:
  // `owner` is current.
  scratch_pool(CUcontext owner, const char* call) : owner_(owner) {
    throw_on_error(cudaStreamCreateWithFlags(&background_, cudaStreamNonBlocking), call);
  }
  scratch_pool(const scratch_pool&) = delete;
  scratch_pool& operator=(const scratch_pool&) = delete;
  // Only the host's records outlast the context. A graph may too, and will still release its slot.
  ~scratch_pool() {
    while (slabs_ != nullptr) {
      const slab* group = std::exchange(slabs_, slabs_->next);
      bool is_free = true;
      for (const slot& own : *group) is_free = is_free && own.is_free();
      if (is_free) delete[] group->slots;
      delete group;
    }
  }

  // Whether the pool had memory, and that has gone with its context.
  bool has_lost_memory(const char* call) {
    const std::lock_guard<std::mutex> lock(mutex_);
    return slabs_ != nullptr && allocation_id(slabs_->slots[0].scratch.memory, call) != newest_id_;
  }

  // A call that needs no scratch makes the first slots all the same, so that any call is a warm-up.
  void warm_up(const char* call) {
    if (warm_.load(std::memory_order_relaxed)) return;
    const outside_capture relaxed;
    const std::lock_guard<std::mutex> lock(mutex_);
    if (slabs_ == nullptr) grow(detail::smallest_scratch_bytes, 0, call);
    warm_.store(true, std::memory_order_relaxed);
  }

  // Scratch for one call on `stream`, whose kernels will post so many receipts.
  scratch_lease lease(cudaStream_t stream, std::size_t bytes, std::int64_t receipts,
                      const char* call) {
    unsigned long long id = 0;  // unlike a stream's handle, its id is never reused
    throw_on_driver_error(driver::get(call).stream_id(stream, &id), call);
    const std::lock_guard<std::mutex> lock(mutex_);
    slot*& chosen = recent_[id % recent_streams];
    if (chosen == nullptr || !chosen->serves(id, bytes)) {
      chosen = &slot_for(stream, id, bytes, call);
    }
    chosen->due += static_cast<std::uint32_t>(receipts);
    chosen->taken.store(true, std::memory_order_relaxed);
    return {chosen->scratch, claim(&chosen->taken)};
  }

  // Scratch for one captured call, which its graph keeps. A memory node would do that too, but
  // would stop the user from cloning the graph or instantiating it twice.
  GPUPRIM_RARE workspace_ref give_to_graph(cudaStream_t stream, std::size_t bytes,
                                           const char* call) {
    const outside_capture relaxed;
    const std::lock_guard<std::mutex> lock(mutex_);
    slot& chosen = idle_slot(bytes, call);
    throw_on_error(cudaEventSynchronize(chosen.zeroed), call);

    cudaStreamCaptureStatus status{};
    cudaGraph_t graph = nullptr;
    cudaUserObject_t holder = nullptr;
    throw_on_error(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph), call);
    if (graph == nullptr) throw_on_error(cudaErrorStreamCaptureInvalidated, call);
    throw_on_error(cudaUserObjectCreate(&holder, static_cast<void*>(&chosen.taken), claim::release,
                                        1, cudaUserObjectNoDestructorSync),
                   call);
    chosen.taken.store(true, std::memory_order_relaxed);
    chosen.stream = no_stream;
    throw_on_error(cudaGraphRetainUserObject(graph, holder, 1, cudaGraphUserObjectMove), call);
    return {chosen.scratch.memory, chosen.scratch.bytes, nullptr};
  }

 private:
  static constexpr std::size_t smallest_slab = std::size_t{1} << 20U;
  static constexpr std::size_t largest_slab = std::size_t{8} << 20U;
  static constexpr std::size_t recent_streams = 256;
  static constexpr unsigned long long no_stream = ~0ULL;

  struct slot {
    workspace_ref scratch;
    const volatile std::uint32_t* received = nullptr;  // the host's latest copy of the receipts
    std::uint32_t due = 0;
    unsigned long long stream = no_stream;
    cudaEvent_t zeroed = nullptr;
    std::atomic<bool> taken{false};

    bool is_free() const { return !taken.load(std::memory_order_acquire); }
    bool serves(unsigned long long id, std::size_t bytes) const {
      return stream == id && scratch.bytes >= bytes && is_free();
    }
  };

  // Slots of one size. Slabs last as long as the context.
  struct slab {
    slot* slots;
    std::size_t count;
    std::uint32_t* received;
    const slab* next;

    std::size_t slot_bytes() const { return slots[0].scratch.bytes; }
    slot* begin() const { return slots; }
    slot* end() const { return slots + count; }
  };

  GPUPRIM_RARE slot& slot_for(cudaStream_t stream, unsigned long long id, std::size_t bytes,
                              const char* call) {
    for (const slab* group = slabs_; group != nullptr; group = group->next) {
      for (slot& own : *group) {
        if (own.serves(id, bytes)) return own;
      }
    }
    const outside_capture relaxed;
    slot& chosen = idle_slot(bytes, call);
    if (chosen.stream == no_stream) {
      throw_on_error(cudaStreamWaitEvent(stream, chosen.zeroed), call);
    }
    chosen.stream = id;
    return chosen;
  }

  GPUPRIM_RARE slot& idle_slot(std::size_t bytes, const char* call) {
    const std::size_t slot_bytes =
        detail::power_of_two_above(detail::max_of(bytes, detail::smallest_scratch_bytes));
    slot* chosen = nullptr;
    std::size_t idle = 0;
    std::size_t total = 0;
    for (const slab* group = slabs_; group != nullptr; group = group->next) {
      if (group->slot_bytes() != slot_bytes) continue;
      total += group->count;
      for (slot& candidate : *group) {
        if (!candidate.is_free() || *candidate.received != candidate.due) continue;
        ++idle;
        if (chosen == nullptr || candidate.stream == no_stream) chosen = &candidate;
      }
    }
    if (idle <= total / 4) request_receipts(slot_bytes, call);
    return chosen != nullptr ? *chosen : grow(slot_bytes, total * slot_bytes, call);
  }

  void request_receipts(std::size_t slot_bytes, const char* call) {
    const inside_context owner(owner_, call);
    for (const slab* group = slabs_; group != nullptr; group = group->next) {
      if (group->slot_bytes() != slot_bytes) continue;
      throw_on_error(cudaMemcpyAsync(group->received, group->slots[0].scratch.receipts,
                                     group->count * sizeof(std::uint32_t), cudaMemcpyDeviceToHost,
                                     background_),
                     call);
    }
  }

  // Nothing here waits for the GPU, which may be busy for a long time.
  GPUPRIM_RARE slot& grow(std::size_t slot_bytes, std::size_t bytes_so_far, const char* call) {
    const inside_context owner(owner_, call);
    const std::size_t count =
        detail::divide_up(detail::clamped(bytes_so_far, smallest_slab, largest_slab), slot_bytes);
    const std::size_t receipt_bytes = count * sizeof(std::uint32_t);
    detail::device_memory::handle memory;
    detail::device_memory::handle receipts;
    detail::pinned_memory::handle received;
    detail::owned_event zeroed = detail::make_event(cudaEventDisableTiming, call);
    throw_on_error(cudaMalloc(memory.receive(), count * slot_bytes), call);
    throw_on_error(cudaMalloc(receipts.receive(), receipt_bytes), call);
    throw_on_error(detail::pinned_memory::allocate(received.receive(), receipt_bytes), call);
    throw_on_error(cudaMemsetAsync(memory.get(), 0, count * slot_bytes, background_), call);
    throw_on_error(cudaMemsetAsync(receipts.get(), 0, receipt_bytes, background_), call);
    throw_on_error(cudaEventRecord(zeroed.get(), background_), call);
    newest_id_ = allocation_id(memory.get(), call);

    slabs_ =
        new slab{new slot[count], count, static_cast<std::uint32_t*>(received.release()), slabs_};
    auto* first_byte = static_cast<unsigned char*>(memory.release());
    auto* first_receipt = static_cast<std::uint32_t*>(receipts.release());
    cudaEvent_t event = zeroed.release();
    for (std::size_t k = 0; k < count; ++k) {
      slot& fresh = slabs_->slots[k];
      slabs_->received[k] = 0;
      fresh.scratch = {first_byte + k * slot_bytes, slot_bytes, first_receipt + k};
      fresh.received = slabs_->received + k;
      fresh.zeroed = event;
    }
    return slabs_->slots[0];
  }

  CUcontext owner_;
  cudaStream_t background_ = nullptr;
  std::atomic<bool> warm_{false};
  std::mutex mutex_;
  const slab* slabs_ = nullptr;
  unsigned long long newest_id_ = 0;  // of the first slab's allocation
  slot* recent_[recent_streams] = {};
};

GPUPRIM_END_PER_BUILD
