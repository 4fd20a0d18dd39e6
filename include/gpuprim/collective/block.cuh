// Merges and scans the states of a block's threads: each warp by shuffles, and then the warps.
// The block must meet at a barrier before it uses the storage again.
#pragma once

#include <gpuprim/collective/exchange.cuh>
#include <gpuprim/collective/warp.cuh>

namespace gpuprim::detail {

// A state for each warp but one, in less than 4 KiB.
template <class State>
using block_storage = exchange_slots<State, most_warps - 1, 128>;

// The library's own blocks are whole warps, which spares their kernels the other case.
enum class warps { whole, any };

// Thread 0 gets the states merged in order.
template <warps Warps = warps::whole, class R, class State>
GPUPRIM_DEVICE State block_merge(const R& reducer, State state, team block,
                                 block_storage<State>& storage) {
  const int lane = lane_of(block.rank);
  const int lanes = block.size - (block.rank - lane);
  if (Warps == warps::whole || lanes >= warp_size) {
    state = merge_teams(reducer, state, {lane, warp_size});
  } else {
    state = merge_lanes(reducer, state, {lane, lanes}, lane_mask(0, lanes));
  }
  if (block.size <= warp_size) return state;

  const int count = warp_of(block.size + warp_size - 1);
  const slot_use write{block.rank > 0 && lane == 0, warp_of(block.rank) - 1};
  const slot_use read{block.rank > 0 && block.rank < count, lane - 1};
  state = exchange(state, storage, write, read, block_barrier{});
  if (block.rank >= warp_size) return state;
  if (lane >= count) state = reducer.identity();
  // A few levels of plain arithmetic are quicker than a whole warp's merge.
  constexpr bool takes_whole_warp = compiles<merge_warp_t, R> && !is_symmetric<R>;
  return merge_teams(reducer, state, {lane, takes_whole_warp ? warp_size : count});
}

// Each warp's last thread brings its total, and all its threads get the totals of the warps before
// it, merged behind before_block(the block's total). Warp 0 calls that, and its lane 0 answers.
// All call meanwhile() before they wait for that.
template <class R, class State, class Storage, class BeforeBlock, class Meanwhile>
GPUPRIM_DEVICE State scan_warps(const R& reducer, const State& total, team block, Storage& storage,
                                const BeforeBlock& before_block, const Meanwhile& meanwhile) {
  const int lane = lane_of(block.rank);
  const int warp = warp_of(block.rank);
  const int count = warp_of(block.size + warp_size - 1);
  const slot_use of_warps{block.rank < count, lane};
  const bool is_last = lane == warp_size - 1 || block.rank == block.size - 1;
  State state = exchange(total, storage, {is_last, warp}, of_warps, block_barrier{});
  if (warp == 0) {
    const scanned<State> warps =
        scan_team(reducer, state, {lane < count ? lane : 0, count}, count - 1);
    state = reducer.merge(shuffle(all_lanes, before_block(warps.total), 0), warps.exclusive);
  }
  meanwhile();
  return exchange(state, storage, of_warps, {true, warp}, block_barrier{});
}

}  // namespace gpuprim::detail
