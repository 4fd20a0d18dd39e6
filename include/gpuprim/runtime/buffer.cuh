// Owners of device and pinned memory.
#pragma once

#include <gpuprim/core/span.cuh>
#include <gpuprim/runtime/stream.cuh>

#include <vector>

namespace gpuprim {
namespace detail {

struct device_memory {
  static constexpr const char* name = "gpu::device_buffer";
  using handle = owned<void*, cudaFree>;
  static cudaError_t allocate(void** memory, std::size_t bytes) {
    return cudaMalloc(memory, bytes);
  }
};

struct pinned_memory {
  static constexpr const char* name = "gpu::pinned_buffer";
  using handle = owned<void*, cudaFreeHost>;
  static cudaError_t allocate(void** memory, std::size_t bytes) {
    return cudaHostAlloc(memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
  }
};

template <class T, class Memory>
class buffer {
  static_assert(copies_as_bytes<T>, "gpuprim: elements must be trivially copyable.");

 public:
  using value_type = T;

  buffer() = default;

  // `size` uninitialised elements.
  explicit buffer(std::size_t size) : size_(size) {
    if (size > SIZE_MAX / sizeof(T)) {
      fail(cudaErrorMemoryAllocation, Memory::name,
           "%zu elements exceed the address space; was the size negative?", size);
    }
    if (size > 0) {
      throw_on_error(Memory::allocate(memory_.receive(), size * sizeof(T)), Memory::name);
    }
  }

  // A copy of `source`, wherever that lies, complete on return.
  template <class Container, class = if_container<const Container>,
            class = std::enable_if_t<!std::is_same_v<Container, buffer>>>
  explicit buffer(const Container& source, stream_ref stream = {})
      : buffer(static_cast<std::size_t>(source.size())) {
    copy_from(source, stream);
    throw_on_error(cudaStreamSynchronize(stream.get()), Memory::name);
  }

  buffer(buffer&& other) noexcept
      : memory_(std::move(other.memory_)), size_(std::exchange(other.size_, 0)) {}
  buffer& operator=(buffer&& other) noexcept {
    memory_ = std::move(other.memory_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~buffer() = default;

  T* data() noexcept { return static_cast<T*>(memory_.get()); }
  const T* data() const noexcept { return static_cast<const T*>(memory_.get()); }
  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }

  // These let a buffer convert to a gpu::span. Only a pinned one can be read on the host.
  T* begin() noexcept { return data(); }
  T* end() noexcept { return data() + size_; }
  const T* begin() const noexcept { return data(); }
  const T* end() const noexcept { return data() + size_; }

  // Enqueues a copy from a container of the same size.
  template <class Container>
  void copy_from(const Container& source, stream_ref stream = {}) {
    static_assert(std::is_same_v<std::remove_cv_t<item_t<const Container>>, T>,
                  "gpuprim: a buffer copies only from elements of its own type.");
    require_contiguous(source, Memory::name, "the source");
    if (static_cast<std::size_t>(source.size()) != size_) {
      fail(cudaErrorInvalidValue, Memory::name,
           "the source has %zu elements but the buffer has %zu; copy from one of equal size",
           static_cast<std::size_t>(source.size()), size_);
    }
    copy(data(), raw_pointer(source.data()), stream);
  }

  // The contents once `stream` has done its work.
  std::vector<T> to_host(stream_ref stream = {}) const {
    // vector<bool> keeps bits, so its bytes need somewhere else to land.
    std::vector<std::conditional_t<std::is_same_v<T, bool>, char, T>> host(size_);
    copy(host.data(), data(), stream);
    throw_on_error(cudaStreamSynchronize(stream.get()), Memory::name);
    if constexpr (std::is_same_v<T, bool>) {
      return {host.begin(), host.end()};
    } else {
      return host;
    }
  }

 private:
  void copy(void* to, const void* from, stream_ref stream) const {
    if (empty()) return;
    throw_on_error(cudaMemcpyAsync(to, from, size_ * sizeof(T), cudaMemcpyDefault, stream.get()),
                   Memory::name);
  }

  typename Memory::handle memory_;
  std::size_t size_ = 0;
};

}  // namespace detail

template <class T>
class device_buffer : public detail::buffer<T, detail::device_memory> {
 public:
  using detail::buffer<T, detail::device_memory>::buffer;
};

// Host memory that the GPU can read and write in place.
template <class T>
class pinned_buffer : public detail::buffer<T, detail::pinned_memory> {
 public:
  using detail::buffer<T, detail::pinned_memory>::buffer;

  T& operator[](std::size_t i) noexcept { return this->data()[i]; }
  const T& operator[](std::size_t i) const noexcept { return this->data()[i]; }
};

}  // namespace gpuprim
