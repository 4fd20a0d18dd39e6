// gpu::transform_rows: a reduction of each row, and an element-wise step that uses its result.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/algorithm/transform_rows/transform_rows.cuh>
#include <gpuprim/core/array.cuh>
#include <gpuprim/operators.cuh>

namespace gpuprim {
namespace detail {

template <class Out>
using if_writable_matrix =
    std::enable_if_t<!std::is_const_v<typename Out::element_type> && Out::rank() == 2,
                     if_strided_mdspan<Out>>;

template <class Array, class Out, class Op, class F>
constexpr bool can_transform_rows() {
  if constexpr (is_array_of_rank<2, Array>()) {
    using T = typename array_t<Array>::value_type;
    using result = result_t<T, Op>;
    constexpr bool is_writable = is_flat_output<Out> || compiles<if_writable_matrix, Out>;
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

// The memory behind `out`, and where in it the matrix lies.
template <class Out>
auto describe_matrix_output(Out& out, const strided_shape& of_input, const char* call) {
  if constexpr (is_flat_output<Out>) {
    require_contiguous(out, call, "out");
    return array_member<output_t<Out>, true>{as_output(out), dense(of_input, row_major_order(2))};
  } else {
    using memory = span_output<typename Out::element_type>;
    const strided_shape shape = shape_of(out, call);
    require_extents(shape, of_input, call, "out", "the matrix");
    if (!has_distinct_elements(shape)) {
      fail(cudaErrorInvalidValue, call,
           "out has the strides %lld and %lld, so its rows or columns overlap; give each element "
           "its own memory",
           static_cast<long long>(shape.stride[0]), static_cast<long long>(shape.stride[1]));
    }
    return array_member<memory, is_row_major<Out>>{
        {first_element(out, std::make_index_sequence<2>{}), shape.reach()}, shape};
  }
}

inline in_place in_place_if_alike(const strided_shape& in, const strided_shape& out) {
  for (int d = 0; d < in.rank; ++d) {
    if (in.extent[d] > 1 && in.stride[d] != out.stride[d]) return in_place::refused;
  }
  return in_place::allowed;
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
    const auto written = detail::describe_matrix_output(out, array.shape(), name);
    auto input = detail::flat_in_row_major_order(array);
    auto output = detail::in_order<decltype(written)::is_row_major, 2>(written.flat, written.shape,
                                                                       detail::row_major_order(2));

    const runtime::call call(name, stream, workspace);
    call.require_size(output.size, input.size, "out", "one for each element of the matrix");
    call.admit(input, "the matrix");
    call.admit(output, "out");
    const auto require_apart = [&](const auto&... members) {
      (call.require_apart(members.flat, written.flat, "the matrix",
                          detail::in_place_if_alike(members.shape, written.shape)),
       ...);
    };
    detail::with_members(require_apart, array.members);
    if (input.size == 0) return;
    algorithm::transform_rows(call, input, detail::bind_to<element>(op), output, f,
                              {array.shape().extent[0], array.shape().extent[1]});
  }
}

}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
