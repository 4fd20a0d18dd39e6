// The two kinds of output: memory, and a function that takes each result.
#pragma once

#include <gpuprim/core/components.cuh>
#include <gpuprim/core/counted.cuh>
#include <gpuprim/platform/intrinsics.cuh>

namespace gpuprim {
namespace detail {

// An output has size and put(i, result), and slice and for_each_array as an input does.

template <class T>
struct span_output {
  using value_type = T;
  static constexpr bool coherent_loads = true;

  T* data;
  std::int64_t size;

  template <class Result>
  GPUPRIM_DEVICE void put(std::int64_t i, const Result& result) const {
    const T value = converted<T>(result);
    constexpr int bytes = size_of<T>;
    if constexpr (alignof(T) % 8 == 0 && bytes > 8 && bytes <= 64) {
      // With its padding: memory must first read any sector that is written only in part.
      if constexpr (bytes % 16 == 0) {
        if (reinterpret_cast<std::uintptr_t>(data) % 16 == 0) {
          return store_in_words<uint4>(data + i, value);
        }
      }
      store_in_words<uint2>(data + i, value);
    } else {
      data[i] = value;
    }
  }

  template <class Visit>
  void for_each_array(const Visit& visit) {
    visit(data, size);
  }
};

template <class T>
GPUPRIM_HOST_DEVICE span_output<T> slice(const span_output<T>& out, std::int64_t first,
                                         std::int64_t size) {
  return {out.data + first, size};
}

// Memory that the user allows to take results of another type.
template <class T>
struct narrowed_output : span_output<T> {};

template <class Mdspan>
struct narrowed_mdspan : Mdspan {};

template <class F>
struct sink_output {
  F f;
  std::int64_t size;
  std::int64_t first = 0;

  template <class Result>
  GPUPRIM_DEVICE void put(std::int64_t i, const Result& result) const {
    f(first + i, result);
  }

  template <class Visit>
  void for_each_array(const Visit&) {}
};

template <class F>
GPUPRIM_HOST_DEVICE sink_output<F> slice(const sink_output<F>& out, std::int64_t first,
                                         std::int64_t size) {
  return {out.f, size, out.first + first};
}

template <class T>
inline constexpr bool is_narrowed = false;
template <class T>
inline constexpr bool is_narrowed<narrowed_output<T>> = true;

template <class T>
inline constexpr bool is_sink = false;
template <class F>
inline constexpr bool is_sink<sink_output<F>> = true;

template <class Container>
span_output<item_t<Container>> as_output(Container& items) {
  return {raw_pointer(items.data()), length_of(items)};
}
template <class Pointer, class = std::enable_if_t<!is_container<Pointer>>>
auto as_output(const Pointer& pointer)
    -> span_output<std::remove_pointer_t<decltype(raw_pointer(pointer))>> {
  return {raw_pointer(pointer), 1};
}
template <class T>
span_output<T> as_output(const narrowed_output<T>& out) {
  return out;
}
template <class F>
sink_output<F> as_output(const sink_output<F>& out) {
  return out;
}

template <class Out>
using output_t = decltype(as_output(std::declval<Out&>()));

// long and long long are one type to the user.
template <class Stored, class Result>
inline constexpr bool stores_exactly =
    std::is_same_v<Stored, Result> ||
    (is_integer<Stored> && is_integer<Result> && !std::is_const_v<Stored> && sizeof(Stored) == 8 &&
     sizeof(Result) == 8 && std::is_signed_v<Stored> == std::is_signed_v<Result>);

template <class Out, class Result>
using put_exactly_t = std::enable_if_t<stores_exactly<typename output_t<Out>::value_type, Result>>;
template <class Out, class Result>
using put_narrowed_t = std::enable_if_t<is_narrowed<bare_t<Out>> &&
                                        is_convertible<typename output_t<Out>::value_type, Result>>;
template <class Out, class Result>
using put_to_sink_t = returned_t<decltype(output_t<Out>::f), std::int64_t, Result>;

// An output holds Result, and never converts it silently. If not, this says what is wrong.
template <class Out, class Result>
constexpr bool takes_results() {
  constexpr bool takes = compiles<put_exactly_t, Out, Result> ||
                         compiles<put_narrowed_t, Out, Result> ||
                         compiles<put_to_sink_t, Out, Result>;
  static_assert(takes || !is_sink<bare_t<Out>>,
                "gpuprim: a sink's function must take (std::int64_t i, gpu::result_t<T, Op>).");
  static_assert(takes || !is_narrowed<bare_t<Out>>,
                "gpuprim: these results do not convert to the elements of gpu::narrowed(out); "
                "take them apart in a gpu::sink.");
  static_assert(takes || is_sink<bare_t<Out>> || is_narrowed<bare_t<Out>>,
                "gpuprim: out must be writable memory of gpu::result_t<T, Op> (64 bits for sums "
                "of integers, float for sums of halves); to convert, use gpu::narrowed(out).");
  return takes;
}

template <class Result, class Out>
auto describe_output(Out& out, const char* call, const char* argument = "out") {
  require_contiguous(out, call, argument);
  if constexpr (takes_results<Out, Result>()) {
    return as_output(out);
  } else {
    return span_output<Result>{};
  }
}

template <class Out>
using if_writable = std::enable_if_t<!std::is_const_v<typename output_t<Out>::value_type>>;

// What an element-wise call can write to.
template <class Out>
inline constexpr bool is_flat_output = is_sink<bare_t<Out>> || is_narrowed<bare_t<Out>> ||
                                       (is_container<Out> && compiles<if_writable, Out>);

}  // namespace detail

// Stands for any `out`, and converts each result to the type of its elements.
template <class Out>
auto narrowed(Out&& out) {
  using given = std::remove_reference_t<Out>;
  if constexpr (detail::compiles<detail::if_writable, given>) {
    detail::require_contiguous(out, "gpu::narrowed", "out");
    using element = typename detail::output_t<given>::value_type;
    return detail::narrowed_output<element>{detail::as_output(out)};
  } else if constexpr (detail::is_container<given>) {
    return span<detail::item_t<given>>{};  // of const elements, which the call refuses
  } else if constexpr (detail::is_array<given>) {
    return detail::narrowed_mdspan<detail::bare_t<given>>{out};
  } else {
    return out;  // a sink, which converts anyway
  }
}

// Stands for an `out` of n results: calls f(i, result) on the device, once for each.
template <class Count, class F>
detail::sink_output<F> sink(Count n, F f) {
  return {f, detail::checked_count("gpu::sink", n)};
}

}  // namespace gpuprim
