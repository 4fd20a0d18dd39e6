// Threads absorb a range of elements in striped tiles. Short ranges are bound by instructions, so
// their callers count from nearby, with an int as the Index.
#pragma once

#include <gpuprim/core/operator.cuh>
#include <gpuprim/tile/tile.cuh>

namespace gpuprim::detail {

// What the operator is told of element i's index: origin + i * step.
struct index_map {
  std::int64_t origin = 0;
  std::int64_t step = 1;

  GPUPRIM_DEVICE std::int64_t operator()(std::int64_t i) const { return origin + i * step; }
};

// Groups of threads take tiles in turn, and a tile holds one batch of packs for each thread.
struct tiling {
  team threads;
  team groups = {0, 1};
};

template <reuse Reuse, class Input, class R, class State, class Index, class Wait = no_wait>
GPUPRIM_DEVICE void absorb_packs(const Input& in, const R& reducer, State& state,
                                 const packed_range<Index>& range, tiling tiles, index_map index_of,
                                 const Wait& wait = {}) {
  using read = reader<Input>;
  using T = typename Input::value_type;
  constexpr int width = read::width;
  constexpr int packs = packs_per_batch<read>;
  const team threads = tiles.threads;
  const int stride = threads.size * width;

  // In a short range, lanes leave the loop together. Their warp would otherwise wait for memory
  // once for each way out.
  constexpr bool together = std::is_same_v<Index, int> && packs > 1;
  const int later_lanes = together ? threads.size - 1 - threads.rank : 0;
  const Index whole_end = range.packs_end - ((packs - 1) * stride + later_lanes * width);
  Index i = range.packs_begin + (tiles.groups.rank * packs * stride + threads.rank * width);
  GPUPRIM_NO_UNROLL
  for (; i < whole_end; i += tiles.groups.size * packs * stride) {
    wait();
    auto loaded = load_tile<read, packs, Reuse>(slice(in, i, in.size - i), 0, stride);
    if constexpr (Reuse == reuse::none) {
      // To use some packs before the others are loaded would cost a second trip to memory. Narrow
      // elements also stay packed until here, or they would not fit.
      start_loads_now();
      constexpr bool is_narrow = sizeof(T) < 4 && !is_zipped<T> && sizeof(loaded) % 4 == 0;
      if constexpr (is_narrow) loaded = unpacked<decltype(loaded)>(loaded);
    }
    absorb_many(reducer, state, flattened(loaded),
                [&](int k) { return index_of(i + (k / width * stride + k % width)); });
  }

  wait();
  if constexpr (packs > 1) {
    const auto absorb_pack = [&](const batch<T, width>& xs, Index at) {
      absorb_many(reducer, state, xs, [&](int k) { return index_of(at + k); });
    };
    visit_tile<read, together ? packs : packs - 1>(in, i, stride, range.packs_end, absorb_pack);
  }
}

// For a commutative reducer, or else a single thread that need not wait.
template <reuse Reuse = reuse::possible, class Input, class R, class State, class Index,
          class Wait = no_wait>
GPUPRIM_DEVICE void absorb_tiles(const Input& in, const R& reducer, State& state, Index begin,
                                 Index end, tiling tiles, index_map index_of = {},
                                 const Wait& wait = {}) {
  using read = reader<Input>;
  const team threads{tiles.groups.rank * tiles.threads.size + tiles.threads.rank,
                     tiles.groups.size * tiles.threads.size};
  // The elements before the first pack should not outnumber the threads.
  int alignment = threads.size > line_bytes ? line_bytes : 0;
  if (threads.size >= best_alignment) alignment = best_alignment;
  const packed_range<Index> range =
      find_packs<read>(in, begin, end, [&](Index i) { return read::lead(in, i, alignment); });

  if constexpr (is_commutative<R>) {
    // The first peeled element loads alongside the packs, or a small input would wait twice.
    const auto peeled = static_cast<int>(range.peeled_count());
    batch<typename Input::value_type, 1> x;
    if (threads.rank < peeled) {
      wait();
      x[0] = in.at(range.peeled(threads.rank));
    }
    absorb_packs<Reuse>(in, reducer, state, range, tiles, index_of, wait);
    GPUPRIM_NO_UNROLL
    for (int k = threads.rank; k < peeled; k += threads.size) {
      const auto current = x[0];
      if (k + threads.size < peeled) x[0] = in.at(range.peeled(k + threads.size));
      absorb_one(reducer, state, current, index_of(range.peeled(k)));
    }
  } else {
    const auto absorb_singly = [&](Index from, Index to) {
      GPUPRIM_NO_UNROLL
      for (Index i = from; i < to; ++i) absorb_one(reducer, state, in.at(i), index_of(i));
    };
    absorb_singly(begin, range.packs_begin);
    absorb_packs<Reuse>(in, reducer, state, range, tiles, index_of);
    absorb_singly(range.packs_end, end);
  }
}

}  // namespace gpuprim::detail
