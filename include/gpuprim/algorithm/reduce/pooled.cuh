// Splits an input among the streams of a pool. Each piece leaves its state on the device, and one
// last kernel merges the states in order.
#pragma once

#include <gpuprim/algorithm/reduce/flat.cuh>
#include <gpuprim/op/partial.cuh>
#include <gpuprim/platform/host_copy.cuh>
#include <gpuprim/runtime/stream_pool.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

// One call on a pool. However it ends, no stream still reads the caller's memory afterwards.
class pool_call {
 public:
  pool_call(const char* name, stream_pool& pool)
      : name_(name), pool_(pool.resources()), lock_(pool_.mutex) {
    runtime::call(name, pool_.after).require_not_capturing();
    runtime::require_stream_on(runtime::current_device(name), pool_.streams[0], name);
    throw_on_error(cudaEventRecord(pool_.start.get(), pool_.after), name);
  }
  pool_call(const pool_call&) = delete;
  pool_call& operator=(const pool_call&) = delete;
  ~pool_call() {
    for (std::size_t k = 0; k < busy_streams_; ++k) cudaStreamSynchronize(pool_.streams[k]);
  }

  template <class Input>
  struct admitted {
    Input in;
    bool is_staged;
  };

  // Refuses what can be neither read nor staged. The host cuts the pieces, so it waits for a count.
  template <class Input>
  admitted<sliced_t<Input>> admit(Input whole, argument_name argument) {
    const runtime::call call(name_, pool_.streams[0]);
    if constexpr (is_counted<Input>) {
      for_each_count(whole, [&](auto& count) { call.admit(count, 1, argument); });
      use_streams(1);
    }
    admitted<sliced_t<Input>> job{slice(whole, 0, size_now(call, whole)), false};
    job.in.for_each_array([&](auto& pointer, std::int64_t length) {
      if (length == 0) return;
      call.require_valid(pointer, length, argument);
      if (runtime::memory_facts(pointer, name_).is_ordinary()) {
        job.is_staged = true;
      } else {
        pointer = call.reachable(pointer, argument);
      }
    });
    return job;
  }

  // A call on the k-th stream, counting round.
  runtime::call on_stream(std::size_t k) {
    use_streams(k + 1);
    return {name_, pool_.streams[k % pool_.streams.size()]};
  }

  // A call on the first stream that follows the work of all.
  runtime::call joined() {
    for (std::size_t k = 1; k < busy_streams_; ++k) {
      throw_on_error(cudaEventRecord(pool_.done.get(), pool_.streams[k]), name_);
      throw_on_error(cudaStreamWaitEvent(pool_.streams[0], pool_.done.get()), name_);
    }
    return on_stream(0);
  }

  template <class Input, class R>
  finish_t<R> reduce(const Input& in, bool staged, const R& reducer) {
    using state = identity_t<R>;
    if (staged && in.size * reader<Input>::element_bytes <= most_uploaded_bytes) {
      return finish(uploaded(in), reducer);
    }
    const std::int64_t piece = staged ? staged_piece(in) : resident_piece(in);
    if (!staged && in.size <= piece) return finish(in, reducer);
    const std::int64_t pieces = divide_up(in.size, piece);
    state* states = room_for<state>(pieces);
    const auto reduce_piece = [&](const runtime::call& call, const Input& part, std::int64_t k) {
      const piece_of<typename Input::value_type, R> partial{{reducer}, k * piece, nullptr};
      reduce_flat(call, part, partial, value_output<state>{states + k, nullptr});
    };
    const auto part = [&](std::int64_t k) {
      return slice(in, k * piece, min_of(piece, in.size - k * piece));
    };

    if (staged) {
      stage(pieces, part, reduce_piece);
    } else {
      for (std::int64_t k = 0; k < pieces; ++k) {
        reduce_piece(on_stream(static_cast<std::size_t>(k)), part(k), k);
      }
    }
    return finish(span_input<state>{states, pieces}, merging<R>{reducer});
  }

 private:
  static constexpr std::int64_t staging_alignment = 256;
  // On some hosts, waking the threads takes as long as the driver needs to copy this much.
  static constexpr std::int64_t most_uploaded_bytes = 3 << 20;

  // The last reduction, after which no stream is busy.
  template <class Input, class R>
  finish_t<R> finish(const Input& in, const R& reducer) {
    const auto result = reduce_flat(joined(), in, reducer);
    busy_streams_ = 0;
    return result;
  }

