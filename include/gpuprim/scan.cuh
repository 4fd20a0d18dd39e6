// Scans: of a whole input, within segments, and along an axis. Each takes one launch, and only
// enqueues it. `out` holds gpu::result_t<T, Op>, and may be exactly the input.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/algorithm/scan/columns.cuh>
#include <gpuprim/core/array_output.cuh>
#include <gpuprim/core/offsets.cuh>
#include <gpuprim/operators.cuh>

namespace gpuprim {
namespace detail {

// An mdspan holds results exactly, as any other output does, unless it is narrowed.
template <class Array, class Out, class Op>
constexpr bool can_scan_axis() {
  if constexpr (is_array_of_rank<0, Array>()) {
    using result = result_t<typename array_t<Array>::value_type, Op>;
    constexpr bool is_writable = is_array_output<array_t<Array>::rank, Out>();
    static_assert(is_writable,
                  "gpuprim: the out of a scan along an axis must be a writable gpu::span or "
                  "container, an mdspan of the array's rank, or a gpu::sink.");
    if constexpr (is_writable) {
      return takes_results<
          typename flat_like<std::conditional_t<is_array<Out>, bare_t<Out>, Out>>::type, result>();
    }
  }
  return false;
}

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace entry {

template <class Input, class Output>
void admit_scan(const runtime::call& call, Input& in, Output& out, bool takes_total) {
  const bool has_total = takes_total && out.size == in.size + 1;
  if (!has_total) {
    call.require_size(out.size, in.size, "out",
                      takes_total ? "one for each element of in, or one more for the total"
                                  : "one for each element of in");
  }
  call.admit(in, "in");
  call.admit(out, "out");
  call.require_apart(in, slice(out, 0, in.size), "in", detail::in_place::allowed);
  call.require_apart(in, slice(out, in.size, out.size - in.size), "in", detail::in_place::refused);
}

template <detail::scan_kind Kind, class Stated, class In, class Out, class Op>
void checked_scan(const char* name, const In& in, Out& out, const Op& op, stream_ref stream,
                  workspace_ref workspace) {
  GPUPRIM_NVTX_RANGE(name);
  using T = detail::element_t<In>;
  auto input = detail::describe_input<Stated>(in, name, "in");
  auto output = detail::describe_output<result_t<T, Op>>(out, name);
  const runtime::call call(name, stream, workspace);
  admit_scan(call, input, output, Kind == detail::scan_kind::exclusive);
  algorithm::scan_flat<Kind>(call, input, detail::one_segment{}, detail::bind_to<T>(op), output);
}

template <detail::scan_kind Kind, class Stated, class In, class Offsets, class Out, class Op>
void checked_scan_segments(const char* name, const In& in, const Offsets& offsets, Out& out,
                           const Op& op, stream_ref stream, workspace_ref workspace) {
  GPUPRIM_NVTX_RANGE(name);
  using T = detail::element_t<In>;
  auto input = detail::describe_input<Stated>(in, name, "in");
  auto bounds = detail::describe_offsets(offsets, name);
  auto output = detail::describe_output<result_t<T, Op>>(out, name);
  const runtime::call call(name, stream, workspace);
  admit_scan(call, input, output, false);
  call.admit(bounds, "offsets");
  call.require_apart(bounds, output, "offsets", detail::in_place::refused);
  if (bounds.size < 2) return;
  algorithm::scan_flat<Kind>(call, input, detail::segments_at<decltype(bounds)>{bounds},
                             detail::bind_to<T>(op), output);
}

template <detail::scan_kind Kind, class Stated, class Array, class Out, class Op>
void checked_scan_axis(const char* name, const Array& m, int axis, Out& out, const Op& op,
                       stream_ref stream, workspace_ref workspace) {
  if constexpr (detail::can_scan_axis<Array, Out, Op>()) {
    GPUPRIM_NVTX_RANGE(name);
    using T = typename detail::array_t<Array>::value_type;
    detail::require_element<Stated, T>();
    const auto array = detail::as_array(m, name);
    auto [input, shape] = detail::as_one_member(array);
    detail::require_axis(axis, shape.rank, name);
    auto written = detail::describe_array_output(out, shape, name, "the array");

    const runtime::call call(name, stream, workspace);
    call.require_size(written.flat.size, written.shape.reach(), "out",
                      "one for each element of the array");
    call.require_arrays_apart(array, written, "the array");
    call.admit(input, "the array");
    call.admit(written.flat, "out");
    if (shape.volume() == 0) return;
    algorithm::scan_axis<Kind>(call, input, {shape, written.shape, axis}, detail::bind_to<T>(op),
                               written.flat);
  }
}

}  // namespace entry

// Result i covers the elements 0 to i.
template <class T = void, class In = span<const T>, class Out, class Op,
          detail::if_operator<Op> = 0>
void inclusive_scan(const In& in, Out&& out, const Op& op, stream_ref stream = {},
                    workspace_ref workspace = {}) {
  entry::checked_scan<detail::scan_kind::inclusive, T>("gpu::inclusive_scan", in, out, op, stream,
                                                       workspace);
}

// Result i covers the elements before i. `out` may have one more element, for the total.
template <class T = void, class In = span<const T>, class Out, class Op,
          detail::if_operator<Op> = 0>
void exclusive_scan(const In& in, Out&& out, const Op& op, stream_ref stream = {},
                    workspace_ref workspace = {}) {
  entry::checked_scan<detail::scan_kind::exclusive, T>("gpu::exclusive_scan", in, out, op, stream,
                                                       workspace);
}

// These two scan each segment apart. `out` is as long as `in`, and is untouched outside the
// segments. Indices count from the segment's start.
template <class T = void, class In = span<const T>, class Offsets, class Out, class Op,
          detail::if_operator<Op> = 0>
void inclusive_scan_segments(const In& in, const Offsets& offsets, Out&& out, const Op& op,
                             stream_ref stream = {}, workspace_ref workspace = {}) {
  entry::checked_scan_segments<detail::scan_kind::inclusive, T>(
      "gpu::inclusive_scan_segments", in, offsets, out, op, stream, workspace);
}
template <class T = void, class In = span<const T>, class Offsets, class Out, class Op,
          detail::if_operator<Op> = 0>
void exclusive_scan_segments(const In& in, const Offsets& offsets, Out&& out, const Op& op,
                             stream_ref stream = {}, workspace_ref workspace = {}) {
  entry::checked_scan_segments<detail::scan_kind::exclusive, T>(
      "gpu::exclusive_scan_segments", in, offsets, out, op, stream, workspace);
}

// These two scan along one axis. `out` is a row-major container of m's size or an mdspan of its
// extents. Indices count along the axis.
template <class T = void, class Array, class Out, class Op, detail::if_operator<Op> = 0>
void inclusive_scan_axis(const Array& m, int axis, Out&& out, const Op& op, stream_ref stream = {},
                         workspace_ref workspace = {}) {
  entry::checked_scan_axis<detail::scan_kind::inclusive, T>("gpu::inclusive_scan_axis", m, axis,
                                                            out, op, stream, workspace);
}
template <class T = void, class Array, class Out, class Op, detail::if_operator<Op> = 0>
void exclusive_scan_axis(const Array& m, int axis, Out&& out, const Op& op, stream_ref stream = {},
                         workspace_ref workspace = {}) {
  entry::checked_scan_axis<detail::scan_kind::exclusive, T>("gpu::exclusive_scan_axis", m, axis,
                                                            out, op, stream, workspace);
}

// ---- The same, for sums

template <class T = void, class In = span<const T>, class Out>
void inclusive_scan(const In& in, Out&& out, stream_ref stream = {}, workspace_ref workspace = {}) {
  gpuprim::inclusive_scan<T>(in, out, op::sum{}, stream, workspace);
}
template <class T = void, class In = span<const T>, class Out>
void exclusive_scan(const In& in, Out&& out, stream_ref stream = {}, workspace_ref workspace = {}) {
  gpuprim::exclusive_scan<T>(in, out, op::sum{}, stream, workspace);
}
template <class T = void, class In = span<const T>, class Offsets, class Out>
void inclusive_scan_segments(const In& in, const Offsets& offsets, Out&& out,
                             stream_ref stream = {}, workspace_ref workspace = {}) {
  gpuprim::inclusive_scan_segments<T>(in, offsets, out, op::sum{}, stream, workspace);
}
template <class T = void, class In = span<const T>, class Offsets, class Out>
void exclusive_scan_segments(const In& in, const Offsets& offsets, Out&& out,
                             stream_ref stream = {}, workspace_ref workspace = {}) {
  gpuprim::exclusive_scan_segments<T>(in, offsets, out, op::sum{}, stream, workspace);
}
template <class T = void, class Array, class Out>
void inclusive_scan_axis(const Array& m, int axis, Out&& out, stream_ref stream = {},
                         workspace_ref workspace = {}) {
  gpuprim::inclusive_scan_axis<T>(m, axis, out, op::sum{}, stream, workspace);
}
template <class T = void, class Array, class Out>
void exclusive_scan_axis(const Array& m, int axis, Out&& out, stream_ref stream = {},
                         workspace_ref workspace = {}) {
  gpuprim::exclusive_scan_axis<T>(m, axis, out, op::sum{}, stream, workspace);
}

}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
