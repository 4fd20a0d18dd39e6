// gpu::reduce_segments and gpu::check_offsets.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/algorithm/segments/segments.cuh>
#include <gpuprim/core/offsets.cuh>
#include <gpuprim/reduce.cuh>

namespace gpuprim {
namespace detail {

template <class Offsets>
struct is_bad_offset {
  Offsets offsets;
  std::int64_t elements;

  GPUPRIM_DEVICE bool operator()(std::int64_t i) const {
    const auto now = settled(offsets);
    if (i >= now.size) return false;
    const auto offset = static_cast<std::int64_t>(now.at(i));
    return offset < 0 || offset > elements || (i > 0 && now.at(i) < now.at(i - 1));
  }
};

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
// out[s] reduces in[offsets[s]] up to in[offsets[s + 1]]; indices count from the segment's start.
// It only enqueues work. Bad offsets give meaningless results, but take no longer, and touch
// nothing outside the spans.
template <class T = void, class In = span<const T>, class Offsets, class Out, class Op,
          detail::if_operator<Op> = 0>
void reduce_segments(const In& in, const Offsets& offsets, Out&& out, const Op& op,
                     stream_ref stream = {}, workspace_ref workspace = {}) {
  constexpr const char* name = "gpu::reduce_segments";
  GPUPRIM_NVTX_RANGE(name);
  auto input = detail::describe_input<T>(in, name, "in");
  auto bounds = detail::describe_offsets(offsets, name);
  auto output = detail::describe_output<result_t<detail::element_t<In>, Op>>(out, name);
  const runtime::call call(name, stream, workspace);
  if (output.size == 0 && bounds.size == 0) return;
  call.require_size(bounds.size, output.size + 1, "offsets", "one more than out has");
  call.admit(input, "in");
  call.admit(bounds, "offsets");
  call.admit(output, "out");
  call.require_apart(input, output, "in", detail::in_place::refused);
  call.require_apart(bounds, output, "offsets", detail::in_place::refused);
  if (output.size == 0) return;
  using offset = detail::offset_t<decltype(bounds)>;
  if (sizeof(offset) == 4) {  // no offset reaches further
    input.size =
        detail::min_of(input.size, std::is_signed_v<offset> ? INT32_MAX : std::int64_t{UINT32_MAX});
  }
  if (input.size > detail::most_segmented_elements) {
    detail::fail(cudaErrorInvalidValue, name,
                 "in has %lld elements; reduce at most 2^41 in one call",
                 static_cast<long long>(input.size));
  }
  constexpr bool fits =
      sizeof(state_t<detail::element_t<In>, Op>) <= algorithm::largest_segment_state;
  static_assert(fits,
                "gpuprim: reduce_segments takes an operator whose state has at most 2560 bytes; "
                "split the operator, or use reduce_batch.");
  if constexpr (fits) {
    algorithm::reduce_segments(call, input, bounds, detail::bind_to<detail::element_t<In>>(op),
                               output);
  }
}

template <class T = void, class In = span<const T>, class Offsets, class Out>
void reduce_segments(const In& in, const Offsets& offsets, Out&& out, stream_ref stream = {},
                     workspace_ref workspace = {}) {
  gpuprim::reduce_segments<T>(in, offsets, out, op::sum{}, stream, workspace);
}

// Waits, and throws with the first offset that descends or lies outside an input of n elements.
template <class Offsets, class Count>
void check_offsets(const Offsets& offsets, Count n, stream_ref stream = {}) {
  GPUPRIM_NVTX_RANGE("gpu::check_offsets");
  auto bounds = detail::describe_offsets(offsets, "gpu::check_offsets");
  const runtime::call call("gpu::check_offsets", stream);
  call.admit(bounds, "offsets");
  const detail::is_bad_offset<decltype(bounds)> is_bad{bounds,
                                                       detail::checked_count(call.name(), n)};
  const auto [found, position] = algorithm::reduce_flat(
      call, gpuprim::generate(bounds.size, is_bad), detail::bind_to<bool>(op::argmax{}));
  if (found) {
    detail::fail(cudaErrorInvalidValue, call.name(),
                 "offsets[%lld] is bad; each offset must lie between 0 and %lld, and none may be "
                 "less than the one before it",
                 static_cast<long long>(position), static_cast<long long>(is_bad.elements));
  }
}

}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
