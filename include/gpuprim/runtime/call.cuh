// One call of the library: it checks arguments, finds scratch and waits.
#pragma once

#include <gpuprim/core/operator.cuh>
#include <gpuprim/core/zip.cuh>
#include <gpuprim/platform/launch.cuh>
#include <gpuprim/platform/nvtx.cuh>
#include <gpuprim/runtime/context.cuh>
#include <gpuprim/runtime/memory_facts.cuh>
#include <gpuprim/runtime/workspace.cuh>

namespace gpuprim {

class stream_pool;

namespace detail {

// Tells an operator from the stream that may stand in its place.
template <class Op>
using if_operator = std::enable_if_t<!std::is_same_v<Op, stream_pool> && !std::is_integral_v<Op> &&
                                         !std::is_convertible_v<const Op&, stream_ref>,
                                     int>;

struct byte_range {
  std::uintptr_t begin;
  std::uintptr_t end;

  template <class T>
  byte_range(const T* data, std::int64_t size)
      : begin(reinterpret_cast<std::uintptr_t>(data)),
        end(begin + static_cast<std::uintptr_t>(size) * sizeof(T)) {}

  bool overlaps(const byte_range& other) const {
    return max_of(begin, other.begin) < min_of(end, other.end);
  }
  bool operator==(const byte_range& other) const {
    return begin == other.begin && end == other.end;
  }
};

// Whether an output may be exactly one of the inputs.
enum class in_place { refused, allowed };

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
// Launches a kernel of yours, and throws if CUDA refuses it.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, stream_ref stream,
            Arguments&&... arguments) {
  const cudaLaunchConfig_t config{blocks, threads, 0, stream.get(), nullptr, 0};
  throw_on_error(cudaLaunchKernelEx(&config, kernel, std::forward<Arguments>(arguments)...),
                 "gpu::launch");
}

namespace runtime {

class call {
 public:
  call(const char* name, stream_ref stream, workspace_ref workspace = {})
      : name_(name),
        stream_(stream.get()),
        workspace_(workspace),
        context_(context::current(name)),
        capturing_(is_capturing()) {
    if (context_.has_other_devices) require_stream_on(context_.device, stream_, name);
  }

  const char* name() const { return name_; }
  cudaStream_t stream() const { return stream_; }
  bool has_workspace() const { return workspace_.memory != nullptr; }
  int multiprocessors() const { return context_.multiprocessors; }
  const detail::tuning& tuning() const { return context_.tuning; }

  template <auto Kernel>
  kernel_facts facts_of(std::size_t shared_bytes) const {
    return context_.facts_of<Kernel>(shared_bytes, name_);
  }

  // Whether the admitted inputs are in device memory. Others would cross the bus twice.
  bool may_prefetch() const { return inputs_ > 0 && inputs_ == inputs_on_device_; }

  // ---- Checks

  // Refuses an input or output that the GPU cannot use, and gives it the GPU's addresses.
  template <class Operand>
  void admit(Operand& operand, detail::argument_name argument) const {
    operand.for_each_array(
        [&](auto& pointer, std::int64_t length) { admit(pointer, length, argument); });
  }

  template <class T>
  void admit(T*& pointer, std::int64_t length, detail::argument_name argument) const {
    if (length == 0) return;
    require_valid(pointer, length, argument);
    pointer = reachable(pointer, argument);
  }

  template <class T>
  void require_valid(const T* pointer, std::int64_t size, detail::argument_name argument) const {
    if (size < 0) {
      detail::fail(cudaErrorInvalidValue, name_,
                   "%s has %lld elements; pass a size of zero or more", argument.text(),
                   static_cast<long long>(size));
    }
    if (pointer == nullptr) {
      detail::fail(cudaErrorInvalidValue, name_,
                   "%s is a null pointer with %lld elements; allocate it first", argument.text(),
                   static_cast<long long>(size));
    }
    if (reinterpret_cast<std::uintptr_t>(pointer) % alignof(T) != 0) {
      detail::fail(cudaErrorInvalidValue, name_,
                   "%s starts at %p; its elements need an address that is a multiple of %zu",
                   argument.text(), static_cast<const void*>(pointer), alignof(T));
    }
  }

  // The GPU's address for `pointer`.
  template <class T>
  T* reachable(T* pointer, detail::argument_name argument) const {
    const memory_facts memory = allocations_.facts_about(pointer, name_);
    if constexpr (std::is_const_v<T>) {
      ++inputs_;
      if (memory.type == CU_MEMORYTYPE_DEVICE) ++inputs_on_device_;
    }
    if (memory.address != 0) {
      return reinterpret_cast<T*>(memory.address);  // NOLINT(performance-no-int-to-ptr)
    }
    // Memory from a captured cudaMallocAsync is unknown until the graph runs.
    if (capturing_) return pointer;
    // The runtime also knows whether the system lets the GPU read ordinary memory.
    cudaPointerAttributes attributes{};
    throw_on_error(cudaPointerGetAttributes(&attributes, pointer), name_);
    if (attributes.devicePointer != nullptr) return static_cast<T*>(attributes.devicePointer);
    if (attributes.type == cudaMemoryTypeDevice) {
      detail::fail(cudaErrorInvalidValue, name_,
                   "%s is on device %d, which device %d cannot reach; call cudaSetDevice(%d) first",
                   argument.text(), attributes.device, context_.device, attributes.device);
    }
    detail::fail(
        cudaErrorInvalidValue, name_,
        "%s is host memory that the GPU cannot reach; copy it to a gpu::device_buffer, use "
        "a gpu::pinned_buffer, or reduce it with a gpu::stream_pool",
        argument.text());
  }

