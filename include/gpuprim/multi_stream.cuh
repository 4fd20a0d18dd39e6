// Reductions on a gpu::stream_pool. They wait for their results, and their inputs may lie anywhere:
// in device, managed, pinned or ordinary host memory, a mapped file included.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/algorithm/reduce/pooled.cuh>
#include <gpuprim/core/list.cuh>
#include <gpuprim/reduce.cuh>

namespace gpuprim {
inline namespace GPUPRIM_PER_BUILD {
// Splits one input among the pool's streams, and merges the pieces in order.
template <class T = void, class In = span<const T>, class Op, detail::if_operator<Op> = 0>
result_t<detail::element_t<In>, Op> reduce(const In& in, const Op& op, stream_pool& pool) {
  GPUPRIM_NVTX_RANGE("gpu::reduce");
  const auto whole = detail::describe_input<T>(in, "gpu::reduce", "in");
  algorithm::pool_call call("gpu::reduce", pool);
  const auto [input, is_staged] = call.admit(whole, "in");
  return call.reduce(input, is_staged, detail::bind_to<detail::element_t<In>>(op));
}

template <class T = void, class In = span<const T>>
auto reduce(const In& in, stream_pool& pool) {
  return gpuprim::reduce<T>(in, op::sum{}, pool);
}

// Reduces the arrays of a host list side by side, each on its stream.
template <class T = void, class List = std::initializer_list<span<const T>>, class Op,
          detail::if_operator<Op> = 0>
std::vector<result_t<detail::listed_element_t<List>, Op>> reduce_each(const List& spans,
                                                                      const Op& op,
                                                                      stream_pool& pool) {
  GPUPRIM_NVTX_RANGE("gpu::reduce_each");
  using result = result_t<detail::listed_element_t<List>, Op>;
  const auto reducer = detail::bind_to<detail::listed_element_t<List>>(op);
  const auto inputs = detail::describe_inputs<T>(spans, "gpu::reduce_each", "spans");
  // Declared first, so that after a failure it outlives the kernels that write to it.
  const runtime::pinned_lease memory =
      runtime::context::current("gpu::reduce_each")
          .pinned.lease(inputs.size() * sizeof(result), "gpu::reduce_each");
  auto* results = reinterpret_cast<result*>(memory.words);

  algorithm::pool_call call("gpu::reduce_each", pool);
  std::vector<decltype(call.admit(inputs[0], ""))> jobs;
  jobs.reserve(inputs.size());
  for (const auto& in : inputs) jobs.push_back(call.admit(in, {"spans", jobs.size()}));
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (jobs[k].is_staged) {
      results[k] = call.reduce(jobs[k].in, true, reducer);
    } else {
      algorithm::reduce_flat(call.on_stream(k), jobs[k].in, reducer,
                             detail::value_output<result>{results + k, nullptr});
    }
  }
  throw_on_error(cudaStreamSynchronize(call.joined().stream()), "gpu::reduce_each");
  return std::vector<result>(results, results + inputs.size());
}

template <class T = void, class List = std::initializer_list<span<const T>>>
auto reduce_each(const List& spans, stream_pool& pool) {
  return gpuprim::reduce_each<T>(spans, op::sum{}, pool);
}

}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
