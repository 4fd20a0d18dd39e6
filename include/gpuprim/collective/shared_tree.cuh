// Merges states through a tree in shared memory.
#pragma once

#include <gpuprim/collective/exchange.cuh>
#include <gpuprim/core/operator.cuh>

namespace gpuprim::detail {

// A word for each thread, so a warp never meets a bank conflict.
using tree_storage = batch<std::uint32_t, most_threads>;

// One level of the tree: threads pass their state to the one `distance` before them. A thread
// sends only once, so a level needs one barrier, unless the state takes several turns to pass.
template <class R, class State, class Barrier>
GPUPRIM_DEVICE void merge_level(const R& reducer, State& state, team block, tree_storage& storage,
                                int distance, const Barrier& barrier) {
  // Halving keeps the busy threads together, but only neighbours preserve order.
  const int role = is_commutative<R> ? block.rank : block.rank & (2 * distance - 1);
  const int receivers = is_commutative<R> ? distance : 1;
  const bool sends = role >= distance && role < distance + receivers;
  const bool receives = role < receivers && block.rank + distance < block.size;
  const State right =
      exchange(state, storage, {sends, block.rank}, {receives, block.rank + distance}, barrier);
  if (receives) state = reducer.merge(state, right);
}

// The levels whose distance is `from` or more, in the order that the reducer needs. After all of
// them, thread 0 has the merged state.
template <class R, class State>
GPUPRIM_DEVICE void merge_levels(const R& reducer, State& state, team block, tree_storage& storage,
                                 int from) {
  const int to = power_of_two_above(block.size);
  for (int up = from, down = to / 2; up < to; up *= 2, down /= 2) {
    merge_level(reducer, state, block, storage, is_commutative<R> ? down : up, block_barrier{});
  }
}

// All levels, with those inside a warp unrolled. Lanes need not run in step, so those still need a
// barrier, but only the warp's.
template <class R, class State>
GPUPRIM_DEVICE void merge_levels_unrolled(const R& reducer, State& state, team block,
                                          tree_storage& storage) {
  const int lane = lane_of(block.rank);
  const unsigned mask = lane_mask(0, min_of(warp_size, block.size - (block.rank - lane)));
  if (is_commutative<R>) merge_levels(reducer, state, block, storage, warp_size);
  if (!is_commutative<R> || block.rank < warp_size) {
    GPUPRIM_UNROLL
    for (int up = 1; up < warp_size; up *= 2) {
      merge_level(reducer, state, block, storage, is_commutative<R> ? warp_size / 2 / up : up,
                  [mask] { sync_lanes(mask); });
    }
  }
  if (!is_commutative<R>) merge_levels(reducer, state, block, storage, warp_size);
}

}  // namespace gpuprim::detail
