// A block's scan in a user's kernel. It shares the storage of rake.cuh, and keeps its rules.
#pragma once

#include <gpuprim/collective/rake.cuh>

namespace gpuprim::detail {

// Merges of a word or two are so cheap that each thread goes through the warps' totals itself, of
// which there are at most `Most`.
template <int Most, class R, class State>
GPUPRIM_DEVICE void walk_warp_totals(const R& reducer, int warp, int count, State& before,
                                     State& total) {
  using words = batch<uint4, Most * size_of<State> / size_of<uint4>>;
  const auto totals = from_bytes_of<batch<State, Most>>(words(user_states<words>()));
  total = totals[0];
  GPUPRIM_UNROLL
  for (int k = 1; k < Most; ++k) {
    if (k == warp) before = total;
    if (k < count) total = reducer.merge(total, totals[k]);
  }
}

template <class R, class State>
GPUPRIM_DEVICE scanned<State> scan_block(const R& reducer, const State& state, team block) {
  if (block.size <= warp_size) return scan_warp<warp_size>(reducer, state, block);
  const int lane = lane_of(block.rank);
  const int warp = warp_of(block.rank);
  const int count = warp_of(block.size + warp_size - 1);
  // No lane reads a later one, so the missing lanes of a short warp do not matter.
  const State inclusive = scan_lanes(reducer, state, lane);
  const State left = shuffle_up(all_lanes, inclusive, 1);
  State before = reducer.identity();
  State total = before;
  if ((sizeof(State) == 4 || sizeof(State) == 8) && count <= block_warps) {
    if constexpr (sizeof(State) == 4 || sizeof(State) == 8) {
      if (lane == warp_size - 1 || block.rank == block.size - 1) {
        (&user_states<State>())[warp] = inclusive;
      }
      sync_block();
      if (count <= 4) walk_warp_totals<4>(reducer, warp, count, before, total);
      if (count > 4) walk_warp_totals<block_warps>(reducer, warp, count, before, total);
      sync_block();
    }
  } else {
    auto& storage = user_states<exchange_slots<State, most_warps, 128>>();
    before = scan_warps(
        reducer, inclusive, block, storage,
        [&](const State& all) {
          total = all;
          return reducer.identity();
        },
        [] {});
    total = broadcast<State>(block, [&] { return total; });
  }
  return {lane > 0 ? reducer.merge(before, left) : before, reducer.merge(before, inclusive), total};
}

}  // namespace gpuprim::detail
