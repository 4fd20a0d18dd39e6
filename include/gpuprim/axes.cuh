// gpu::reduce_rows, reduce_columns and reduce_axes over a cuda::std::mdspan of any strided layout.
// They only enqueue work. Results, indices and the order of a fold all count in row-major order.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/engine/columns.cuh>
#include <gpuprim/engine/rows.cuh>
#include <gpuprim/engine/thin.cuh>
#include <gpuprim/operators.cuh>

#include <cuda/std/array>
#include <cuda/std/mdspan>

#include <initializer_list>

namespace gpu {

// The axes to reduce, as {0, 2} or a container of int. It refers to them only during the call.
class axis_list {
 public:
  axis_list(const std::initializer_list<int>& axes) : axes_(axes.begin(), axes.size()) {}
  template <class Container, class = detail::contiguous_t<const Container>>
  axis_list(const Container& axes) : axes_(axes.data(), axes.size()) {}

  // Bit d is set if axis d is listed.
  unsigned mask(int rank, const char* call) const {
    unsigned listed = 0;
    for (const int axis : axes_) {
      if (axis < 0 || axis >= rank) {
        detail::fail(cudaErrorInvalidValue, call,
                     "axis %d is out of range; an array of rank %d has the axes 0 to %d", axis,
                     rank, rank - 1);
      }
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

inline namespace GPUPRIM_PER_BUILD {
namespace engine {

template <class Mdspan>
detail::strided_shape shape_of(const Mdspan& m, const char* call) {
  static_assert(Mdspan::rank() <= detail::most_dimensions && Mdspan::is_always_strided() &&
                    std::is_lvalue_reference_v<typename Mdspan::reference>,
                "gpuprim: the array must be an mdspan over plain memory, with a strided layout and "
                "at most 8 dimensions.");
  detail::strided_shape shape{static_cast<int>(Mdspan::rank()), {}, {}};
  if constexpr (Mdspan::rank() > 0) {
    for (std::size_t d = 0; d < Mdspan::rank(); ++d) {
      shape.extent[d] = static_cast<std::int64_t>(m.extent(d));
      shape.stride[d] = static_cast<std::int64_t>(m.stride(d));
      if (shape.extent[d] < 0 || shape.stride[d] < 0) {
        detail::fail(cudaErrorInvalidValue, call,
                     "axis %zu has a negative extent or stride; is the mdspan's index type too "
                     "narrow?",
                     d);
      }
    }
  }
  return shape;
}

template <class Stated, class Mdspan, class Out, class Op>
void checked_axes(const char* name, const Mdspan& m, axis_list axes, Out& out, const Op& op,
                  stream_ref stream, workspace_ref workspace) {
  GPUPRIM_NVTX_RANGE(name);
  using T = typename Mdspan::value_type;
  using R = detail::bound_t<T, Op>;
  const detail::strided_shape shape = shape_of(m, name);
  const detail::axes_layout layout = detail::split_axes(
      shape, axes.mask(shape.rank, name), detail::is_commutative<R>, detail::uses_index<R>);
  auto input = detail::describe_input<Stated>(
      span<const T>(m.data_handle(), static_cast<std::size_t>(shape.reach())));
  auto output = detail::describe_output<result_t<T, Op>>(out);

  const runtime::call call(name, stream, workspace);
  call.require_size(output.size, layout.kept.volume(), "out",
                    "one for each position along the axes that remain");
  call.admit(input, "the array");
  call.admit(output, "out");
  call.require_apart(input, output, "the array", detail::in_place::refused);
  if (output.size == 0) return;

  constexpr detail::work_traits work = detail::traits_of<detail::span_input<T>, R>();
  if (detail::is_thin(layout, work, detail::column_width<R>(input.data, layout))) {
    engine::reduce_thin(call, input.data, detail::bind_to<T>(op), output, layout);
  } else if (detail::has_runs(layout) && !detail::has_runs_as_columns(layout, work)) {
    engine::reduce_rows(call, input, detail::bind_to<T>(op), output, layout);
  } else {
    engine::reduce_columns(call, input.data, detail::bind_to<T>(op), output, layout);
  }
}

}  // namespace engine

// One result for each position along the axes that are not listed.
template <class T = void, class Mdspan, class Out, class Op, detail::if_operator<Op> = 0>
void reduce_axes(const Mdspan& m, axis_list axes, Out&& out, const Op& op, stream_ref stream = {},
                 workspace_ref workspace = {}) {
  engine::checked_axes<T>("gpu::reduce_axes", m, axes, out, op, stream, workspace);
}

// One result for each row of a matrix.
template <class T = void, class Mdspan, class Out, class Op, detail::if_operator<Op> = 0>
void reduce_rows(const Mdspan& m, Out&& out, const Op& op, stream_ref stream = {},
                 workspace_ref workspace = {}) {
  static_assert(Mdspan::rank() == 2, "gpuprim: reduce_rows takes a matrix; use reduce_axes.");
  engine::checked_axes<T>("gpu::reduce_rows", m, {1}, out, op, stream, workspace);
}

// One result for each column of a matrix.
template <class T = void, class Mdspan, class Out, class Op, detail::if_operator<Op> = 0>
void reduce_columns(const Mdspan& m, Out&& out, const Op& op, stream_ref stream = {},
                    workspace_ref workspace = {}) {
  static_assert(Mdspan::rank() == 2, "gpuprim: reduce_columns takes a matrix; use reduce_axes.");
  engine::checked_axes<T>("gpu::reduce_columns", m, {0}, out, op, stream, workspace);
}

// ---- The same, for sums

template <class T = void, class Mdspan, class Out>
void reduce_axes(const Mdspan& m, axis_list axes, Out&& out, stream_ref stream = {},
                 workspace_ref workspace = {}) {
  gpu::reduce_axes<T>(m, axes, out, op::sum{}, stream, workspace);
}
template <class T = void, class Mdspan, class Out>
void reduce_rows(const Mdspan& m, Out&& out, stream_ref stream = {}, workspace_ref workspace = {}) {
  gpu::reduce_rows<T>(m, out, op::sum{}, stream, workspace);
}
template <class T = void, class Mdspan, class Out>
void reduce_columns(const Mdspan& m, Out&& out, stream_ref stream = {},
                    workspace_ref workspace = {}) {
  gpu::reduce_columns<T>(m, out, op::sum{}, stream, workspace);
}

}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpu

#include <gpuprim/platform/restore_macros.cuh>
