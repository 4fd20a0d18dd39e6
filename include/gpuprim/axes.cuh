// gpu::reduce_rows, reduce_columns and reduce_axes over an array: a cuda::std::mdspan of any
// strided layout, a gpu::reshape, or a gpu::zip of arrays. They only enqueue work. Results, indices
// and the order of a fold all count in row-major order.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/algorithm/axes/axes.cuh>
#include <gpuprim/core/array.cuh>
#include <gpuprim/operators.cuh>
#include <gpuprim/transform_rows.cuh>

#include <cuda/std/array>

#include <initializer_list>

namespace gpuprim {

// The axes to reduce, as {0, 2} or a container of int. It refers to them only during the call.
class axis_list {
 public:
  axis_list(const std::initializer_list<int>& axes) : axes_(axes.begin(), axes.size()) {}
  template <class Container, class = detail::if_container<const Container>>
  axis_list(const Container& axes) : axes_(axes.data(), axes.size()) {
    detail::require_contiguous(axes, "gpu::reduce_axes", "axes");
  }

  // Bit d is set if axis d is listed.
  unsigned mask(int rank, const char* call) const {
    unsigned listed = 0;
    for (const int axis : axes_) {
      detail::require_axis(axis, rank, call);
      if ((listed >> axis & 1U) != 0) {
        detail::fail(cudaErrorInvalidValue, call, "axis %d is repeated; list each axis once", axis);
      }
      listed |= 1U << axis;
    }
    return listed;
  }

 private:
  span<const int> axes_;
};

namespace detail {

// Names what keeps a call from compiling. `Rank` is the one that it needs, or 0 for any.
template <int Rank, class Array, class Op>
constexpr bool can_reduce_axes() {
  if constexpr (is_array_of_rank<Rank, Array>()) {
    constexpr bool fits =
        sizeof(state_t<typename array_t<Array>::value_type, Op>) <= column_storage_bytes;
    static_assert(
        fits,
        "gpuprim: a reduction over axes takes an operator whose state has at most 32 KiB; "
        "split the operator, or use reduce_batch.");
    return fits;
  }
  return false;
}

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace entry {

template <class Stated, class Array, class Out, class Op>
void checked_axes(const char* name, const Array& m, axis_list axes, Out& out, const Op& op,
                  stream_ref stream, workspace_ref workspace) {
  GPUPRIM_NVTX_RANGE(name);
  auto [input, shape] = detail::as_one_member(detail::as_array(m, name));
  using T = typename decltype(input)::value_type;
  using R = detail::bound_t<T, Op>;
  detail::require_element<Stated, T>();
  const detail::axes_layout layout = detail::split_axes(
      shape, axes.mask(shape.rank, name), detail::is_commutative<R>, detail::uses_index<R>);
  auto output = detail::describe_output<result_t<T, Op>>(out, name);

  const runtime::call call(name, stream, workspace);
  call.require_size(output.size, layout.kept.volume(), "out",
                    "one for each position along the axes that remain");
  call.admit(input, "the array");
  call.admit(output, "out");
  call.require_apart(input, output, "the array", detail::in_place::refused);
  if (output.size > 0) algorithm::reduce_axes(call, input, detail::bind_to<T>(op), output, layout);
}

}  // namespace entry

// One result for each position along the axes that are not listed.
template <class T = void, class Array, class Out, class Op, detail::if_operator<Op> = 0>
void reduce_axes(const Array& m, axis_list axes, Out&& out, const Op& op, stream_ref stream = {},
                 workspace_ref workspace = {}) {
  if constexpr (detail::can_reduce_axes<0, Array, Op>()) {
    entry::checked_axes<T>("gpu::reduce_axes", m, axes, out, op, stream, workspace);
  }
}

// One result for each row of a matrix.
template <class T = void, class Array, class Out, class Op, detail::if_operator<Op> = 0>
void reduce_rows(const Array& m, Out&& out, const Op& op, stream_ref stream = {},
                 workspace_ref workspace = {}) {
  if constexpr (detail::can_reduce_axes<2, Array, Op>()) {
    entry::checked_axes<T>("gpu::reduce_rows", m, {1}, out, op, stream, workspace);
  }
}

// One result for each column of a matrix.
template <class T = void, class Array, class Out, class Op, detail::if_operator<Op> = 0>
void reduce_columns(const Array& m, Out&& out, const Op& op, stream_ref stream = {},
                    workspace_ref workspace = {}) {
  if constexpr (detail::can_reduce_axes<2, Array, Op>()) {
    entry::checked_axes<T>("gpu::reduce_columns", m, {0}, out, op, stream, workspace);
  }
}

// ---- The same, for sums

template <class T = void, class Array, class Out>
void reduce_axes(const Array& m, axis_list axes, Out&& out, stream_ref stream = {},
                 workspace_ref workspace = {}) {
  gpuprim::reduce_axes<T>(m, axes, out, op::sum{}, stream, workspace);
}
template <class T = void, class Array, class Out>
void reduce_rows(const Array& m, Out&& out, stream_ref stream = {}, workspace_ref workspace = {}) {
  gpuprim::reduce_rows<T>(m, out, op::sum{}, stream, workspace);
}
template <class T = void, class Array, class Out>
void reduce_columns(const Array& m, Out&& out, stream_ref stream = {},
                    workspace_ref workspace = {}) {
  gpuprim::reduce_columns<T>(m, out, op::sum{}, stream, workspace);
}

}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
