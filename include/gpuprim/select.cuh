// gpu::copy_if and indices_where. Each takes one launch, and only enqueues it.
//
// `count` points to a std::int64_t that the GPU can reach, and gets the full number that pass. A
// shorter `out` gets the first that fit. The predicate runs once for each element.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/algorithm/select/select.cuh>
#include <gpuprim/core/count_output.cuh>

namespace gpuprim {
inline namespace GPUPRIM_PER_BUILD {
namespace entry {

template <algorithm::selected What, class Input, class Stencil, class Out, class Count,
          class Predicate>
void checked_select(const char* name, Input in, Stencil stencil, Out& out, Count& count,
                    const Predicate& predicate, stream_ref stream, workspace_ref workspace) {
  constexpr bool has_stencil = !std::is_same_v<Stencil, algorithm::no_stencil>;
  using tested = typename std::conditional_t<has_stencil, Stencil, Input>::value_type;
  using result = std::conditional_t<What == algorithm::selected::elements,
                                    typename Input::value_type, std::int64_t>;
  static_assert(detail::takes_element<Predicate, tested>,
                "gpuprim: the predicate of a selection must take one element, of the stencil if "
                "there is one, or one argument for each member of a zip.");
  if constexpr (detail::takes_element<Predicate, tested>) {
    GPUPRIM_NVTX_RANGE(name);
    auto output = detail::describe_output<result>(out, name);
    auto number = detail::describe_count(count);
    const runtime::call call(name, stream, workspace);
    call.require_size(number.size, 1, "count", "it takes one number");
    call.admit(output, "out");
    call.admit(number, "count");
    call.require_apart(number, output, "count", detail::in_place::refused);
    const auto admit = [&](auto& input, const char* argument) {
      call.require_size(input.size, in.size, argument, "one for each element of in");
      call.admit(input, argument);
      call.require_apart(
          input, output, argument,
          output.size == in.size ? detail::in_place::allowed : detail::in_place::refused);
      call.require_apart(input, number, argument, detail::in_place::refused);
    };
    admit(in, "in");
    if constexpr (has_stencil) admit(stencil, "stencil");
    algorithm::select<What>(call, in, stencil, predicate, output, number);
  }
}

}  // namespace entry

// The elements that pass, in order. `out` may be exactly `in`.
template <class T = void, class In = span<const T>, class Out, class Count, class Predicate>
void copy_if(const In& in, Out&& out, Count&& count, const Predicate& predicate,
             stream_ref stream = {}, workspace_ref workspace = {}) {
  entry::checked_select<algorithm::selected::elements>(
      "gpu::copy_if", detail::describe_input<T>(in, "gpu::copy_if", "in"), algorithm::no_stencil{},
      out, count, predicate, stream, workspace);
}

// Those whose element of `stencil` passes.
template <class T = void, class In = span<const T>, class Stencil, class Out, class Count,
          class Predicate, detail::if_operator<Predicate> = 0>
void copy_if(const In& in, const Stencil& stencil, Out&& out, Count&& count,
             const Predicate& predicate, stream_ref stream = {}, workspace_ref workspace = {}) {
  entry::checked_select<algorithm::selected::elements>(
      "gpu::copy_if", detail::describe_input<T>(in, "gpu::copy_if", "in"),
      detail::describe_input<void>(stencil, "gpu::copy_if", "stencil"), out, count, predicate,
      stream, workspace);
}

// The indices of the elements that pass, ascending, as std::int64_t.
template <class T = void, class In = span<const T>, class Out, class Count, class Predicate>
void indices_where(const In& in, Out&& out, Count&& count, const Predicate& predicate,
                   stream_ref stream = {}, workspace_ref workspace = {}) {
  entry::checked_select<algorithm::selected::indices>(
      "gpu::indices_where", detail::describe_input<T>(in, "gpu::indices_where", "in"),
      algorithm::no_stencil{}, out, count, predicate, stream, workspace);
}

}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