  // The work before this call may write the input, and host copies do not queue behind it.
  void await_start() const { throw_on_error(cudaEventSynchronize(pool_.start.get()), name_); }

  template <class Input>
  Input uploaded(Input in) {
    std::int64_t room = most_uploaded_bytes;
    in.for_each_array([&](const void*, std::int64_t) { room += staging_alignment; });
    auto* buffer = room_for<unsigned char>(room);
    use_streams(1);
    await_start();
    return copied(in, buffer, [&](unsigned char* to, const void* from, std::size_t bytes) {
      throw_on_error(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, pool_.streams[0]), name_);
    });
  }

  void use_streams(std::size_t count) {
    for (; busy_streams_ < min_of(count, pool_.streams.size()); ++busy_streams_) {
      throw_on_error(cudaStreamWaitEvent(pool_.streams[busy_streams_], pool_.start.get()), name_);
    }
  }

  template <class State>
  State* room_for(std::int64_t count) {
    const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(State);
    if (pool_.on_device.size() < bytes) {
      pool_.on_device = device_buffer<unsigned char>(max_of(2 * bytes, std::size_t{1} << 16U));
    }
    return reinterpret_cast<State*>(pool_.on_device.data());
  }

  // A piece for each stream, unless that would be less than its launch is worth.
  template <class Input>
  std::int64_t resident_piece(const Input& in) const {
    const std::int64_t least = divide_up(8 << 20, reader<Input>::element_bytes);
    const auto streams = static_cast<std::int64_t>(pool_.streams.size());
    return round_up(max_of(divide_up(in.size, streams), least), 4096);
  }

  // It depends on the input alone, so the result's bits do not depend on the host.
  template <class Input>
  std::int64_t staged_piece(Input in) const {
    auto room = static_cast<std::int64_t>(staging_lane::buffer_bytes);
    in.for_each_array([&](const void*, std::int64_t) { room -= staging_alignment; });
    const std::int64_t most = room / reader<Input>::element_bytes;
    return clamped(in.size / 64, divide_up(most, 16), most);
  }

  // Host threads copy the pieces into pinned buffers, and the kernels read them there.
  template <class Part, class ReducePiece>
  void stage(std::int64_t pieces, const Part& part, const ReducePiece& reduce_piece) {
    const std::size_t cores =
        clamped<std::size_t>(std::thread::hardware_concurrency(), 2, pool_resources::most_lanes);
    // Waking a thread takes as long as copying one of the smallest pieces.
    const std::size_t workers = min_of(cores, static_cast<std::size_t>(divide_up(pieces, 2)));
    while (pool_.lanes.size() < workers) pool_.lanes.emplace_back();
    use_streams(workers);
    await_start();

    CUcontext context = runtime::current_context(name_);
    pool_.workers.share(workers, pieces, [&](std::size_t worker, std::int64_t k) {
      const runtime::outside_capture relaxed;
      const runtime::inside_context of_caller(context, name_);
      staging_lane& lane = pool_.lanes[worker];
      lane.turn ^= 1U;
      throw_on_error(cudaEventSynchronize(lane.read[lane.turn].get()), name_);
      const runtime::call call(name_, pool_.streams[worker % pool_.streams.size()]);
      unsigned char* buffer = lane.memory.data() + lane.turn * staging_lane::buffer_bytes;
      reduce_piece(call, copied(part(k), buffer, copy_past_caches), k);
      throw_on_error(cudaEventRecord(lane.read[lane.turn].get(), call.stream()), name_);
    });
  }

  // The input with its ordinary memory moved to `buffer`. A zip may have other kinds too.
  template <class Input, class Copy>
  Input copied(Input in, unsigned char* buffer, const Copy& copy) const {
    in.for_each_array([&](auto& pointer, std::int64_t length) {
      if (!runtime::memory_facts(pointer, name_).is_ordinary()) return;
      const std::size_t bytes = static_cast<std::size_t>(length) * sizeof(*pointer);
      copy(buffer, pointer, bytes);
      pointer = reinterpret_cast<bare_t<decltype(pointer)>>(buffer);
      buffer += round_up(bytes, staging_alignment);
    });
    return in;
  }

  const char* name_;
  pool_resources& pool_;
  std::lock_guard<std::mutex> lock_;
  runtime::outside_capture relaxed_;
  std::size_t busy_streams_ = 0;
};

GPUPRIM_END_PER_BUILD
