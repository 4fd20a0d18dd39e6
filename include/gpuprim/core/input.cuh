// The three kinds of input: memory, a zip of memory, and a function of the index.
#pragma once

#include <gpuprim/core/elements.cuh>
#include <gpuprim/core/span.cuh>
#include <gpuprim/core/tuple.cuh>

namespace gpuprim {
namespace detail {

// Each input has value_type, size, at(i), and for_each_pointer(visit), which lets host code check
// or replace the memory behind it.

template <class T>
struct span_input {
  static_assert(copies_as_bytes<T>, "gpuprim: elements must be trivially copyable.");
  using value_type = T;
  static constexpr bool coherent_loads = true;

  const T* data;
  std::int64_t size;

  GPUPRIM_DEVICE T at(std::int64_t i) const { return load_element(data + i); }

  template <class Visit>
  void for_each_pointer(const Visit& visit) {
    visit(data);
  }
};

template <class Indices, class... Ts>
struct zip_input;
template <std::size_t... Index, class... Ts>
struct zip_input<std::index_sequence<Index...>, Ts...> {
  using value_type = zipped<Ts...>;
  static constexpr bool coherent_loads = true;

  tuple<const Ts*...> data;
  std::int64_t size;

  GPUPRIM_DEVICE value_type at(std::int64_t i) const {
    return value_type(load_element(gpuprim::get<Index>(data) + i)...);
  }

  template <class Visit>
  void for_each_pointer(const Visit& visit) {
    (visit(gpuprim::get<Index>(data)), ...);
  }
};

template <class F>
struct generated_input {
  static_assert(!hides_return_type<F>,
                "gpuprim: the host cannot see what this __device__ lambda returns; give it a "
                "trailing return type, as in [] __device__ (std::int64_t i) -> float {...}.");
  using value_type = call_result_t<F, std::int64_t>;

  F f;
  std::int64_t size;
  std::int64_t first = 0;

  GPUPRIM_DEVICE value_type at(std::int64_t i) const { return f(first + i); }

  template <class Visit>
  void for_each_pointer(const Visit&) {}
};

template <class Container>
span_input<std::remove_cv_t<item_t<const Container>>> as_input(const Container& items) {
  return {raw_pointer(items.data()), length_of(items)};
}
template <class Indices, class... Ts>
zip_input<Indices, Ts...> as_input(const zip_input<Indices, Ts...>& in) {
  return in;
}
template <class F>
generated_input<F> as_input(const generated_input<F>& in) {
  return in;
}

template <class In>
using as_input_t = decltype(as_input(std::declval<const In&>()));

template <class In, bool = compiles<as_input_t, In>>
struct input_traits {
  using type = as_input_t<In>;
};
template <class In>
struct input_traits<In, false> {
  static_assert(sizeof(In) == 0,
                "gpuprim: an input is a gpu::span, a container with data() and size(), a gpu::zip "
                "or a gpu::generate; wrap a pointer as gpu::span<const T>{pointer, n}.");
  using type = span_input<int>;
};

template <class In>
using input_t = typename input_traits<In>::type;
template <class In>
using element_t = typename input_t<In>::value_type;

template <class Stated, class T>
inline constexpr bool states_element = std::is_void_v<Stated> || std::is_same_v<Stated, T>;
template <class Stated, class... Ts>
inline constexpr bool states_element<Stated, zipped<Ts...>> =
    std::is_void_v<Stated> || std::is_same_v<Stated, zipped<Ts...>> ||
    (std::is_same_v<Stated, Ts> && ...);

// `Stated` is the element type that the caller wrote out, as in reduce<int>, or void.
template <class Stated, class In>
input_t<In> describe_unchecked_input([[maybe_unused]] const In& in) {
  static_assert(states_element<std::remove_cv_t<Stated>, element_t<In>>,
                "gpuprim: the type in angle brackets must be the input's element type; leave it "
                "out, or convert the elements with gpu::op::map.");
  if constexpr (compiles<as_input_t, In>) {
    return as_input(in);
  } else {
    return {};
  }
}

template <class Stated, class In>
input_t<In> describe_input(const In& in, const char* call, argument_name argument) {
  require_contiguous(in, call, argument);
  return describe_unchecked_input<Stated>(in);
}

// Elements [first, first + size) of an input.
template <class T>
GPUPRIM_HOST_DEVICE span_input<T> slice(const span_input<T>& in, std::int64_t first,
                                        std::int64_t size) {
  return {in.data + first, size};
}
template <std::size_t... Index, class... Ts,
          class Zip = zip_input<std::index_sequence<Index...>, Ts...>>
GPUPRIM_HOST_DEVICE Zip slice(const zip_input<std::index_sequence<Index...>, Ts...>& in,
                              std::int64_t first, std::int64_t size) {
  return {tuple<const Ts*...>((gpuprim::get<Index>(in.data) + first)...), size};
}
template <class F>
GPUPRIM_HOST_DEVICE generated_input<F> slice(const generated_input<F>& in, std::int64_t first,
                                             std::int64_t size) {
  return {in.f, size, in.first + first};
}

template <class... Containers>
struct zip_of {
  using type = zip_input<std::index_sequence_for<Containers...>,
                         typename input_traits<Containers>::type::value_type...>;
};
template <class... Containers>
using zip_t = typename zip_of<Containers...>::type;

template <class First, class... Rest>
zip_t<First, Rest...> zip_for(const char* call, const First& first, const Rest&... rest) {
  static_assert((is_container<const First> && ... && is_container<const Rest>),
                "gpuprim: gpu::zip joins spans or containers with data() and size().");
  require_contiguous(first, call, "an input");
  (require_contiguous(rest, call, "an input"), ...);
  const std::int64_t sizes[] = {length_of(first), length_of(rest)...};
  for (const std::int64_t& size : sizes) {
    if (size != sizes[0]) {
      fail(cudaErrorInvalidValue, call,
           "input 1 has %lld elements but input %d has %lld; pass inputs of equal size",
           static_cast<long long>(sizes[0]), static_cast<int>(&size - sizes) + 1,
           static_cast<long long>(size));
    }
  }
  using pointers = decltype(zip_t<First, Rest...>::data);
  return {pointers(raw_pointer(first.data()), raw_pointer(rest.data())...), sizes[0]};
}

template <class Count>
std::int64_t checked_count(const char* call, Count n) {
  static_assert(std::is_integral_v<Count>, "gpuprim: the count n must be an integer.");
  const auto count = static_cast<std::int64_t>(n);
  if (count < 0) {
    fail(cudaErrorInvalidValue, call, "n is %lld; pass a count of zero or more",
         static_cast<long long>(count));
  }
  return count;
}

}  // namespace detail

// Joins spans of equal length. Every function downstream gets one argument per span.
template <class First, class... Rest>
detail::zip_t<First, Rest...> zip(const First& first, const Rest&... rest) {
  return detail::zip_for("gpu::zip", first, rest...);
}

// An input of n elements, of which element i is f(i). It occupies no memory.
template <class Count, class F>
detail::generated_input<F> generate(Count n, F f) {
  return {f, detail::checked_count("gpu::generate", n)};
}

}  // namespace gpuprim
