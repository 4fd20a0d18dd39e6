// Merges the states of a warp's lanes.
#pragma once

#include <gpuprim/core/operator.cuh>
#include <gpuprim/core/thread.cuh>

namespace gpu::detail {

// `lanes` are consecutive and all in `mask`. The first of them gets their states, merged in order.
template <class R, class State>
GPUPRIM_DEVICE State merge_lanes(const R& reducer, State state, team lanes, unsigned mask) {
  if constexpr (compiles<merge_warp_t, R>) {
    if (lanes.size == warp_size) return reducer.merge_warp(state);
  }
  const auto merge_at = [&](int distance) {
    const State right = shuffle_down(mask, state, distance);
    // Only merges that count are made, since joining segments has an effect.
    const bool leads = (lanes.rank & (2 * distance - 1)) == 0;
    if (leads && lanes.rank + distance < lanes.size) state = reducer.merge(state, right);
  };
  if constexpr (sizeof(State) <= 24) {
    GPUPRIM_UNROLL
    for (int distance = 1; distance < warp_size; distance *= 2) {
      if (distance >= lanes.size) break;
      merge_at(distance);
    }
  } else {
    GPUPRIM_NO_UNROLL
    for (int distance = 1; distance < lanes.size; distance *= 2) merge_at(distance);
  }
  return state;
}

// merge_lanes for a whole warp of teams of one size. Unless that is a power of two, there is one
// team, and the lanes past it hold the identity.
template <class R, class State>
GPUPRIM_DEVICE State merge_teams(const R& reducer, State state, team lanes) {
  if constexpr (is_commutative<R> && sizeof(State) <= 32) {
    if constexpr (compiles<merge_warp_t, R>) {
      if (lanes.size == warp_size) return reducer.merge_warp(state);
    }
    const auto merge_across = [&](int bits) {
      state = reducer.merge(state, shuffle_xor(state, bits));
    };
    if constexpr (sizeof(State) <= 24) {
      GPUPRIM_UNROLL
      for (int bits = 1; bits < warp_size; bits *= 2) {
        if (bits >= lanes.size) break;
        merge_across(bits);
      }
    } else {
      GPUPRIM_NO_UNROLL
      for (int bits = 1; bits < lanes.size; bits *= 2) merge_across(bits);
    }
    return state;
  } else {
    return merge_lanes(reducer, state, lanes, all_lanes);
  }
}

// This thread's group of `width` lanes, which the block's end may cut short.
struct lane_group {
  team lanes;
  int first;
  unsigned mask;

  GPUPRIM_DEVICE lane_group(team block, int width) {
    const int rank = block.rank & (width - 1);
    lanes = {rank, lesser(width, block.size - (block.rank - rank))};
    first = lane_of(block.rank) - rank;
    mask = lane_mask(first, lanes.size);
  }
};

// Every lane of the group gets the merged state.
template <int Width, class R, class State>
GPUPRIM_DEVICE State warp_merge(const R& reducer, const State& state, team block) {
  const lane_group group(block, Width);
  if (Width == warp_size && group.lanes.size == warp_size) {
    const State merged = merge_lanes(reducer, state, {group.lanes.rank, warp_size}, all_lanes);
    return compiles<merge_warp_t, R> ? merged : shuffle(all_lanes, merged, 0);
  }
  return shuffle(group.mask, merge_lanes(reducer, state, group.lanes, group.mask), group.first);
}

}  // namespace gpu::detail
