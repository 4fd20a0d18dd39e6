// Streams: a reference that every call takes, an owner, and a timer.
#pragma once

#include <gpuprim/core/error.cuh>
#include <gpuprim/core/utility.cuh>

namespace gpuprim {
namespace detail {

// Owns a CUDA handle. <memory> would do, at a cost in compile time to every user.
template <class Handle, cudaError_t (*Destroy)(Handle)>
class owned {
 public:
  owned() = default;
  owned(owned&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  owned& operator=(owned&& other) noexcept {
    const owned previous(std::move(*this));
    handle_ = std::exchange(other.handle_, nullptr);
    return *this;
  }
  ~owned() {
    if (handle_ != nullptr) Destroy(handle_);
  }

  Handle get() const noexcept { return handle_; }
  Handle release() noexcept { return std::exchange(handle_, nullptr); }
  Handle* receive() noexcept { return &handle_; }

 private:
  Handle handle_ = nullptr;
};

using owned_event = owned<cudaEvent_t, cudaEventDestroy>;

inline owned_event make_event(unsigned flags, const char* call) {
  owned_event event;
  throw_on_error(cudaEventCreateWithFlags(event.receive(), flags), call);
  return event;
}

template <class Stream>
using wrapped_stream_t = std::enable_if_t<
    !std::is_convertible_v<const Stream&, cudaStream_t> &&
    std::is_same_v<bare_t<decltype(std::declval<const Stream&>().get())>, cudaStream_t>>;

}  // namespace detail

// Stream 0 means another stream under --default-stream per-thread. It is resolved here, and the
// namespace keeps the two meanings apart when both are linked into one program.
inline namespace GPUPRIM_STREAM_MODE {

// A cudaStream_t, anything that converts to one, or a cuda::stream_ref.
class stream_ref {
 public:
  stream_ref(cudaStream_t handle = nullptr) noexcept
      : handle_(handle == nullptr ? GPUPRIM_DEFAULT_STREAM : handle) {}

  template <class Stream, std::enable_if_t<std::is_class_v<Stream> &&
                                               std::is_convertible_v<const Stream&, cudaStream_t>,
                                           int> = 0>
  stream_ref(const Stream& stream) : stream_ref(static_cast<cudaStream_t>(stream)) {}

  template <class Stream, class = detail::wrapped_stream_t<Stream>>
  stream_ref(const Stream& stream) : stream_ref(stream.get()) {}

  cudaStream_t get() const noexcept { return handle_; }

 private:
  cudaStream_t handle_;
};

}  // namespace GPUPRIM_STREAM_MODE

// Owns a stream. Unless it is cudaStreamNonBlocking, it keeps order with the legacy default stream.
class stream {
 public:
  stream() : stream(cudaStreamDefault) {}
  explicit stream(unsigned flags) {
    throw_on_error(cudaStreamCreateWithFlags(handle_.receive(), flags), "gpu::stream");
  }

  cudaStream_t get() const noexcept { return handle_.get(); }
  operator cudaStream_t() const noexcept { return get(); }

  void synchronize() const {
    throw_on_error(cudaStreamSynchronize(get()), "gpu::stream::synchronize");
  }

 private:
  detail::owned<cudaStream_t, cudaStreamDestroy> handle_;
};

// Times the work queued between start and stop, by the GPU's clock.
class timer {
 public:
  void start(stream_ref on = {}) {
    throw_on_error(cudaEventRecord(start_.get(), on.get()), "gpu::timer::start");
  }
  void stop(stream_ref on = {}) {
    throw_on_error(cudaEventRecord(stop_.get(), on.get()), "gpu::timer::stop");
  }

  // Waits until the stream has reached the stop.
  float milliseconds() const {
    float elapsed = 0;
    throw_on_error(cudaEventSynchronize(stop_.get()), "gpu::timer::milliseconds");
    throw_on_error(cudaEventElapsedTime(&elapsed, start_.get(), stop_.get()),
                   "gpu::timer::milliseconds (call start and stop first)");
    return elapsed;
  }

 private:
  detail::owned_event start_ = detail::make_event(cudaEventDefault, "gpu::timer");
  detail::owned_event stop_ = detail::make_event(cudaEventDefault, "gpu::timer");
};

}  // namespace gpuprim