  void require_size(std::int64_t size, std::int64_t expected, detail::argument_name argument,
                    const char* rule) const {
    if (size == expected) return;
    detail::fail(cudaErrorInvalidValue, name_, "%s has %lld elements but needs %lld: %s",
                 argument.text(), static_cast<long long>(size), static_cast<long long>(expected),
                 rule);
  }

  template <class Input, class Output>
  void require_apart(Input in, Output out, detail::argument_name argument,
                     detail::in_place exactly) const {
    out.for_each_array([&](const auto* written, std::int64_t results) {
      in.for_each_array([&](const auto* read, std::int64_t length) {
        require_apart(detail::byte_range(read, length), detail::byte_range(written, results),
                      argument, length == in.size ? exactly : detail::in_place::refused);
      });
    });
  }

  void require_apart(detail::byte_range in, detail::byte_range out, detail::argument_name argument,
                     detail::in_place exactly) const {
    const bool allowed = exactly == detail::in_place::allowed;
    if (!in.overlaps(out) || (allowed && in == out)) return;
    detail::fail(cudaErrorInvalidValue, name_, "the output overlaps %s; write to separate memory%s",
                 argument.text(), allowed ? ", or exactly in place" : "");
  }

  // The output may be exactly a member of the array, if it has the same strides.
  template <class Array, class Written>
  void require_arrays_apart(const Array& array, const Written& out, const char* argument) const {
    const auto require_each = [&](const auto&... members) {
      (require_apart(members.flat, out.flat, argument,
                     members.shape.has_strides_of(out.shape) ? detail::in_place::allowed
                                                             : detail::in_place::refused),
       ...);
    };
    detail::with_members(require_each, array.members);
  }

  void require_room(std::size_t scratch_bytes) const {
    if (!has_workspace() || workspace_.bytes >= scratch_bytes) return;
    detail::fail(cudaErrorInvalidValue, name_,
                 "the workspace has %zu bytes but this call needs %zu; pass a larger one",
                 workspace_.bytes, scratch_bytes);
  }

  void require_not_capturing() const {
    if (!capturing_) return;
    detail::fail(cudaErrorStreamCaptureUnsupported, name_,
                 "the stream is capturing a graph, so this call cannot wait for its result; use a "
                 "call that takes `out`, such as gpu::reduce_into");
  }

  // ---- Resources

  // Scratch for kernels that will post exactly so many receipts.
  scratch_lease scratch(std::size_t bytes, std::int64_t receipts) const {
    require_room(bytes);
    if (has_workspace()) return {workspace_, {}};
    if (bytes == 0) {
      context_.scratch.warm_up(name_);
      return {};
    }
    if (capturing_) return {context_.scratch.give_to_graph(stream_, bytes, name_), {}};
    return context_.scratch.lease(stream_, bytes, receipts, name_);
  }

  pinned_lease pinned(std::size_t bytes) const { return context_.pinned.lease(bytes, name_); }

  // ---- Running

  void launch(const detail::launch_request& request, void* argument) const {
    if (request.blocks > INT32_MAX) throw_on_error(cudaErrorInvalidConfiguration, name_);
    throw_on_driver_error(
        detail::launch_kernel(driver::get(name_).launch, request, stream_, argument), name_);
  }

  // Calls enqueue(out), and returns the one result that the enqueued work puts there.
  template <class Result, class Enqueue>
  Result wait_for(const Enqueue& enqueue) const {
    require_not_capturing();
    if (has_workspace()) return wait_in_workspace<Result>(enqueue);
    constexpr int count = detail::word_count<Result>;
    const pinned_lease mailbox = pinned(count * sizeof(std::uint64_t));
    for (int k = 0; k < count; ++k) mailbox.words[k] = 0;
    enqueue(detail::value_output<Result>{nullptr, mailbox.words});
    await_delivery(mailbox.words, count, context_.may_return_early, stream_, name_);
    detail::words_of<Result> result;
    for (int k = 0; k < count; ++k) result.word[k] = static_cast<std::uint32_t>(mailbox.words[k]);
    return result.value();
  }

 private:
  // A mailbox might have to be allocated, so the result takes the place of the partial states.
  template <class Result, class Enqueue>
  Result wait_in_workspace(const Enqueue& enqueue) const {
    auto* place =
        scratch(workspace_ref::bytes_for(0, sizeof(Result)), 0).scratch.template partials<Result>();
    enqueue(detail::value_output<Result>{place, nullptr});
    const outside_capture relaxed;
    batch<Result, 1> result;
    throw_on_error(cudaMemcpyAsync(&result, place, sizeof(Result), cudaMemcpyDefault, stream_),
                   name_);
    throw_on_error(cudaStreamSynchronize(stream_), name_);
    return result[0];
  }

  // Asking a capturing stream for its id, as the pool does, would destroy the capture.
  bool is_capturing() const {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    throw_on_driver_error(driver::get(name_).capture_status(stream_, &status), name_);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  const char* name_;
  cudaStream_t stream_;
  workspace_ref workspace_;
  context& context_;
  bool capturing_;
  mutable recent_allocations allocations_;
  mutable int inputs_ = 0;
  mutable int inputs_on_device_ = 0;
};

}  // namespace runtime
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim
