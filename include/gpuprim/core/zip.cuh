// gpu::zip of flat inputs. core/array.cuh has that of arrays.
#pragma once

#include <gpuprim/core/input.cuh>

namespace gpuprim {
namespace detail {

// No member is a zip itself.
template <class Indices, class... Members>
struct zip_input;
template <std::size_t... Index, class... Members>
struct zip_input<std::index_sequence<Index...>, Members...> {
  using value_type = zipped<typename Members::value_type...>;
  static constexpr bool coherent_loads = (has_coherent_loads<Members> && ...);

  tuple<Members...> members;
  std::int64_t size;

  GPUPRIM_DEVICE value_type at(std::int64_t i) const {
    return value_type(gpuprim::get<Index>(members).at(i)...);
  }

  template <class Visit>
  void for_each_array(const Visit& visit) {
    (gpuprim::get<Index>(members).for_each_array(visit), ...);
  }
};

template <class Input>
inline constexpr bool is_zip = false;
template <class Indices, class... Members>
inline constexpr bool is_zip<zip_input<Indices, Members...>> = true;

template <class... Members>
GPUPRIM_HOST_DEVICE zip_input<std::index_sequence_for<Members...>, Members...> zip_of(
    std::int64_t size, const Members&... members) {
  return {tuple<Members...>(members...), size};
}

template <std::size_t... Index, class... Members>
GPUPRIM_HOST_DEVICE auto slice(const zip_input<std::index_sequence<Index...>, Members...>& in,
                               std::int64_t first, std::int64_t size) {
  return detail::zip_of(size, slice(gpuprim::get<Index>(in.members), first, size)...);
}

template <class Indices, class... Members>
zip_input<Indices, Members...> as_input(const zip_input<Indices, Members...>& in) {
  return in;
}

// Calls f with the members of all the tuples.
template <class F>
auto with_members(const F& f) {
  return f();
}
template <class F, std::size_t... Index, class... Ts, class... Rest>
auto with_members(const F& f, const tuple_leaves<std::index_sequence<Index...>, Ts...>& first,
                  const Rest&... rest) {
  return with_members([&](const auto&... later) { return f(leaf_at<Index>(first)..., later...); },
                      rest...);
}

// The members of a zip, of which any other input is the only one.
template <class Input>
tuple<Input> members_of(const Input& in) {
  return tuple<Input>(in);
}
template <class Indices, class... Members>
tuple<Members...> members_of(const zip_input<Indices, Members...>& in) {
  return in.members;
}

template <class First, class... Rest>
auto zip_inputs(const char* call, const First& first, const Rest&... rest) {
  const std::int64_t sizes[] = {first.size, rest.size...};
  for (const std::int64_t& size : sizes) {
    if (size != sizes[0]) {
      fail(cudaErrorInvalidValue, call,
           "input 1 has %lld elements but input %d has %lld; pass inputs of equal size",
           static_cast<long long>(sizes[0]), static_cast<int>(&size - sizes) + 1,
           static_cast<long long>(size));
    }
  }
  return with_members([&](const auto&... members) { return detail::zip_of(sizes[0], members...); },
                      members_of(first), members_of(rest)...);
}

// An mdspan or one of the library's arrays. One that is also a container counts as that.
template <class Array>
using if_has_extents = std::void_t<typename Array::extents_type>;
template <class Array>
inline constexpr bool is_array = compiles<if_has_extents, Array> && !is_container<const Array>;

}  // namespace detail

// Joins inputs of equal length. Every function downstream gets one argument for each, and for each
// member of one that is a zip itself.
template <class First, class... Rest,
          std::enable_if_t<!(detail::is_array<First> || ... || detail::is_array<Rest>), int> = 0>
auto zip(const First& first, const Rest&... rest) {
  return detail::zip_inputs("gpu::zip", detail::describe_input<void>(first, "gpu::zip", "an input"),
                            detail::describe_input<void>(rest, "gpu::zip", "an input")...);
}

}  // namespace gpuprim
