// gpu::reduce and gpu::reduce_into: one input to one value.
//
// In every call, T may name the element type. An input is a gpu::span, any container with data()
// and size(), or a gpu::zip, generate or counted. The operator is gpu::op::sum unless one is given.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/algorithm/reduce/flat.cuh>
#include <gpuprim/operators.cuh>

namespace gpuprim {
namespace detail {

template <class Element, class End>
using if_range_end =
    std::enable_if_t<std::is_integral_v<End> || std::is_same_v<End, Element*>, int>;

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace entry {

// Checks the operands of a reduction to one value, and returns its output.
template <class Result, class Input, class Out>
auto admit_single(const runtime::call& call, Input& in, const char* in_name, Out& out) {
  auto output = detail::describe_output<Result>(out, call.name());
  call.require_size(output.size, 1, "out", "it takes the one result");
  call.admit(in, in_name);
  call.admit(output, "out");
  call.require_apart(in, output, in_name, detail::in_place::allowed);
  if constexpr (detail::is_sink<decltype(output)> || detail::is_narrowed<detail::bare_t<Out>>) {
    return output;
  } else {
    return detail::value_output<Result>{reinterpret_cast<Result*>(output.data), nullptr};
  }
}

}  // namespace entry

// Waits for the result and returns it.
template <class T = void, class In = span<const T>, class Op, detail::if_operator<Op> = 0>
result_t<detail::element_t<In>, Op> reduce(const In& in, const Op& op, stream_ref stream = {},
                                           workspace_ref workspace = {}) {
  GPUPRIM_NVTX_RANGE("gpu::reduce");
  auto input = detail::describe_input<T>(in, "gpu::reduce", "in");
  const runtime::call call("gpu::reduce", stream, workspace);
  call.admit(input, "in");
  return algorithm::reduce_flat(call, input, detail::bind_to<detail::element_t<In>>(op));
}

template <class T = void, class In = span<const T>>
auto reduce(const In& in, stream_ref stream = {}, workspace_ref workspace = {}) {
  return gpuprim::reduce<T>(in, op::sum{}, stream, workspace);
}

// Only enqueues the work, so it can be captured in a graph. `out` is a pointer to one
// gpu::result_t<T, Op> that the GPU can reach, a container of one, or a gpu::sink of one.
template <class T = void, class In = span<const T>, class Out, class Op,
          detail::if_operator<Op> = 0>
void reduce_into(const In& in, Out&& out, const Op& op, stream_ref stream = {},
                 workspace_ref workspace = {}) {
  GPUPRIM_NVTX_RANGE("gpu::reduce_into");
  auto input = detail::describe_input<T>(in, "gpu::reduce_into", "in");
  const runtime::call call("gpu::reduce_into", stream, workspace);
  const auto output =
      entry::admit_single<result_t<detail::element_t<In>, Op>>(call, input, "in", out);
  algorithm::reduce_flat(call, input, detail::bind_to<detail::element_t<In>>(op), output);
}

template <class T = void, class In = span<const T>, class Out>
void reduce_into(const In& in, Out&& out, stream_ref stream = {}, workspace_ref workspace = {}) {
  gpuprim::reduce_into<T>(in, out, op::sum{}, stream, workspace);
}

// CUB's and Thrust's way to name an input gets one sentence, not a list of these overloads.
template <class T = void, class Element, class End, class... Rest,
          detail::if_range_end<Element, End> = 0>
std::int64_t reduce(Element* const& first, const End&, const Rest&...) {
  return detail::describe_unchecked_input<void>(first).size;
}

template <class T = void, class Element, class End, class Next, class... Rest,
          detail::if_range_end<Element, detail::bare_t<End>> = 0>
void reduce_into(Element* const& first, End&&, const Next&, const Rest&...) {
  detail::describe_unchecked_input<void>(first);
}

// The size of a workspace for reduce and reduce_into on the current device, whatever the input.
template <class T, class Op = op::sum>
std::size_t workspace_bytes() {
  using R = detail::bound_t<T, Op>;
  constexpr auto work =
      algorithm::traits_of<detail::span_input<T>, R>(algorithm::whole_input_task<R>::tally_size);
  const int multiprocessors = runtime::context::current("gpu::workspace_bytes").multiprocessors;
  return detail::max_of(detail::most_flat_scratch_bytes(work, multiprocessors),
                        workspace_ref::bytes_for(0, sizeof(result_t<T, Op>)));
}

}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
