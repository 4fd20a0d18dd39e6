// Reads each kind of input a pack at a time.
#pragma once

#include <gpuprim/core/input.cuh>
#include <gpuprim/core/operator.cuh>
#include <gpuprim/core/thread.cuh>
#include <gpuprim/engine/packs.cuh>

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

template <class T, int Width, bool Leads, reuse Reuse>
GPUPRIM_DEVICE batch<T, Width> load_pack(const T* first) {
  if constexpr (Leads && pack<T, Width>::always_aligns) {
    return pack<T, Width>::template load<Reuse>(first);
  } else {
    return pack<T, Width>::load_shifted(first);
  }
}

template <class T, class... Written>
struct reader<span_input<T>, Written...> {
  using input = span_input<T>;
  static constexpr int width = choose_pack_width<T, Written...>();
  static constexpr int element_bytes = size_of<T>;
  static constexpr bool leads = sizeof...(Written) == 0;

  GPUPRIM_DEVICE static int lead(const input& in, std::int64_t i, int alignment = 0) {
    return pack<T, width>::lead(in.data + i, alignment);
  }
  GPUPRIM_DEVICE static int margin(const input& in, std::int64_t i) {
    return leads && pack<T, width>::always_aligns ? 0 : margin_at<T, width>(in.data + i);
  }
  template <reuse Reuse = reuse::possible>
  GPUPRIM_DEVICE static batch<T, width> load(const input& in, std::int64_t i) {
    return load_pack<T, width, leads, Reuse>(in.data + i);
  }
  GPUPRIM_DEVICE static void prefetch(const input& in, std::int64_t begin, std::int64_t end,
                                      int lane) {
    prefetch_by_warp(in.data + begin, in.data + end, lane);
  }
};

// The first span decides where packs start, and the others are shifted to match.
template <std::size_t... Index, class... Ts, class... Written>
struct reader<zip_input<std::index_sequence<Index...>, Ts...>, Written...> {
  using input = zip_input<std::index_sequence<Index...>, Ts...>;
  static constexpr int width = choose_pack_width<Ts..., Written...>();
  static constexpr int element_bytes = (size_of<Ts> + ...);
  static constexpr bool leads = sizeof...(Written) == 0;

  GPUPRIM_DEVICE static int lead(const input& in, std::int64_t i, int alignment = 0) {
    return pack<tuple_element_t<0, tuple<Ts...>>, width>::lead(gpuprim::get<0>(in.data) + i,
                                                               alignment);
  }
  GPUPRIM_DEVICE static int margin(const input& in, std::int64_t i) {
    int most = 0;
    ((most = max_of(most, margin_at<Ts, width>(gpuprim::get<Index>(in.data) + i))), ...);
    return most;
  }
  template <reuse Reuse = reuse::possible>
  GPUPRIM_DEVICE static batch<zipped<Ts...>, width> load(const input& in, std::int64_t i) {
    const tuple<batch<Ts, width>...> packs(
        load_pack<Ts, width, (leads && Index == 0), Reuse>(gpuprim::get<Index>(in.data) + i)...);
    return batch_of<zipped<Ts...>, width>(
        [&](int k) { return zipped<Ts...>(gpuprim::get<Index>(packs)[k]...); });
  }
  GPUPRIM_DEVICE static void prefetch(const input& in, std::int64_t begin, std::int64_t end,
                                      int lane) {
    (prefetch_by_warp(gpuprim::get<Index>(in.data) + begin, gpuprim::get<Index>(in.data) + end,
                      lane),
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
  GPUPRIM_DEVICE static void prefetch(const input&, std::int64_t, std::int64_t, int) {}
};

// A thread loads about 64 bytes before it uses any, which keeps enough in flight to fill the bus.
template <class Reader>
inline constexpr int packs_per_batch =
    power_of_two_below(min_of(64 / (Reader::width * Reader::element_bytes), 8));
template <class Reader>
inline constexpr int batch_size = (packs_per_batch<Reader>)*Reader::width;

// Keeps the compiler from using some of these packs before it loads the others, which would cost a
// second trip to memory. Narrow elements also stay packed until here, or they would not fit.
template <class T, class Packs>
GPUPRIM_DEVICE void start_together(Packs& packs) {
  start_loads_now();
  if constexpr (sizeof(T) < 4 && !is_zipped<T> && sizeof(Packs) % 4 == 0) {
    packs = unpacked<Packs>(packs);
  }
}

// Kernels call a Wait before each load that may be their first. Called once at the start, it would
// leave all their set-up until the previous kernel has ended.
struct kernel_wait {
  bool starts_next_early;

  GPUPRIM_DEVICE void operator()() const {
    wait_for_previous_kernel();
    if (starts_next_early) let_next_kernel_start();
  }
};
struct no_wait {
  GPUPRIM_DEVICE void operator()() const {}
};

// A block starts fetching its tile of `size` elements. Unlike a load, that is safe while the
// previous kernel still runs, since its writes also go through L2.
template <class Reader, class Input>
GPUPRIM_DEVICE void prefetch_tile(const Input& in, int tile, int size) {
  const team block = linear_block();
  const std::int64_t begin = std::int64_t{tile} * size;
  if (block.rank < warp_size && begin < in.size) {
    Reader::prefetch(in, begin, min_of(begin + size, in.size), block.rank);
  }
}

// A range of elements as whole packs, and the loose elements before and after them.
template <class Index>
struct packed_range {
  Index begin;
  Index packs_begin;
  Index packs_end;
  Index end;

  GPUPRIM_DEVICE Index loose_count() const { return packs_begin - begin + (end - packs_end); }
  GPUPRIM_DEVICE Index loose(Index k) const {
    return begin + k < packs_begin ? begin + k : k + (packs_end - (packs_begin - begin));
  }
};

// lead(i) gives the elements from i to the start of a pack.
template <class Reader, class Input, class Index, class Lead>
GPUPRIM_DEVICE packed_range<Index> find_packs(const Input& in, Index begin, Index end,
                                              const Lead& lead) {
  Index first = begin + lead(begin);
  Index last = end;
  if (const int margin = first < end ? Reader::margin(in, first) : 0; margin != 0) {
    if (first < margin) first = margin + lead(margin);
    last = static_cast<Index>(min_of(in.size - margin, end));
  }
  if (first > last) return {begin, end, end, end};
  return {begin, first, first + ((last - first) & -Index{Reader::width}), end};
}

// Calls visit(pack, i) for up to Packs packs, from `first` on, `stride` apart and before `end`.
// All the loads start before any is used.
template <class Reader, int Packs, class Input, class Index, class Visit>
GPUPRIM_DEVICE void visit_packs(const Input& in, Index first, int stride, Index end,
                                const Visit& visit) {
  if (first >= end) return;
  const auto left = static_cast<int>(min_of(end - first, Packs * stride));
  batch<batch<typename Input::value_type, Reader::width>, Packs> loaded;
  GPUPRIM_UNROLL
  for (int p = 0; p < Packs; ++p) {
    const bool inside = p == 0 || p * stride < left;
    if constexpr (has_coherent_loads<Input>) {
      // Plain memory: loading the first pack again is harmless, and a branch would delay the rest.
      loaded[p] = Reader::load(in, first + (inside ? p * stride : 0));
    } else if (inside) {
      loaded[p] = Reader::load(in, first + p * stride);
    }
  }
  start_loads_now();
  GPUPRIM_UNROLL
  for (int p = 0; p < Packs; ++p) {
    if (p == 0 || p * stride < left) visit(loaded[p], first + p * stride);
  }
}

}  // namespace gpuprim::detail
