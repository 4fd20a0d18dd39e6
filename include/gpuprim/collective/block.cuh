// Merges the states of a block's threads by shuffles.
#pragma once

#include <gpuprim/collective/warp.cuh>

namespace gpuprim::detail {

// The library's own blocks are whole warps, which spares their kernels the other case.
enum class warps { whole, any };

// Shared memory adds up for each type, so all states of about one size pass through the same.
template <std::size_t Bytes>
struct alignas(Bytes) warp_slots {
  unsigned char bytes[most_threads / warp_size * Bytes];
};
template <class State, class Owner>
GPUPRIM_DEVICE State* slots_of_warps() {
  using memory = warp_slots<power_of_two_above(sizeof(State))>;
  return reinterpret_cast<State*>(shared<memory, Owner>().bytes);
}

// A larger state passes in pieces of this size.
using state_piece = batch<std::uint32_t, 16>;

// Lane k of the first warp gets the state of warp k's first lane, if k is below `count`.
template <class Owner, class State>
GPUPRIM_DEVICE State gather_in_pieces(const State& state, team block, int count) {
  constexpr int piece_count = divide_up(size_of<State>, size_of<state_piece>);
  state_piece* of_warp = slots_of_warps<state_piece, Owner>();
  auto pieces = from_bytes_of<batch<state_piece, piece_count>>(state);
  GPUPRIM_UNROLL
  for (int k = 0; k < piece_count; ++k) {
    if (k > 0) sync_block();
    if (lane_of(block.rank) == 0) of_warp[warp_of(block.rank)] = pieces[k];
    sync_block();
    if (block.rank < count) pieces[k] = of_warp[block.rank];
  }
  return from_bytes_of<State>(pieces);
}

// Thread 0 gets the states merged in order. The block must meet at a barrier before it calls again.
template <warps Warps, class Owner = void, class R, class State>
GPUPRIM_DEVICE State block_merge(const R& reducer, State state, team block) {
  const int lane = lane_of(block.rank);
  const int lanes = block.size - (block.rank - lane);
  if (Warps == warps::whole || lanes >= warp_size) {
    state = merge_teams(reducer, state, {lane, warp_size});
  } else {
    state = merge_lanes(reducer, state, {lane, lanes}, lane_mask(0, lanes));
  }
  if (block.size <= warp_size) return state;

  const int count = warp_of(block.size + warp_size - 1);
  constexpr bool is_whole = sizeof(State) <= sizeof(state_piece);
  if constexpr (is_whole) {
    if (lane == 0) slots_of_warps<State, Owner>()[warp_of(block.rank)] = state;
    sync_block();
  } else {
    state = gather_in_pieces<Owner>(state, block, count);
  }
  if (block.rank < warp_size) {
    if constexpr (is_whole) {
      state = lane < count ? slots_of_warps<State, Owner>()[lane] : reducer.identity();
    } else if (lane >= count) {
      state = reducer.identity();
    }
    // A few levels of plain arithmetic are quicker than a whole warp's merge.
    constexpr bool takes_whole_warp = compiles<merge_warp_t, R> && !is_symmetric<R>;
    state = merge_teams(reducer, state, {lane, takes_whole_warp ? warp_size : count});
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

}  // namespace gpuprim::detail
