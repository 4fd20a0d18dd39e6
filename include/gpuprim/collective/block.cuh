// Merges the states of a block's threads by shuffles.
#pragma once

#include <gpuprim/collective/warp.cuh>

namespace gpuprim::detail {

// The library's own blocks are whole warps, which spares their kernels the other case.
enum class warps { whole, any };

// Shared memory adds up for each type, so all states of about one size pass through the same.
// Larger ones than this take several turns.
inline constexpr int most_words_passed = 16;

template <int Words>
struct warp_slots {
  struct alignas(lesser(4 * Words, 16)) slot {
    std::uint32_t word[static_cast<std::size_t>(Words)];
  };
  slot of_warp[most_threads / warp_size];
};

// Lane k of the first warp gets the state of warp k's first lane, if k is below `count`.
template <class State>
GPUPRIM_DEVICE State gather_warps(const State& state, team block, int count) {
  constexpr int at_once = lesser(power_of_two_above(word_count<State>), most_words_passed);
  auto& of_warp = shared<warp_slots<at_once>>().of_warp;
  words_of<State> words(state);
  GPUPRIM_UNROLL
  for (int first = 0; first < word_count<State>; first += at_once) {
    const int passed = lesser(at_once, word_count<State> - first);
    if (first > 0) sync_block();
    GPUPRIM_UNROLL
    for (int w = 0; w < passed; ++w) {
      if (lane_of(block.rank) == 0) of_warp[warp_of(block.rank)].word[w] = words.word[first + w];
    }
    sync_block();
    GPUPRIM_UNROLL
    for (int w = 0; w < passed; ++w) {
      if (block.rank < count) words.word[first + w] = of_warp[block.rank].word[w];
    }
  }
  return words.value();
}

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

  const int count = warp_of(block.size + warp_size - 1);
  state = gather_warps(state, block, count);
  if (block.rank < warp_size) {
    if (lane >= count) state = reducer.identity();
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
