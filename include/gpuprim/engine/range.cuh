// A team of threads absorbs a range of elements.
#pragma once

#include <gpuprim/collective/warp.cuh>
#include <gpuprim/engine/reader.cuh>

namespace gpu::detail {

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

template <reuse Reuse, class Input, class R, class State>
GPUPRIM_DEVICE void absorb_packs(const Input& in, const R& reducer, State& state,
                                 const packed_range& range, tiling tiles, index_map index_of) {
  using read = reader<Input>;
  constexpr int width = read::width;
  constexpr int packs = packs_per_batch<read>;
  const int stride = tiles.threads.size * width;

  std::int64_t i =
      range.packs_begin + (tiles.groups.rank * packs * stride + tiles.threads.rank * width);
  GPUPRIM_NO_UNROLL
  for (; i + (packs - 1) * stride < range.packs_end; i += tiles.groups.size * packs * stride) {
    const auto loaded = batch_of<batch<typename Input::value_type, width>, packs>(
        [&](int p) { return read::template load<Reuse>(in, i + p * stride); });
    absorb_many(reducer, state, flattened(loaded),
                [&](int k) { return index_of(i + (k / width * stride + k % width)); });
  }

  if constexpr (packs > 1) {
    visit_packs<read, packs - 1>(
        in, i, stride, range.packs_end, [&](const auto& xs, std::int64_t at) {
          absorb_many(reducer, state, xs, [&](int k) { return index_of(at + k); });
        });
  }
}

struct no_wait {
  GPUPRIM_DEVICE void operator()() const {}
};

// For a commutative reducer, or a single thread. It calls wait() just before its first load.
template <reuse Reuse = reuse::possible, class Input, class R, class State, class Wait = no_wait>
GPUPRIM_DEVICE void absorb_interleaved(const Input& in, const R& reducer, State& state,
                                       std::int64_t begin, std::int64_t end, tiling tiles,
                                       index_map index_of, const Wait& wait = {}) {
  using read = reader<Input>;
  const team threads{tiles.groups.rank * tiles.threads.size + tiles.threads.rank,
                     tiles.groups.size * tiles.threads.size};
  const bool to_line = threads.size > 128;
  const packed_range range =
      find_packs<read>(in, begin, end, [&](std::int64_t i) { return read::lead(in, i, to_line); });
  const auto absorb_singly = [&](std::int64_t from, std::int64_t to) {
    GPUPRIM_NO_UNROLL
    for (std::int64_t i = from; i < to; ++i) absorb_one(reducer, state, in.at(i), index_of(i));
  };

  wait();
  if constexpr (is_commutative<R>) {
    // The first loose element loads alongside the packs, or a small input would wait twice.
    const auto loose = static_cast<int>(range.loose_count());
    batch<typename Input::value_type, 1> x;
    int k = threads.rank;
    if (k < loose) x[0] = in.at(range.loose(k));
    absorb_packs<Reuse>(in, reducer, state, range, tiles, index_of);
    GPUPRIM_NO_UNROLL
    while (k < loose) {
      const auto current = x[0];
      if (k + threads.size < loose) x[0] = in.at(range.loose(k + threads.size));
      absorb_one(reducer, state, current, index_of(range.loose(k)));
      k += threads.size;
    }
  } else {
    absorb_singly(begin, range.packs_begin);
    absorb_packs<Reuse>(in, reducer, state, range, tiles, index_of);
    absorb_singly(range.packs_end, end);
  }
}

// The lanes, a power of two of them, each absorb one batch of neighbours and merge them in order,
// again and again. The first lane's state gets it all.
template <class Input, class R, class State>
GPUPRIM_DEVICE void absorb_in_order(const Input& in, const R& reducer, State& state,
                                    std::int64_t begin, std::int64_t end, team lanes,
                                    index_map index_of) {
  using read = reader<Input>;
  constexpr int size = batch_size<read>;
  const unsigned mask = lane_mask(lane_of(linear_block().rank) - lanes.rank, lanes.size);
  // Starting a little early puts every other boundary at the start of a pack.
  const int early = -read::lead(in, begin, false) & (read::width - 1);
  GPUPRIM_NO_UNROLL
  for (std::int64_t round = begin - early; round < end; round += lanes.size * size) {
    const std::int64_t first = round + lanes.rank * size;
    State mine = reducer.identity();
    absorb_interleaved(in, reducer, mine, clamped(first, begin, end), lesser(first + size, end),
                       {{0, 1}}, index_of);
    mine = merge_lanes(reducer, mine, lanes, mask);
    if (lanes.rank == 0) state = reducer.merge(state, mine);
  }
}

// Afterwards the team's states, merged in rank order, cover [begin, end). The team is a power of
// two of a warp's lanes.
template <reuse Reuse = reuse::possible, class Input, class R, class State>
GPUPRIM_DEVICE void absorb_range(const Input& in, const R& reducer, State& state,
                                 std::int64_t begin, std::int64_t end, team threads,
                                 index_map index_of) {
  if constexpr (is_commutative<R>) {
    absorb_interleaved<Reuse>(in, reducer, state, begin, end, {threads}, index_of);
  } else {
    absorb_in_order(in, reducer, state, begin, end, threads, index_of);
  }
}

}  // namespace gpu::detail
