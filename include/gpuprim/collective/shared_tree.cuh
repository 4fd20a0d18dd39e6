// Merges states through a tree in shared memory.
#pragma once

#include <gpuprim/core/operator.cuh>
#include <gpuprim/core/thread.cuh>

namespace gpuprim::detail {

// Word w of thread t's state lies at word[w][t], so a warp never meets a bank conflict.
template <int Planes>
struct word_planes {
  std::uint32_t word[static_cast<std::size_t>(Planes)][most_threads];
};

// One level of the tree: threads pass their state to the one `distance` before them. A thread
// sends only once, so a level needs one barrier, unless the state takes several turns to pass.
template <class R, class State, class Barrier>
GPUPRIM_DEVICE void merge_level(const R& reducer, State& state, team block, int distance,
                                const Barrier& barrier) {
  constexpr int planes = min_of(word_count<State>, 2);
  auto& exchange = shared<word_planes<planes>>().word;
  const int rank = block.rank;
  // Halving keeps the busy threads together, but only neighbours preserve order.
  const int role = is_commutative<R> ? rank : rank & (2 * distance - 1);
  const bool sends = is_commutative<R> ? role >= distance && role < 2 * distance : role == distance;
  const bool receives =
      (is_commutative<R> ? role < distance : role == 0) && rank + distance < block.size;

  words_of<State> words(state);
  GPUPRIM_UNROLL
  for (int first = 0; first < word_count<State>; first += planes) {
    const int count = min_of(planes, word_count<State> - first);
    if (first > 0) barrier();
    GPUPRIM_UNROLL
    for (int w = 0; w < planes; ++w) {
      if (sends && w < count) exchange[w][rank] = words.word[first + w];
    }
    barrier();
    GPUPRIM_UNROLL
    for (int w = 0; w < planes; ++w) {
      if (receives && w < count) {
        words.word[first + w] = exchange[w][rank + distance];
      }
    }
  }
  if (receives) state = reducer.merge(state, words.value());
}

// The levels whose distance is `from` or more, in the order that the reducer needs.
template <class R, class State>
GPUPRIM_DEVICE void merge_levels(const R& reducer, State& state, team block, int from) {
  const int to = power_of_two_above(block.size);
  for (int up = from, down = to / 2; up < to; up *= 2, down /= 2) {
    merge_level(reducer, state, block, is_commutative<R> ? down : up, [] { sync_block(); });
  }
}

// Thread 0 gets the merged state. The block must meet at a barrier before it calls again.
template <class R, class State>
GPUPRIM_DEVICE State tree_merge(const R& reducer, State state, team block) {
  merge_levels(reducer, state, block, 1);
  return state;
}

// As tree_merge, with the levels inside a warp unrolled. Lanes need not run in
// step, so those levels still need a barrier, but only the warp's.
template <class R, class State>
GPUPRIM_DEVICE State warp_unrolled_merge(const R& reducer, State state, team block) {
  const int lane = lane_of(block.rank);
  const unsigned mask = lane_mask(0, min_of(warp_size, block.size - (block.rank - lane)));
  if (is_commutative<R>) merge_levels(reducer, state, block, warp_size);
  if (!is_commutative<R> || block.rank < warp_size) {
    GPUPRIM_UNROLL
    for (int up = 1; up < warp_size; up *= 2) {
      merge_level(reducer, state, block, is_commutative<R> ? warp_size / 2 / up : up,
                  [mask] { sync_lanes(mask); });
    }
  }
  if (!is_commutative<R>) merge_levels(reducer, state, block, warp_size);
  return state;
}

}  // namespace gpuprim::detail
