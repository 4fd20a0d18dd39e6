// gpu::reduce_rows, reduce_columns and reduce_axes over a cuda::std::mdspan of any strided layout.
// They only enqueue work. Results, indices and the order of a fold all count in row-major order.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/algorithm/axes/axes.cuh>
#include <gpuprim/operators.cuh>

#include <cuda/std/array>
#include <cuda/std/mdspan>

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

namespace detail {

template <class Mdspan>
using strided_array_t =
    std::enable_if_t<Mdspan::rank() <= most_dimensions && Mdspan::is_always_strided() &&
                     std::is_lvalue_reference_v<typename Mdspan::reference>>;

// Names what keeps a call from compiling. `Rank` is the one that it needs, or 0 for any.
template <std::size_t Rank, class Mdspan, class Op>
constexpr bool can_reduce_axes() {
  constexpr bool is_array = compiles<strided_array_t, Mdspan>;
  static_assert(
      is_array,
      "gpuprim: the array must be an mdspan over plain memory, with a strided layout and "
      "at most 8 dimensions; wrap a pointer as cuda::std::mdspan(pointer, rows, columns).");
  if constexpr (is_array) {
    constexpr bool has_rank = Rank == 0 || Mdspan::rank() == Rank;
    static_assert(has_rank,
                  "gpuprim: reduce_rows and reduce_columns take a matrix; use reduce_axes.");
    constexpr bool fits = sizeof(state_t<typename Mdspan::value_type, Op>) <= column_storage_bytes;
    static_assert(
        fits,
        "gpuprim: a reduction over axes takes an operator whose state has at most 32 KiB; "
        "split the operator, or use reduce_batch.");
    return has_rank && fits;
  }
  return false;
}

template <class Mdspan>
strided_shape shape_of(const Mdspan& m, const char* call) {
  strided_shape shape{static_cast<int>(Mdspan::rank()), {}, {}};
  if constexpr (Mdspan::rank() > 0) {
    for (std::size_t d = 0; d < Mdspan::rank(); ++d) {
      shape.extent[d] = static_cast<std::int64_t>(m.extent(d));
      shape.stride[d] = static_cast<std::int64_t>(m.stride(d));
      if (shape.extent[d] < 0) {
        fail(cudaErrorInvalidValue, call,
             "axis %zu has a negative extent; is the mdspan's index type too narrow?", d);
      }
      if (shape.stride[d] < 0) {
        fail(cudaErrorInvalidValue, call,
             "axis %zu has the negative stride %lld; start from that axis's other end, with a "
             "positive stride",
             d, static_cast<long long>(shape.stride[d]));
      }
    }
  }
  return shape;
}

// A layout of the user's may put the first element anywhere.
template <class Mdspan, std::size_t... Axis>
const typename Mdspan::value_type* first_element(const Mdspan& m, std::index_sequence<Axis...>) {
  using index = typename Mdspan::index_type;
  if (((m.extent(Axis) == 0) || ...)) return m.data_handle();
  return m.data_handle() + m.mapping()(index{0 * Axis}...);
}

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace entry {

template <class Stated, class Mdspan, class Out, class Op>
void checked_axes(const char* name, const Mdspan& m, axis_list axes, Out& out, const Op& op,
                  stream_ref stream, workspace_ref workspace) {
  GPUPRIM_NVTX_RANGE(name);
  using T = typename Mdspan::value_type;
  using R = detail::bound_t<T, Op>;
  const detail::strided_shape shape = detail::shape_of(m, name);
  const detail::axes_layout layout = detail::split_axes(
      shape, axes.mask(shape.rank, name), detail::is_commutative<R>, detail::uses_index<R>);
  const span<const T> memory(detail::first_element(m, std::make_index_sequence<Mdspan::rank()>{}),
                             static_cast<std::size_t>(shape.reach()));
  auto input = detail::describe_input<Stated>(memory, name, "the array");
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
template <class T = void, class Mdspan, class Out, class Op, detail::if_operator<Op> = 0>
void reduce_axes(const Mdspan& m, axis_list axes, Out&& out, const Op& op, stream_ref stream = {},
                 workspace_ref workspace = {}) {
  if constexpr (detail::can_reduce_axes<0, Mdspan, Op>()) {
    entry::checked_axes<T>("gpu::reduce_axes", m, axes, out, op, stream, workspace);
  }
}

// One result for each row of a matrix.
template <class T = void, class Mdspan, class Out, class Op, detail::if_operator<Op> = 0>
void reduce_rows(const Mdspan& m, Out&& out, const Op& op, stream_ref stream = {},
                 workspace_ref workspace = {}) {
  if constexpr (detail::can_reduce_axes<2, Mdspan, Op>()) {
    entry::checked_axes<T>("gpu::reduce_rows", m, {1}, out, op, stream, workspace);
  }
}

// One result for each column of a matrix.
template <class T = void, class Mdspan, class Out, class Op, detail::if_operator<Op> = 0>
void reduce_columns(const Mdspan& m, Out&& out, const Op& op, stream_ref stream = {},
                    workspace_ref workspace = {}) {
  if constexpr (detail::can_reduce_axes<2, Mdspan, Op>()) {
    entry::checked_axes<T>("gpu::reduce_columns", m, {0}, out, op, stream, workspace);
  }
}

// ---- The same, for sums

template <class T = void, class Mdspan, class Out>
void reduce_axes(const Mdspan& m, axis_list axes, Out&& out, stream_ref stream = {},
                 workspace_ref workspace = {}) {
  gpuprim::reduce_axes<T>(m, axes, out, op::sum{}, stream, workspace);
}
template <class T = void, class Mdspan, class Out>
void reduce_rows(const Mdspan& m, Out&& out, stream_ref stream = {}, workspace_ref workspace = {}) {
  gpuprim::reduce_rows<T>(m, out, op::sum{}, stream, workspace);
}
template <class T = void, class Mdspan, class Out>
void reduce_columns(const Mdspan& m, Out&& out, stream_ref stream = {},
                    workspace_ref workspace = {}) {
  gpuprim::reduce_columns<T>(m, out, op::sum{}, stream, workspace);
}

}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
