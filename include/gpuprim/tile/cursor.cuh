// A cursor walks through an input in fixed steps. In memory it is a pointer, in a zip a tuple, and
// otherwise an index. Strided memory has a pointer only as in_runs, and its steps must then stay
// within one of its loops.
#pragma once

#include <gpuprim/tile/addresses.cuh>
#include <gpuprim/tile/sources.cuh>

namespace gpuprim::detail {

// A walk has
//   cursor, at(in, i)
//   step, step_of(in, forward, back)   so many elements forward, and then back
//   advance(cursor, step)
//   element(in, cursor)
//   columns<Width>(in, cursor)         so many neighbours; they are aligned, and lie in one run
template <class Input>
struct walk_in {
  using cursor = std::int64_t;
  using step = std::int64_t;

  GPUPRIM_DEVICE static cursor at(const Input&, std::int64_t i) { return i; }
  GPUPRIM_DEVICE static step step_of(const Input&, std::int64_t forward, std::int64_t back) {
    return forward - back;
  }
  GPUPRIM_DEVICE static void advance(cursor& i, step by) { i += by; }
  GPUPRIM_DEVICE static auto element(const Input& in, cursor i) { return in.at(i); }
  template <int Width>
  GPUPRIM_DEVICE static auto columns(const Input& in, cursor i) {
    return source<Input>::template load<Width, reuse::possible, aligned::none>(in, i);
  }
};

template <class T>
struct walk_in<span_input<T>> {
  using cursor = const T*;
  using step = std::int64_t;

  GPUPRIM_DEVICE static cursor at(const span_input<T>& in, std::int64_t i) { return in.data + i; }
  GPUPRIM_DEVICE static step step_of(const span_input<T>&, std::int64_t forward,
                                     std::int64_t back) {
    return forward - back;
  }
  GPUPRIM_DEVICE static void advance(cursor& first, step by) { step_pointer(first, by); }
  template <class Input>
  GPUPRIM_DEVICE static T element(const Input&, cursor first) {
    return load_element(first);
  }

  // With narrow loads, a warp reads only a short piece of each row, so L2 fetches more around it.
  template <int Width>
  GPUPRIM_DEVICE static batch<T, Width> columns(const span_input<T>&, cursor first) {
    constexpr int bytes = Width * size_of<T>;
    constexpr bool is_word = bytes == lowest_bit(bytes) && (Width > 1 || alignof(T) == bytes);
    if constexpr (is_word && bytes == 16) {
      return pack<T, Width>::template load<reuse::none>(first);
    } else if constexpr (is_word && bytes < 16) {
      return elements_in<T, Width>(load_bytes<bytes>(first));
    } else {
      return batch_of<T, Width>([&](int c) { return load_element(first + c); });
    }
  }
};

template <class T, int Rank>
struct walk_in<in_runs<span_input<T>, Rank>> : walk_in<span_input<T>> {
  using input = strided<span_input<T>, Rank>;

  GPUPRIM_DEVICE static const T* at(const input& in, std::int64_t i) { return address_of(in, i); }
  GPUPRIM_DEVICE static std::int64_t step_of(const input& in, std::int64_t forward,
                                             std::int64_t back) {
    return in.map.locate(forward).offset - in.map.locate(back).offset;
  }
  // A branch on the stride would hold up the loads of later rows.
  template <int Width>
  GPUPRIM_DEVICE static batch<T, Width> columns(const input& in, const T* first) {
    return batch_of<T, Width>([&](int c) { return load_element(first + c * in.map.stride()); });
  }
};

template <std::size_t... Index, class... Members>
struct walk_in<zip_input<std::index_sequence<Index...>, Members...>> {
  using input = zip_input<std::index_sequence<Index...>, Members...>;
  using cursor = tuple<typename walk_in<Members>::cursor...>;
  using step = tuple<typename walk_in<Members>::step...>;

  GPUPRIM_DEVICE static cursor at(const input& in, std::int64_t i) {
    return cursor(walk_in<Members>::at(gpuprim::get<Index>(in.members), i)...);
  }
  GPUPRIM_DEVICE static step step_of(const input& in, std::int64_t forward, std::int64_t back) {
    return step(walk_in<Members>::step_of(gpuprim::get<Index>(in.members), forward, back)...);
  }
  GPUPRIM_DEVICE static void advance(cursor& all, const step& by) {
    (walk_in<Members>::advance(gpuprim::get<Index>(all), gpuprim::get<Index>(by)), ...);
  }
  GPUPRIM_DEVICE static auto element(const input& in, const cursor& all) {
    return typename input::value_type(
        walk_in<Members>::element(gpuprim::get<Index>(in.members), gpuprim::get<Index>(all))...);
  }
  template <int Width>
  GPUPRIM_DEVICE static auto columns(const input& in, const cursor& all) {
    return source<input>::template joined<Width>(walk_in<Members>::template columns<Width>(
        gpuprim::get<Index>(in.members), gpuprim::get<Index>(all))...);
  }
};

}  // namespace gpuprim::detail
