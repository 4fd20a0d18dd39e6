// Merges states through a tree in shared memory.
#pragma once

#include <gpuprim/core/operator.cuh>
#include <gpuprim/core/thread.cuh>

namespace gpu::detail {

// Word w of thread t's state lies at word[w][t], so a warp never meets a bank conflict.
template <int Planes, int Threads>
struct word_planes {
  std::uint32_t word[static_cast<std::size_t>(Planes)][static_cast<std::size_t>(Threads)];
};

// The threads that merge with each other: `members.size` of them, `pitch` thread ids apart. A
// thread whose rank is past the size only keeps the barriers.
struct tree_layout {
  team members;
  int thread;
  int pitch;
};

// One level of the tree: members pass their state to the one `distance` before them. A member
// sends only once, so a level needs one barrier, unless the state takes several turns to pass.
template <int Threads, class R, class State, class Barrier>
GPUPRIM_DEVICE void merge_level(const R& reducer, State& state, tree_layout layout, int distance,
                                const Barrier& barrier) {
  constexpr int planes = lesser(word_count<State>, 4096 / Threads);
  auto& exchange = shared<word_planes<planes, Threads>>().word;
  const int rank = layout.members.rank;
  // Halving keeps the busy threads together, but only neighbours preserve order.
  const int role = is_commutative<R> ? rank : rank & (2 * distance - 1);
  const bool sends = is_commutative<R> ? role >= distance && role < 2 * distance : role == distance;
  const bool receives =
      (is_commutative<R> ? role < distance : role == 0) && rank + distance < layout.members.size;

  words_of<State> words(state);
  GPUPRIM_UNROLL
  for (int first = 0; first < word_count<State>; first += planes) {
    const int count = lesser(planes, word_count<State> - first);
    if (first > 0) barrier();
    GPUPRIM_UNROLL
    for (int w = 0; w < planes; ++w) {
      if (sends && w < count) exchange[w][layout.thread] = words.word[first + w];
    }
    barrier();
    GPUPRIM_UNROLL
    for (int w = 0; w < planes; ++w) {
      if (receives && w < count) {
        words.word[first + w] = exchange[w][layout.thread + distance * layout.pitch];
      }
    }
  }
  if (receives) state = reducer.merge(state, words.value());
}

// The levels whose distance is `from` or more, in the order that the reducer needs.
template <int Threads, class R, class State>
GPUPRIM_DEVICE void merge_levels(const R& reducer, State& state, tree_layout layout, int from) {
  const int to = power_of_two_above(layout.members.size);
  for (int up = from, down = to / 2; up < to; up *= 2, down /= 2) {
    merge_level<Threads>(reducer, state, layout, is_commutative<R> ? down : up,
                         [] { sync_block(); });
  }
}

// The first member gets the merged state. The block must meet at a barrier before it calls again.
template <int Threads, class R, class State>
GPUPRIM_DEVICE State tree_merge(const R& reducer, State state, tree_layout layout) {
  merge_levels<Threads>(reducer, state, layout, 1);
  return state;
}

// As tree_merge over a whole block, with the levels inside a warp unrolled. Lanes need not run in
// step, so those levels still need a barrier, but only the warp's.
template <class R, class State>
GPUPRIM_DEVICE State warp_unrolled_merge(const R& reducer, State state, team block) {
  const tree_layout layout{block, block.rank, 1};
  const int lane = lane_of(block.rank);
  const unsigned mask = lane_mask(0, lesser(warp_size, block.size - (block.rank - lane)));
  if (is_commutative<R>) merge_levels<most_threads>(reducer, state, layout, warp_size);
  if (!is_commutative<R> || block.rank < warp_size) {
    GPUPRIM_UNROLL
    for (int up = 1; up < warp_size; up *= 2) {
      merge_level<most_threads>(reducer, state, layout, is_commutative<R> ? warp_size / 2 / up : up,
                                [mask] { sync_lanes(mask); });
    }
  }
  if (!is_commutative<R>) merge_levels<most_threads>(reducer, state, layout, warp_size);
  return state;
}

}  // namespace gpu::detail
