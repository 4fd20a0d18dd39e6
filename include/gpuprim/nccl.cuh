// gpu::all_reduce_into across the ranks of an NCCL communicator. States never leave the devices.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/reduce.cuh>

#include <nccl.h>

#include <thread>

namespace gpuprim {
namespace detail {

inline void throw_on_nccl_error(ncclResult_t status, const char* call) {
  if (status != ncclSuccess) {
    fail(cudaErrorUnknown, call, "NCCL failed: %s", ncclGetErrorString(status));
  }
}

// A non-blocking communicator enqueues its work from another thread, and takes no call meanwhile.
inline void await_enqueued(ncclResult_t status, ncclComm_t ranks, const char* call) {
  while (status == ncclInProgress) {
    throw_on_nccl_error(ncclCommGetAsyncError(ranks, &status), call);
    if (status == ncclInProgress) std::this_thread::yield();
  }
  throw_on_nccl_error(status, call);
}

// The last step of a call whose scratch spans several kernels gives that scratch back.
template <class Output>
struct final_output {
  static constexpr bool coherent_loads = has_coherent_loads<Output>;

  Output out;
  workspace_ref scratch;

  template <class Result>
  GPUPRIM_DEVICE void put(std::int64_t i, const Result& result) const {
    out.put(i, result);
    meeting<Result>(scratch, {0, 1}).close();
  }
};

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace entry {

// CUDA may wait for the whole device when it first loads a kernel. This gets that over with.
template <class Input, class R, class Output>
void load_flat(const runtime::call& call, const Input&, const R&, const Output&) {
  runtime::kernel_of<algorithm::flat_task<Input, R, Output>>(call);
}

// `all` has one T for each rank, and this rank has filled in its own.
template <class T>
void gather_in_place(const runtime::call& call, T* all, int rank, ncclComm_t ranks) {
  detail::await_enqueued(ncclAllGather(all + rank, all, sizeof(T), ncclChar, ranks, call.stream()),
                         ranks, call.name());
}

// Leaves in sizes[rank] the number of elements on earlier ranks.
template <class Input>
void count_earlier_elements(const runtime::call& call, const Input& mine, std::int64_t* sizes,
                            int rank, ncclComm_t ranks) {
  const detail::value_output<std::int64_t> own{sizes + rank, nullptr};
  const auto sum = detail::bind_to<std::int64_t>(op::sum{});
  const detail::span_input<std::int64_t> earlier{sizes, rank};
  load_flat(call, earlier, sum, own);
  algorithm::reduce_flat(call, detail::size_as_input(mine), sum, own);
  gather_in_place(call, sizes, rank, ranks);
  algorithm::reduce_flat(call, earlier, sum, own);
}

}  // namespace entry

// Every rank's `out` gets the result of `op` over all the ranks' inputs, joined in rank order.
// All ranks must call it with the same operator, each from its own thread or process and outside
// ncclGroupStart; an input may be empty. It only enqueues work.
template <class T = void, class In = span<const T>, class Out, class Op,
          std::enable_if_t<!std::is_same_v<Op, ncclComm_t>, int> = 0>
void all_reduce_into(const In& local, Out&& out, const Op& op, ncclComm_t ranks,
                     stream_ref stream = {}) {
  GPUPRIM_NVTX_RANGE("gpu::all_reduce_into");
  using element = detail::element_t<In>;
  using R = detail::bound_t<element, Op>;
  using state = state_t<element, Op>;
  auto input = detail::describe_input<T>(local, "gpu::all_reduce_into", "local");
  const runtime::call call("gpu::all_reduce_into", stream);
  const auto output = entry::admit_single<result_t<element, Op>>(call, input, "local", out);
  const R reducer = detail::bind_to<element>(op);

  detail::await_enqueued(ncclInProgress, ranks, call.name());
  int rank = 0;
  int count = 0;
  detail::throw_on_nccl_error(ncclCommUserRank(ranks, &rank), call.name());
  detail::throw_on_nccl_error(ncclCommCount(ranks, &count), call.name());
  const std::size_t state_bytes =
      detail::round_up(static_cast<std::size_t>(count) * sizeof(state), 8);
  const runtime::scratch_lease lease =
      call.scratch(workspace_ref::bytes_for(
                       0, state_bytes + static_cast<std::size_t>(count) * sizeof(std::int64_t)),
                   1);
  auto* states = lease.scratch.partials<state>();
  auto* sizes = lease.scratch.partials<std::int64_t>() + state_bytes / 8;

  const detail::piece_of<element, R> partial{
      {reducer}, 0, detail::uses_index<R> ? sizes + rank : nullptr};
  const detail::value_output<state> own_state{states + rank, nullptr};
  const detail::span_input<state> all_states{states, count};
  const detail::merging<R> merging{reducer};
  const detail::final_output<detail::bare_t<decltype(output)>> result{output, lease.scratch};

  // Behind an all-gather, to load a kernel would be to wait for the latest rank.
  entry::load_flat(call, input, partial, own_state);
  entry::load_flat(call, all_states, merging, result);
  if constexpr (detail::uses_index<R>) {
    entry::count_earlier_elements(call, input, sizes, rank, ranks);
  }
  algorithm::reduce_flat(call, input, partial, own_state);
  entry::gather_in_place(call, states, rank, ranks);
  algorithm::reduce_flat(call, all_states, merging, result);
}

template <class T = void, class In = span<const T>, class Out>
void all_reduce_into(const In& local, Out&& out, ncclComm_t ranks, stream_ref stream = {}) {
  gpuprim::all_reduce_into<T>(local, out, op::sum{}, ranks, stream);
}

}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
