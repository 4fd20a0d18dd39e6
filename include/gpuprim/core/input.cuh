// The simple inputs, which are memory and a function of the index, and what every input has.
#pragma once

#include <gpuprim/core/elements.cuh>
#include <gpuprim/core/hooks.cuh>
#include <gpuprim/core/span.cuh>
#include <gpuprim/core/tuple.cuh>

namespace gpuprim {
namespace detail {

// An input has
//   value_type, size, at(i)
//   slice(in, first, size)   so many elements from `first` on
//   for_each_array(visit)    calls visit(pointer, length), for the host to check or replace memory

template <class T>
struct span_input {
  static_assert(copies_as_bytes<T>, "gpuprim: elements must be trivially copyable.");
  using value_type = T;
  static constexpr bool coherent_loads = true;

  const T* data;
  std::int64_t size;

  GPUPRIM_DEVICE T at(std::int64_t i) const { return load_element(data + i); }

  template <class Visit>
  void for_each_array(const Visit& visit) {
    visit(data, size);
  }
};

template <class T>
GPUPRIM_HOST_DEVICE span_input<T> slice(const span_input<T>& in, std::int64_t first,
                                        std::int64_t size) {
  return {in.data + first, size};
}

template <class Input>
inline constexpr bool is_span = false;
template <class T>
inline constexpr bool is_span<span_input<T>> = true;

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
  void for_each_array(const Visit&) {}
};

template <class F>
GPUPRIM_HOST_DEVICE generated_input<F> slice(const generated_input<F>& in, std::int64_t first,
                                             std::int64_t size) {
  return {in.f, size, in.first + first};
}

template <class Container>
span_input<std::remove_cv_t<item_t<const Container>>> as_input(const Container& items) {
  return {raw_pointer(items.data()), length_of(items)};
}
template <class T>
span_input<T> as_input(const span_input<T>& in) {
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
                "gpuprim: an input is a gpu::span, a container with data() and size(), a gpu::zip, "
                "gpu::generate or gpu::counted; wrap a pointer as gpu::span<const T>{pointer, n}.");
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
template <class Stated, class T>
void require_element() {
  static_assert(states_element<std::remove_cv_t<Stated>, T>,
                "gpuprim: the type in angle brackets must be the input's element type; leave it "
                "out, or convert the elements with gpu::op::map.");
}

template <class Stated, class In>
input_t<In> describe_unchecked_input([[maybe_unused]] const In& in) {
  require_element<Stated, element_t<In>>();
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

// An input of n elements, of which element i is f(i). It occupies no memory.
template <class Count, class F>
detail::generated_input<F> generate(Count n, F f) {
  return {f, detail::checked_count("gpu::generate", n)};
}

}  // namespace gpuprim
