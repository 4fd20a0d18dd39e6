// A trivially copyable tuple, which cuda::std::tuple is not in CUDA 12.4.
#pragma once

#include <gpuprim/core/utility.cuh>

namespace gpuprim {
namespace detail {

template <std::size_t Index, class T>
struct tuple_leaf {
  T value;
};

template <std::size_t Index, class T>
GPUPRIM_HOST_DEVICE T& leaf_at(tuple_leaf<Index, T>& leaf) {
  return leaf.value;
}
template <std::size_t Index, class T>
GPUPRIM_HOST_DEVICE const T& leaf_at(const tuple_leaf<Index, T>& leaf) {
  return leaf.value;
}
template <std::size_t Index, class T>
GPUPRIM_HOST_DEVICE type_is<T> leaf_type(const tuple_leaf<Index, T>*);

template <class Indices, class... Ts>
struct tuple_leaves;
template <std::size_t... Index, class... Ts>
struct tuple_leaves<std::index_sequence<Index...>, Ts...> : tuple_leaf<Index, Ts>... {
  tuple_leaves() = default;
  GPUPRIM_HOST_DEVICE explicit tuple_leaves(const Ts&... values)
      : tuple_leaf<Index, Ts>{values}... {}
};

}  // namespace detail

// What `fuse` returns. Read it with structured bindings or gpu::get.
template <class... Ts>
struct tuple : detail::tuple_leaves<std::index_sequence_for<Ts...>, Ts...> {
  using leaves = detail::tuple_leaves<std::index_sequence_for<Ts...>, Ts...>;
  using leaves::leaves;
};

// One element of a `zip`. Functions receive its members as separate arguments.
template <class... Ts>
struct zipped : tuple<Ts...> {
  using tuple<Ts...>::tuple;
};

template <std::size_t Index, class Tuple>
using tuple_element_t = typename decltype(detail::leaf_type<Index>(
    static_cast<const detail::bare_t<Tuple>*>(nullptr)))::type;

template <std::size_t Index, class... Ts>
GPUPRIM_HOST_DEVICE tuple_element_t<Index, tuple<Ts...>>& get(tuple<Ts...>& values) {
  return detail::leaf_at<Index>(values);
}
template <std::size_t Index, class... Ts>
GPUPRIM_HOST_DEVICE const tuple_element_t<Index, tuple<Ts...>>& get(const tuple<Ts...>& values) {
  return detail::leaf_at<Index>(values);
}
template <std::size_t Index, class... Ts>
GPUPRIM_HOST_DEVICE tuple_element_t<Index, tuple<Ts...>>&& get(tuple<Ts...>&& values) {
  return static_cast<tuple_element_t<Index, tuple<Ts...>>&&>(detail::leaf_at<Index>(values));
}

namespace detail {

template <class... Ts>
inline constexpr bool copies_as_bytes<tuple<Ts...>> = (copies_as_bytes<Ts> && ...);

template <class T>
inline constexpr bool is_zipped = false;
template <class... Ts>
inline constexpr bool is_zipped<zipped<Ts...>> = true;

template <class T>
struct call_result {
  template <class F, class... More>
  using type = returned_t<F, T, More...>;
};
template <class... Ts>
struct call_result<zipped<Ts...>> {
  template <class F, class... More>
  using type = returned_t<F, Ts..., More...>;
};

// What F returns for an element and perhaps more arguments, and whether it takes them at all.
template <class F, class T, class... More>
using call_result_t = bare_t<typename call_result<T>::template type<F, More...>>;
template <class F, class T, class... More>
inline constexpr bool takes_element = compiles<call_result_t, F, T, More...>;

// Calls f(x, more...), or f(a, b, ..., more...) for an element of a zip, and converts the answer.
template <class Result, class F, class T, class... More>
GPUPRIM_DEVICE Result call_on(const F& f, const T& x, const More&... more) {
  return static_cast<Result>(f(x, more...));
}
template <class Result, class F, class... Ts, std::size_t... Index, class... More>
GPUPRIM_DEVICE Result call_on_members(const F& f, const tuple<Ts...>& xs,
                                      std::index_sequence<Index...>, const More&... more) {
  return static_cast<Result>(f(gpuprim::get<Index>(xs)..., more...));
}
template <class Result, class F, class... Ts, class... More>
GPUPRIM_DEVICE Result call_on(const F& f, const zipped<Ts...>& xs, const More&... more) {
  return call_on_members<Result>(f, xs, std::index_sequence_for<Ts...>{}, more...);
}

}  // namespace detail
}  // namespace gpuprim

// NOLINTBEGIN(bugprone-std-namespace-modification): structured bindings ask for these
template <class... Ts>
struct std::tuple_size<gpuprim::tuple<Ts...>> {
  static constexpr size_t value = sizeof...(Ts);
};

template <size_t Index, class... Ts>
struct std::tuple_element<Index, gpuprim::tuple<Ts...>> {
  using type = gpuprim::tuple_element_t<Index, gpuprim::tuple<Ts...>>;
};
// NOLINTEND(bugprone-std-namespace-modification)

#if defined(__CUDACC_RTC__)  // which has no standard library to derive these
template <class... Ts>
struct std::tuple_size<const gpuprim::tuple<Ts...>> : std::tuple_size<gpuprim::tuple<Ts...>> {};

template <size_t Index, class... Ts>
struct std::tuple_element<Index, const gpuprim::tuple<Ts...>> {
  using type = const gpuprim::tuple_element_t<Index, gpuprim::tuple<Ts...>>;
};
#endif
