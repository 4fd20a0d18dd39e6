// gpu::workspace: scratch that the caller owns.
#pragma once

#include <gpuprim/core/scratch.cuh>
#include <gpuprim/runtime/buffer.cuh>

namespace gpuprim {

// A call that is given a workspace allocates nothing. Calls and kernels may share one as long as
// they run one after another, as they do on one stream.
class workspace {
 public:
  // Enough for any call of the library whose operator's state is at most 4 KiB.
  static constexpr std::size_t default_bytes = detail::most_scratch_bytes;

  // Allocates the memory. It is ready for any stream on return.
  workspace() : workspace(default_bytes) {}
  explicit workspace(std::size_t bytes, stream_ref stream = {})
      : owned_(detail::round_up(detail::max_of(bytes, 1), granule)) {
    adopt(owned_.data(), owned_.size(), stream);
    throw_on_error(cudaStreamSynchronize(stream.get()), name);
  }

  // Uses the caller's device memory, which must outlive it. It is ready after the work that this
  // queues on `stream`.
  workspace(void* memory, std::size_t bytes, stream_ref stream = {}) {
    const auto address = reinterpret_cast<std::uintptr_t>(memory);
    if (address == 0 || address % workspace_ref::alignment != 0 || bytes < granule) {
      detail::fail(
          cudaErrorInvalidValue, name,
          "%zu bytes at %p cannot serve; pass at least %zu bytes of device memory, aligned "
          "to %zu",
          bytes, memory, granule, workspace_ref::alignment);
    }
    adopt(memory, bytes / granule * granule, stream);
  }

  workspace(workspace&& other) noexcept
      : owned_(std::move(other.owned_)), view_(std::exchange(other.view_, {})) {}
  workspace& operator=(workspace&& other) noexcept {
    owned_ = std::move(other.owned_);
    view_ = std::exchange(other.view_, {});
    return *this;
  }
  ~workspace() = default;

  std::size_t bytes() const noexcept { return view_.bytes; }
  workspace_ref ref() const noexcept { return view_; }
  operator workspace_ref() const noexcept { return view_; }

 private:
  static constexpr const char* name = "gpu::workspace";
  static constexpr std::size_t granule = workspace_ref::bytes_for(1, 0);

  void adopt(void* memory, std::size_t bytes, stream_ref stream) {
    view_ = {static_cast<unsigned char*>(memory), bytes, nullptr};
    throw_on_error(cudaMemsetAsync(memory, 0, view_.counter_bytes(), stream.get()), name);
  }

  device_buffer<unsigned char> owned_;
  workspace_ref view_;
};

}  // namespace gpuprim
