// An array of any strides as one flat input or output, whose elements count in a chosen order.
#pragma once

#include <gpuprim/core/output.cuh>
#include <gpuprim/core/shape.cuh>

namespace gpuprim::detail {

// `Inner` is an input or an output, and covers all that the strides reach.
template <class Inner, int Rank>
struct strided {
  using value_type = typename Inner::value_type;
  static constexpr bool coherent_loads = has_coherent_loads<Inner>;

  Inner inner;
  offset_map<Rank> map;
  std::int64_t size;
  std::int64_t first = 0;

  GPUPRIM_DEVICE auto locate(std::int64_t i) const { return map.locate(first + i); }

  GPUPRIM_DEVICE value_type at(std::int64_t i) const { return inner.at(locate(i).offset); }
  template <class Result>
  GPUPRIM_DEVICE void put(std::int64_t i, const Result& result) const {
    inner.put(locate(i).offset, result);
  }

  template <class Visit>
  void for_each_array(const Visit& visit) {
    inner.for_each_array(visit);
  }
};

template <class Inner, int Rank>
GPUPRIM_HOST_DEVICE strided<Inner, Rank> slice(const strided<Inner, Rank>& all, std::int64_t first,
                                               std::int64_t size) {
  return {all.inner, all.map, size, all.first + first};
}

// Strided memory that is only sliced within a run of stride 1, so that a slice is a span, or else
// only walked along its own loops.
template <class Span, int Rank>
struct in_runs : strided<Span, Rank> {};

template <class Span, int Rank>
GPUPRIM_DEVICE Span slice(const in_runs<Span, Rank>& all, std::int64_t first, std::int64_t size) {
  return slice(all.inner, all.locate(first).offset, size);
}

// An input or output that is plain or strided memory.
template <class Operand>
inline constexpr bool is_memory = is_span<Operand>;
template <class T>
inline constexpr bool is_memory<span_output<T>> = true;
template <class Inner, int Rank>
inline constexpr bool is_memory<strided<Inner, Rank>> = is_memory<Inner>;

template <class Span, int Rank>
inline constexpr bool is_memory<in_runs<Span, Rank>> = true;

template <class Operand>
inline constexpr bool is_strided = false;
template <class Inner, int Rank>
inline constexpr bool is_strided<strided<Inner, Rank>> = true;
template <class Span, int Rank>
inline constexpr bool is_strided<in_runs<Span, Rank>> = true;

// The same input or output, with its strided memory as in_runs.
template <class Operand>
Operand as_runs(const Operand& operand) {
  return operand;
}
template <class Span, int Rank, class = std::enable_if_t<is_memory<Span>>>
in_runs<Span, Rank> as_runs(const strided<Span, Rank>& all) {
  return {all};
}
template <class Indices, class... Members>
auto as_runs(const zip_input<Indices, Members...>& in) {
  return with_members(
      [&](const auto&... each) { return detail::zip_of(in.size, as_runs(each)...); }, in.members);
}

// Whether holds(its first element, its loops) is true of each memory in an operand.
template <class Operand, class Holds>
bool all_memory([[maybe_unused]] const Operand& operand, [[maybe_unused]] const Holds& holds) {
  if constexpr (is_zip<Operand>) {
    return with_members([&](const auto&... each) { return (all_memory(each, holds) && ...); },
                        operand.members);
  } else if constexpr (!is_memory<Operand>) {
    return true;
  } else if constexpr (is_strided<Operand>) {
    const auto count = static_cast<std::size_t>(operand.map.count);
    return holds(operand.inner.data, span<const dimension>(operand.map.loop, count));
  } else {
    const dimension all{operand.size, 1, 0};
    return holds(operand.data, span<const dimension>(&all, 1));
  }
}

}  // namespace gpuprim::detail
