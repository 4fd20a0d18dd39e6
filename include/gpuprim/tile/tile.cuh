// Loads a thread's share of a tile: a few packs, `stride` elements apart. In a striped tile,
// neighbouring threads have neighbouring packs. In a blocked one, each thread's packs lie together.
#pragma once

#include <gpuprim/core/hooks.cuh>
#include <gpuprim/tile/reader.cuh>

namespace gpuprim::detail {

// A range of elements as whole packs, and the elements that are peeled off before and after them.
template <class Index>
struct packed_range {
  Index begin;
  Index packs_begin;
  Index packs_end;
  Index end;

  GPUPRIM_DEVICE Index peeled_count() const { return packs_begin - begin + (end - packs_end); }
  GPUPRIM_DEVICE Index peeled(Index k) const {
    return begin + k < packs_begin ? begin + k : k + (packs_end - (packs_begin - begin));
  }
};

// Functions that take a Wait call it before each load that may be their first.
struct no_wait {
  GPUPRIM_DEVICE void operator()() const {}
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

// From a tile that is whole.
template <class Reader, int Packs, reuse Reuse = reuse::possible, class Input, class Index>
GPUPRIM_DEVICE auto load_tile(const Input& in, Index first, int stride) {
  return batch_of<batch<typename Input::value_type, Reader::width>, Packs>(
      [&](int p) { return Reader::template load<Reuse>(in, first + p * stride); });
}

// From a tile that may stop at `end`: calls visit(pack, i) for each, once all the loads have begun.
template <class Reader, int Packs, class Input, class Index, class Visit>
GPUPRIM_DEVICE void visit_tile(const Input& in, Index first, int stride, Index end,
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

// Whether N neighbours, of which the first starts a pack, can be loaded as packs.
template <class Reader, int N, class Input, class Index>
GPUPRIM_DEVICE bool has_packs(const Input& in, Index first, Index begin, Index end) {
  const Index room = min_of(first - begin, end - first - N);
  return room >= 0 && room >= Reader::margin(in, first);
}

// If not, they are loaded singly, with copies in place of those outside [begin, end).
template <int N, class Input, class Index>
GPUPRIM_DEVICE auto load_clamped(const Input& in, Index first, Index begin, Index end) {
  return batch_of<typename Input::value_type, N>(
      [&](int k) { return in.at(clamped(first + k, begin, end - 1)); });
}

// A block starts fetching its tile of `size` elements.
template <class Reader, class Input>
GPUPRIM_DEVICE void prefetch_tile(const Input& in, int size) {
  const std::int64_t begin = std::int64_t{linear_grid().rank} * size;
  if (linear_block().rank < warp_size && begin < in.size) {
    Reader::prefetch(slice(in, 0, in.size), begin, min_of(begin + size, in.size));
  }
}

}  // namespace gpuprim::detail
