// A team of threads absorbs a range of elements. Short ranges are bound by instructions, so their
// callers count from nearby, with an int as the Index.
#pragma once

#include <gpuprim/collective/warp.cuh>
#include <gpuprim/engine/edges.cuh>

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
    const Input from = slice(in, i, in.size - i);
    auto loaded = batch_of<batch<typename Input::value_type, width>, packs>(
        [&](int p) { return read::template load<Reuse>(from, p * stride); });
    if constexpr (Reuse == reuse::none) start_together<typename Input::value_type>(loaded);
    absorb_many(reducer, state, flattened(loaded),
                [&](int k) { return index_of(i + (k / width * stride + k % width)); });
  }

  wait();
  if constexpr (packs > 1) {
    visit_packs<read, together ? packs : packs - 1>(
        in, i, stride, range.packs_end, [&](const auto& xs, Index at) {
          absorb_many(reducer, state, xs, [&](int k) { return index_of(at + k); });
        });
  }
}

// For a commutative reducer, or a single thread. It calls wait() at least once.
template <reuse Reuse = reuse::possible, class Input, class R, class State, class Index,
          class Wait = no_wait>
GPUPRIM_DEVICE void absorb_interleaved(const Input& in, const R& reducer, State& state, Index begin,
                                       Index end, tiling tiles, index_map index_of,
                                       const Wait& wait = {}) {
  using read = reader<Input>;
  const team threads{tiles.groups.rank * tiles.threads.size + tiles.threads.rank,
                     tiles.groups.size * tiles.threads.size};
  const int alignment = alignment_for(threads.size);
  const packed_range<Index> range =
      find_packs<read>(in, begin, end, [&](Index i) { return read::lead(in, i, alignment); });
  const auto absorb_singly = [&](Index from, Index to) {
    GPUPRIM_NO_UNROLL
    for (Index i = from; i < to; ++i) absorb_one(reducer, state, in.at(i), index_of(i));
  };

  if constexpr (is_commutative<R>) {
    // The first loose element loads alongside the packs, or a small input would wait twice.
    const auto loose = static_cast<int>(range.loose_count());
    batch<typename Input::value_type, 1> x;
    int k = threads.rank;
    if (k < loose) {
      wait();
      x[0] = in.at(range.loose(k));
    }
    absorb_packs<Reuse>(in, reducer, state, range, tiles, index_of, wait);
    GPUPRIM_NO_UNROLL
    while (k < loose) {
      const auto current = x[0];
      if (k + threads.size < loose) x[0] = in.at(range.loose(k + threads.size));
      absorb_one(reducer, state, current, index_of(range.loose(k)));
      k += threads.size;
    }
  } else {
    wait();
    absorb_singly(begin, range.packs_begin);
    absorb_packs<Reuse>(in, reducer, state, range, tiles, index_of);
    absorb_singly(range.packs_end, end);
  }
}

// Whether a warp's teams all make a call at once. Shuffles within only some lanes are slower.
enum class teams { together, apart };

// The lanes, a power of two of them, each absorb one batch of neighbours and merge them in order,
// again and again. The first lane's state gets it all.
template <teams Teams, class Input, class R, class State, class Index>
GPUPRIM_DEVICE void absorb_in_order(const Input& in, const R& reducer, State& state, Index begin,
                                    Index end, team lanes, index_map index_of) {
  using read = reader<Input>;
  constexpr int size = batch_size<read>;
  const unsigned mask = Teams == teams::together
                            ? all_lanes
                            : lane_mask(lane_of(linear_block().rank) - lanes.rank, lanes.size);
  // Starting a little early puts every other boundary at the start of a pack.
  Index round = begin - (-read::lead(in, begin) & (read::width - 1));
  GPUPRIM_NO_UNROLL
  while (Teams == teams::together ? ballot(all_lanes, round < end) != 0 : round < end) {
    const Index first = round + lanes.rank * size;
    State mine = reducer.identity();
    absorb_interleaved(in, reducer, mine, clamped(first, begin, end), min_of(first + size, end),
                       {{0, 1}}, index_of);
    mine = merge_lanes(reducer, mine, lanes, mask);
    if (lanes.rank == 0) state = reducer.merge(state, mine);
    round = min_of(round + lanes.size * size, end);
  }
}

// A range's Index is an int, so it ends at or before this.
inline constexpr int longest_range = 1 << 30;

// Afterwards the team's states, merged in rank order, cover [begin, end). The team is a power of
// two of a warp's lanes.
template <teams Teams, reuse Reuse = reuse::possible, class Input, class R, class State>
GPUPRIM_DEVICE void absorb_range(const Input& in, const R& reducer, State& state, int begin,
                                 int end, team lanes, index_map index_of) {
  if constexpr (!is_commutative<R>) {
    absorb_in_order<Teams>(in, reducer, state, begin, end, lanes, index_of);
  } else if constexpr (has_edges<Input>) {
    const packed_range<int> range = find_edges(in, begin, end);
    edge<typename Input::value_type> mine(in, range, lanes.rank);
    absorb_packs<Reuse>(in, reducer, state, range, {lanes}, index_of);
    GPUPRIM_NO_UNROLL
    for (bool has_both = lanes.size == 1 && range.packs_end < end;; has_both = false) {
      mine.absorb(reducer, state, index_of);
      if (!has_both) break;
      mine = {in, range, 1};
    }
  } else {
    absorb_interleaved<Reuse>(in, reducer, state, begin, end, {lanes}, index_of);
  }
}

// The warp's teams each reduce a range. A team's first lane gets the state.
template <reuse Reuse = reuse::possible, class Input, class R>
GPUPRIM_DEVICE identity_t<R> reduce_range(const Input& in, const R& reducer, int begin, int end,
                                          team lanes, index_map index_of) {
  identity_t<R> state = reducer.identity();
  absorb_range<teams::together, Reuse>(in, reducer, state, begin, end, lanes, index_of);
  return is_commutative<R> ? merge_teams(reducer, state, lanes) : state;
}

}  // namespace gpuprim::detail
