// A block's scan in a user's kernel. It shares the storage of rake.cuh, and keeps its rules.
#pragma once

#include <gpuprim/collective/rake.cuh>

namespace gpuprim::detail {

template <class R, class State>
GPUPRIM_DEVICE scanned<State> scan_block(const R& reducer, const State& state, team block) {
  const scanned<State> in_warp = scan_warp<warp_size>(reducer, state, block);
  if (block.size <= warp_size) return in_warp;
  const int warp = warp_of(block.rank);
  State before = reducer.identity();
  State total = before;
  if constexpr (sizeof(State) == 4 || sizeof(State) == 8) {
    // Merges are so cheap that each thread goes through the warps' totals, a word at a time.
    constexpr int per_word = size_of<uint4> / size_of<State>;
    const int count = warp_of(block.size + warp_size - 1);
    if (lane_of(block.rank) == warp_size - 1 || block.rank == block.size - 1) {
      (&user_states<State>())[warp] = in_warp.inclusive;
    }
    sync_block();
    GPUPRIM_UNROLL
    for (int first = 0; first < most_warps; first += per_word) {
      if (first >= count) break;
      const uint4 word = static_shared_memory<user_storage>().states[first / per_word];
      const auto totals = from_bytes_of<batch<State, per_word>>(word);
      GPUPRIM_UNROLL
      for (int k = 0; k < per_word; ++k) {
        if (first + k == warp) before = total;
        if (first + k < count) total = reducer.merge(total, totals[k]);
      }
    }
    sync_block();
  } else {
    auto& storage = user_states<exchange_slots<State, most_warps, 128>>();
    before = scan_warps(reducer, in_warp.inclusive, block, storage, [&](const State& all) {
      total = all;
      return reducer.identity();
    });
    total = broadcast<State>(block, [&] { return total; });
  }
  return {reducer.merge(before, in_warp.exclusive), reducer.merge(before, in_warp.inclusive), total};
}

}  // namespace gpuprim::detail
