// gpu::all_reduce across the ranks of an MPI communicator. MPI need not know about CUDA: only
// states travel, through host memory.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/reduce.cuh>

#include <mpi.h>

namespace gpuprim {
namespace detail {

inline void throw_on_mpi_error(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(status, text, &length);
  fail(cudaErrorUnknown, call, "MPI failed: %s", text);
}

// What each rank tells the others.
template <class State>
struct rank_report {
  batch<State, 1> state;
  cudaError_t failure = cudaSuccess;
};

template <class State>
std::vector<rank_report<State>> exchange(const rank_report<State>& mine, MPI_Comm ranks,
                                         const char* call) {
  int count = 0;
  throw_on_mpi_error(MPI_Comm_size(ranks, &count), call);
  std::vector<rank_report<State>> all(static_cast<std::size_t>(count));
  constexpr int bytes = size_of<rank_report<State>>;
  throw_on_mpi_error(MPI_Allgather(&mine, bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, ranks),
                     call);
  return all;
}

// Sends every rank the state that make() gives. A rank that fails still takes part, so that the
// others get an error and do not wait for ever.
template <class State, class Make>
std::vector<rank_report<State>> gather_states(MPI_Comm ranks, const char* call, const Make& make) {
  rank_report<State> mine;
#if defined(__cpp_exceptions)
  try {
    mine.state[0] = make();
  } catch (const error& failure) {
    mine.failure = failure.code();
    exchange(mine, ranks, call);
    throw;
  }
#else
  mine.state[0] = make();
#endif
  std::vector<rank_report<State>> all = exchange(mine, ranks, call);
  for (std::size_t rank = 0; rank < all.size(); ++rank) {
    if (all[rank].failure != cudaSuccess) {
      fail(all[rank].failure, call, "rank %zu failed with %s; its own error says why", rank,
           cudaGetErrorName(all[rank].failure));
    }
  }
  return all;
}

template <class Size>
std::int64_t elements_on_earlier_ranks(MPI_Comm ranks, const char* call, const Size& size) {
  const auto sizes = gather_states<std::int64_t>(ranks, call, size);
  int rank = 0;
  throw_on_mpi_error(MPI_Comm_rank(ranks, &rank), call);
  std::int64_t earlier = 0;
  for (int k = 0; k < rank; ++k) earlier += sizes[static_cast<std::size_t>(k)].state[0];
  return earlier;
}

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
// Every rank gets the result of `op` over all the ranks' inputs, joined in rank order. All ranks
// must call it with the same operator; an input may be empty. It waits for the result.
template <class T = void, class In = span<const T>, class Op,
          std::enable_if_t<!std::is_same_v<Op, MPI_Comm>, int> = 0>
result_t<detail::element_t<In>, Op> all_reduce(const In& local, const Op& op, MPI_Comm ranks,
                                               stream_ref stream = {}) {
  constexpr const char* name = "gpu::all_reduce";
  GPUPRIM_NVTX_RANGE(name);
  using element = detail::element_t<In>;
  using R = detail::bound_t<element, Op>;
  using state = state_t<element, Op>;
  const R reducer = detail::bind_to<element>(op);

  const auto with_input = [&](const auto& use) {
    const runtime::call call(name, stream);
    detail::require_contiguous(local, name, "local");
    auto input = detail::describe_unchecked_input<T>(local);
    call.admit(input, "local");
    return use(call, input);
  };
  const auto size = [&] {
    return with_input(
        [](const auto& call, const auto& in) { return algorithm::size_now(call, in); });
  };
  const std::int64_t first =
      detail::uses_index<R> ? detail::elements_on_earlier_ranks(ranks, name, size) : 0;
  const auto reports = detail::gather_states<state>(ranks, name, [&] {
    return with_input([&](const auto& call, const auto& in) {
      return algorithm::reduce_flat(call, in,
                                    detail::piece_of<element, R>{{reducer}, first, nullptr});
    });
  });

  // The merge runs on the device, as the operator may run nowhere else.
  const runtime::call call(name, stream);
  const runtime::pinned_lease memory = call.pinned(reports.size() * sizeof(state));
  auto* states = reinterpret_cast<state*>(memory.words);
  for (std::size_t rank = 0; rank < reports.size(); ++rank) states[rank] = reports[rank].state[0];
  return algorithm::reduce_flat(call, detail::span_input<state>{states, detail::length_of(reports)},
                                detail::merging<R>{reducer});
}

template <class T = void, class In = span<const T>>
auto all_reduce(const In& local, MPI_Comm ranks, stream_ref stream = {}) {
  return gpuprim::all_reduce<T>(local, op::sum{}, ranks, stream);
}

}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
