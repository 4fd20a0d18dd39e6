// The two kinds of output: memory, and a function that takes each result.
#pragma once

#include <gpuprim/core/input.cuh>
#include <gpuprim/core/numbers.cuh>
#include <gpuprim/platform/intrinsics.cuh>

namespace gpuprim {
namespace detail {

// Each output has size, put(i, result) and for_each_pointer(visit).

template <class T>
struct span_output {
  static constexpr bool coherent_loads = true;

  T* data;
  std::int64_t size;

  template <class Result>
  GPUPRIM_DEVICE void put(std::int64_t i, const Result& result) const {
    const T value = convert<T>(result);
    constexpr int bytes = size_of<T>;
    if constexpr (alignof(T) % 8 == 0 && bytes > 8 && bytes <= 64) {
      // With its padding: memory must first read any sector that is written only in part.
      if constexpr (bytes % 16 == 0) {
        if (reinterpret_cast<std::uintptr_t>(data) % 16 == 0) return store_words<uint4>(i, value);
      }
      store_words<uint2>(i, value);
    } else {
      data[i] = value;
    }
  }

  template <class Visit>
  void for_each_pointer(const Visit& visit) {
    visit(data);
  }

  template <class Word>
  GPUPRIM_DEVICE void store_words(std::int64_t i, const T& value) const {
    constexpr int count = size_of<T> / size_of<Word>;
    const auto words = from_bytes_of<batch<Word, count>>(value);
    GPUPRIM_UNROLL
    for (int k = 0; k < count; ++k) store_word(reinterpret_cast<Word*>(data + i) + k, words[k]);
  }
};

template <class F>
struct sink_output {
  F f;
  std::int64_t size;

  template <class Result>
  GPUPRIM_DEVICE void put(std::int64_t i, const Result& result) const {
    f(i, result);
  }

  template <class Visit>
  void for_each_pointer(const Visit&) {}
};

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
using put_exactly_t =
    std::enable_if_t<stores_exactly<std::remove_pointer_t<decltype(output_t<Out>::data)>, Result>>;
template <class Out, class Result>
using put_to_sink_t = returned_t<decltype(output_t<Out>::f), std::int64_t, Result>;

// The output of a reduction, which holds Result and never converts it silently.
template <class Result, class Out>
auto describe_output(Out& out, const char* call) {
  require_contiguous(out, call, "out");
  if constexpr (compiles<put_exactly_t, Out, Result> || compiles<put_to_sink_t, Out, Result>) {
    return as_output(out);
  } else {
    static_assert(!is_sink<bare_t<Out>>,
                  "gpuprim: a sink's function must take (std::int64_t i, gpu::result_t<T, Op>).");
    static_assert(is_sink<bare_t<Out>>,
                  "gpuprim: out must be writable memory of gpu::result_t<T, Op> (64 bits for sums "
                  "of integers, float for sums of halves); to convert results, use gpu::sink.");
    return span_output<Result>{};
  }
}

}  // namespace detail

// Stands for an `out` of n results: calls f(i, result) on the device, once for each.
template <class Count, class F>
detail::sink_output<F> sink(Count n, F f) {
  return {f, detail::checked_count("gpu::sink", n)};
}

}  // namespace gpuprim
