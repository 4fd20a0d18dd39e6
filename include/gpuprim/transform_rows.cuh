// gpu::transform_rows: a reduction of each row, and an element-wise step that uses its result.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/algorithm/transform_rows/transform_rows.cuh>
#include <gpuprim/core/array_output.cuh>
#include <gpuprim/operators.cuh>

namespace gpuprim {
namespace detail {

template <class Array, class Out, class Op, class F>
constexpr bool can_transform_rows() {
  if constexpr (is_array_of_rank<2, Array>()) {
    using T = typename array_t<Array>::value_type;
    using result = result_t<T, Op>;
    constexpr bool is_writable = is_array_output<2, Out>();
    static_assert(is_writable,
                  "gpuprim: the out of transform_rows must be a writable gpu::span, container or "
                  "mdspan of two dimensions, or a gpu::sink.");
    constexpr bool has_function = takes_element<F, T, result> || takes_place<F, T, result>;
    static_assert(has_function || is_rejected<bound_t<T, Op>>,
                  "gpuprim: the function of transform_rows must take (x, result) or (x, result, "
                  "row, column), with one x for each member of a zip.");
    constexpr bool fits = max_of(sizeof(state_t<T, Op>), sizeof(result)) <= largest_held_state;
    static_assert(fits,
                  "gpuprim: transform_rows takes an operator whose state and result have at most "
                  "4 KiB; split the operator.");
    return is_writable && has_function && fits;
  }
  return false;
}

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
// Reduces each row of `m`, and writes f(x, result) or f(x, result, row, column) for each of its
// elements, converted to the type of `out`. That is a row-major container of m's size or an mdspan
// of its extents, and may be exactly `m`. It only enqueues work.
template <class T = void, class Array, class Out, class Op, class F>
void transform_rows(const Array& m, Out&& out, const Op& op, const F& f, stream_ref stream = {},
                    workspace_ref workspace = {}) {
  if constexpr (detail::can_transform_rows<Array, std::remove_reference_t<Out>, Op, F>()) {
    constexpr const char* name = "gpu::transform_rows";
    GPUPRIM_NVTX_RANGE(name);
    using element = typename detail::array_t<Array>::value_type;
    detail::require_element<T, element>();
    const auto array = detail::as_array(m, name);
    const auto written = detail::describe_array_output(out, array.shape(), name, "the matrix");
    auto input = detail::flat_in_row_major_order(array);
    auto output = detail::in_order<decltype(written)::is_row_major, 2>(written.flat, written.shape,
                                                                       detail::row_major_order(2));

    const runtime::call call(name, stream, workspace);
    call.require_size(output.size, input.size, "out", "one for each element of the matrix");
    call.admit(input, "the matrix");
    call.admit(output, "out");
    call.require_arrays_apart(array, written, "the matrix");
    if (input.size == 0) return;
    algorithm::transform_rows(call, input, detail::bind_to<element>(op), output, f,
                              {array.shape().extent[0], array.shape().extent[1]});
  }
}

}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
