// Merges the states of a block's threads by shuffles.
#pragma once

#include <gpuprim/collective/warp.cuh>

namespace gpu::detail {

// The library's own blocks are whole warps, which spares their kernels the other case.
enum class warps { whole, any };

// 32 of a very large state would not fit in shared memory, so warps pass those on one at a time.
template <class State>
struct warp_states {
  static constexpr int slots = sizeof(State) <= 512 ? most_threads / warp_size : 1;
  batch<State, slots> of_warp;
};

// Thread 0 gets the states merged in order. The block must meet at a barrier before it calls again.
template <warps Warps, class R, class State>
GPUPRIM_DEVICE State block_merge(const R& reducer, State state, team block) {
  const int lane = lane_of(block.rank);
  const int lanes = block.size - (block.rank - lane);
  if (Warps == warps::whole || lanes >= warp_size) {
    state = merge_teams(reducer, state, {lane, warp_size});
  } else {
    state = merge_lanes(reducer, state, {lane, lanes}, lane_mask(0, lanes));
  }
  if (block.size <= warp_size) return state;

  auto& of_warp = shared<warp_states<State>>().of_warp;
  const int count = warp_of(block.size + warp_size - 1);
  if constexpr (warp_states<State>::slots == 1) {
    GPUPRIM_NO_UNROLL
    for (int warp = 1; warp < count; ++warp) {
      if (warp > 1) sync_block();
      if (block.rank == warp * warp_size) of_warp[0] = state;
      sync_block();
      if (block.rank == 0) state = reducer.merge(state, of_warp[0]);
    }
  } else {
    if (lane == 0) of_warp[warp_of(block.rank)] = state;
    sync_block();
    if (block.rank < warp_size) {
      state = lane < count ? of_warp[lane] : reducer.identity();
      // A few levels of plain arithmetic are quicker than a whole warp's merge.
      constexpr bool takes_whole_warp = compiles<merge_warp_t, R> && !is_symmetric<R>;
      state = merge_teams(reducer, state, {lane, takes_whole_warp ? warp_size : count});
    }
  }
  return state;
}

template <class T>
struct block_broadcast {
  batch<T, 1> value;
};

// Every thread gets what make() gives thread 0.
template <class T, class Make>
GPUPRIM_DEVICE T broadcast(team block, const Make& make) {
  T& value = shared<block_broadcast<T>>().value[0];
  if (block.size <= warp_size) sync_block();  // a larger block has met one since the last read
  if (block.rank == 0) value = make();
  sync_block();
  return value;
}

}  // namespace gpu::detail
