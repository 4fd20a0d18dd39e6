// gpu::counted: an input whose size only the GPU knows.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/core/zip.cuh>

namespace gpuprim {
namespace detail {

// Its `size` is the most that it can have, which is what the host plans for. A task reads its
// elements through `settled`.
template <class Inner, class Count>
struct counted_input {
  using value_type = typename Inner::value_type;
  static constexpr bool coherent_loads = has_coherent_loads<Inner>;

  Inner inner;
  const Count* count;
  std::int64_t size;

  template <class Visit>
  void for_each_array(const Visit& visit) {
    inner.for_each_array(visit);
    visit(count, std::int64_t{1});
  }
};

// A slice no longer heeds the count.
template <class Inner, class Count>
GPUPRIM_HOST_DEVICE auto slice(const counted_input<Inner, Count>& in, std::int64_t first,
                               std::int64_t size) {
  return slice(in.inner, first, size);
}

template <class Inner, class Count>
counted_input<Inner, Count> as_input(const counted_input<Inner, Count>& in) {
  return in;
}

template <class Input>
using slice_call_t = decltype(slice(std::declval<const Input&>(), 0, 0));
template <class Input>
using sliced_t = evaluated_t<slice_call_t, Input>;

template <class Input>
inline constexpr bool is_counted = false;
template <class Inner, class Count>
inline constexpr bool is_counted<counted_input<Inner, Count>> = true;
template <class Indices, class... Members>
inline constexpr bool is_counted<zip_input<Indices, Members...>> = (is_counted<Members> || ...);

// An input's size as it is now.
template <class Input>
GPUPRIM_DEVICE std::int64_t current_size(const Input& in) {
  return in.size;
}
template <class Inner, class Count>
GPUPRIM_DEVICE std::int64_t current_size(const counted_input<Inner, Count>& in) {
  const auto most = static_cast<wide_integer_t<Count>>(min_of(in.size, current_size(in.inner)));
  return static_cast<std::int64_t>(clamped<wide_integer_t<Count>>(*in.count, 0, most));
}
template <std::size_t... Index, class... Members>
GPUPRIM_DEVICE std::int64_t current_size(
    const zip_input<std::index_sequence<Index...>, Members...>& in) {
  std::int64_t least = in.size;
  ((least = min_of(least, current_size(gpuprim::get<Index>(in.members)))), ...);
  return least;
}

// Calls visit(pointer) for each count.
template <class Input, class Visit>
void for_each_count(Input&, const Visit&) {}
template <class Inner, class Count, class Visit>
void for_each_count(counted_input<Inner, Count>& in, const Visit& visit) {
  for_each_count(in.inner, visit);
  visit(in.count);
}
template <std::size_t... Index, class... Members, class Visit>
void for_each_count(zip_input<std::index_sequence<Index...>, Members...>& in, const Visit& visit) {
  (for_each_count(gpuprim::get<Index>(in.members), visit), ...);
}

// The elements that an input has now.
template <class Input>
GPUPRIM_DEVICE sliced_t<Input> settled(const Input& in) {
  if constexpr (is_counted<Input>) {
    return slice(in, 0, current_size(in));
  } else {
    return in;
  }
}

template <class Input>
struct size_reader {
  Input in;

  GPUPRIM_DEVICE std::int64_t operator()(std::int64_t) const { return current_size(in); }
};

// Its one element is the size that an input has then.
template <class Input>
generated_input<size_reader<Input>> size_as_input(const Input& in) {
  return {{in}, 1};
}

template <class Pointer>
using pointee_t = bare_t<decltype(*raw_pointer(std::declval<const Pointer&>()))>;

template <class Pointer>
constexpr bool points_to_count() {
  if constexpr (compiles<pointee_t, Pointer>) {
    return is_integer<pointee_t<Pointer>> && sizeof(pointee_t<Pointer>) >= 4;
  }
  return false;
}

template <class Count, class First, class... Rest>
auto with_count(const Count* count, const First& first, const Rest&... rest) {
  return detail::zip_of(first.size, counted_input<First, Count>{first, count, first.size}, rest...);
}

}  // namespace detail

// The first *count elements of `in`. The GPU reads the count when the work runs, and clamps it to
// the size of `in`.
template <class In, class Pointer>
auto counted(const In& in, [[maybe_unused]] const Pointer& count) {
  static_assert(detail::points_to_count<Pointer>(),
                "gpuprim: the count of gpu::counted must be a pointer to a 32- or 64-bit integer; "
                "if the host knows the count, pass a shorter span.");
  const auto input = detail::describe_input<void>(in, "gpu::counted", "in");
  if constexpr (!detail::points_to_count<Pointer>()) {
    return input;
  } else if constexpr (detail::is_zip<detail::input_t<In>>) {
    // A zip is as short as its shortest member.
    const auto count_first = [&](const auto&... members) {
      return detail::with_count(detail::raw_pointer(count), members...);
    };
    return detail::with_members(count_first, input.members);
  } else {
    using counted = detail::counted_input<detail::input_t<In>, detail::pointee_t<Pointer>>;
    return counted{input, detail::raw_pointer(count), input.size};
  }
}

}  // namespace gpuprim
