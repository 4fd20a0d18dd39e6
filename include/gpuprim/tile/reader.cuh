// Reads each kind of input a pack at a time.
#pragma once

#include <gpuprim/core/input.cuh>
#include <gpuprim/tile/packs.cuh>

namespace gpuprim::detail {

// A reader has
//   width             elements to a pack
//   element_bytes     bytes of memory behind an element
//   lead(in, i, ...)  elements from i to the start of a pack
//   margin(in, i)     elements to stay away from the input's ends, if packs start at i
//   load(in, i)       the pack that starts at i
//   prefetch(in, ...) a warp starts fetching a range into L2
// If the kernel also writes packs, `Written` is their type, and they decide where packs start.
template <class Input, class... Written>
struct reader;

// Enough elements to cover what a shifted load reads past its pack.
template <class T, int Width>
GPUPRIM_DEVICE int margin_at(const T* first) {
  return pack<T, Width>::offset(first) == 0 ? 0 : divide_up(15, size_of<T>);
}

template <class T, class... Written>
struct reader<span_input<T>, Written...> {
  using input = span_input<T>;
  static constexpr int width = choose_pack_width<T, Written...>();
  static constexpr int element_bytes = size_of<T>;
  static constexpr bool is_aligned = sizeof...(Written) == 0 && pack<T, width>::always_aligns;

  GPUPRIM_DEVICE static int lead(const input& in, std::int64_t i, int alignment = 0) {
    return pack<T, width>::lead(in.data + i, alignment);
  }
  GPUPRIM_DEVICE static int margin(const input& in, std::int64_t i) {
    return is_aligned ? 0 : margin_at<T, width>(in.data + i);
  }
  template <reuse Reuse = reuse::possible>
  GPUPRIM_DEVICE static batch<T, width> load(const input& in, std::int64_t i) {
    return pack<T, width>::template load<Reuse, is_aligned>(in.data + i);
  }
  GPUPRIM_DEVICE static void prefetch(const input& in, std::int64_t begin, std::int64_t end) {
    prefetch_by_warp(in.data + begin, in.data + end);
  }
};

// The first span decides where packs start, and the others are shifted to match.
template <std::size_t... Index, class... Ts, class... Written>
struct reader<zip_input<std::index_sequence<Index...>, Ts...>, Written...> {
  using input = zip_input<std::index_sequence<Index...>, Ts...>;
  static constexpr int width = choose_pack_width<Ts..., Written...>();
  using first_pack = pack<tuple_element_t<0, tuple<Ts...>>, width>;
  static constexpr int element_bytes = (size_of<Ts> + ...);
  static constexpr bool is_aligned = sizeof...(Written) == 0 && first_pack::always_aligns;

  GPUPRIM_DEVICE static int lead(const input& in, std::int64_t i, int alignment = 0) {
    return first_pack::lead(gpuprim::get<0>(in.data) + i, alignment);
  }
  GPUPRIM_DEVICE static int margin(const input& in, std::int64_t i) {
    int most = 0;
    ((most = max_of(most, margin_at<Ts, width>(gpuprim::get<Index>(in.data) + i))), ...);
    return most;
  }
  template <reuse Reuse = reuse::possible>
  GPUPRIM_DEVICE static batch<zipped<Ts...>, width> load(const input& in, std::int64_t i) {
    const tuple<batch<Ts, width>...> packs(
        pack<Ts, width>::template load<Reuse, (is_aligned && Index == 0)>(
            gpuprim::get<Index>(in.data) + i)...);
    return batch_of<zipped<Ts...>, width>(
        [&](int k) { return zipped<Ts...>(gpuprim::get<Index>(packs)[k]...); });
  }
  GPUPRIM_DEVICE static void prefetch(const input& in, std::int64_t begin, std::int64_t end) {
    (prefetch_by_warp(gpuprim::get<Index>(in.data) + begin, gpuprim::get<Index>(in.data) + end),
     ...);
  }
};

// Neighbouring threads take neighbouring elements, so whatever the function loads is coalesced.
template <class F, class... Written>
struct reader<generated_input<F>, Written...> {
  using input = generated_input<F>;
  using value_type = typename input::value_type;
  static constexpr int width = sizeof...(Written) == 0 ? 1 : choose_pack_width<Written...>();
  static constexpr int element_bytes = max_of(size_of<value_type>, 8);

  GPUPRIM_DEVICE static int lead(const input&, std::int64_t, int = 0) { return 0; }
  GPUPRIM_DEVICE static int margin(const input&, std::int64_t) { return 0; }
  template <reuse Reuse = reuse::possible>
  GPUPRIM_DEVICE static batch<value_type, width> load(const input& in, std::int64_t i) {
    return batch_of<value_type, width>([&](int k) { return in.at(i + k); });
  }
  GPUPRIM_DEVICE static void prefetch(const input&, std::int64_t, std::int64_t) {}
};

template <class Reader>
inline constexpr int packs_per_batch =
    power_of_two_below(min_of(batch_bytes / (Reader::width * Reader::element_bytes), 8));
template <class Reader>
inline constexpr int batch_size = (packs_per_batch<Reader>)*Reader::width;

}  // namespace gpuprim::detail
