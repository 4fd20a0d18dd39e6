// gpu::stream_pool: streams, and the threads and pinned buffers through which they read ordinary
// memory.
#pragma once

#include <gpuprim/runtime/buffer.cuh>
#include <gpuprim/runtime/workers.cuh>

#include <memory>
#include <mutex>

namespace gpuprim {
namespace detail {

// A host thread fills one buffer while a kernel reads the other in place.
struct staging_lane {
  static constexpr std::size_t buffer_bytes = std::size_t{4} << 20U;

  pinned_buffer<unsigned char> memory{2 * buffer_bytes};
  owned_event read[2] = {make_event(cudaEventDisableTiming, "gpu::stream_pool"),
                         make_event(cudaEventDisableTiming, "gpu::stream_pool")};
  std::size_t turn = 0;
};

struct pool_resources {
  // One thread copies a few GB/s; this many outrun the bus, and take 128 MiB of pinned memory.
  static constexpr std::size_t most_lanes = 16;

  cudaStream_t after = nullptr;
  std::vector<gpuprim::stream> streams;
  owned_event start = make_event(cudaEventDisableTiming, "gpu::stream_pool");
  owned_event done = make_event(cudaEventDisableTiming, "gpu::stream_pool");
  std::vector<staging_lane> lanes;  // made when first needed
  worker_threads workers;
  device_buffer<unsigned char> on_device;  // the pieces' states, or a small input
  std::mutex mutex;
};

}  // namespace detail

// Streams in the current context for gpu::reduce and gpu::reduce_each. Each call on the pool starts
// after the work then queued on `after`. Calls from several threads take turns.
class stream_pool {
 public:
  stream_pool() : stream_pool(4) {}
  template <class Count, class = std::enable_if_t<std::is_integral_v<Count>>>
  explicit stream_pool(Count count, stream_ref after = {}) {
    if (count < 1) {
      detail::fail(cudaErrorInvalidValue, "gpu::stream_pool",
                   "count is %lld; ask for at least one stream", static_cast<long long>(count));
    }
    resources_->after = after.get();
    for (Count k = 0; k < count; ++k) resources_->streams.emplace_back(cudaStreamNonBlocking);
  }

  std::size_t size() const noexcept { return resources_->streams.size(); }

  // For the library's calls.
  detail::pool_resources& resources() noexcept { return *resources_; }

 private:
  std::unique_ptr<detail::pool_resources> resources_ = std::make_unique<detail::pool_resources>();
};

}  // namespace gpuprim
