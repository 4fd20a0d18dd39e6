// A block's reduction of a small state that commutes. Shuffles in every warp are what limits a
// kernel full of reductions, so the threads leave their states in shared memory, and one or two
// warps rake them in and shuffle.
#pragma once

#include <gpuprim/collective/user_storage.cuh>
#include <gpuprim/collective/warp.cuh>
#include <gpuprim/core/numbers.cuh>

namespace gpuprim::detail {

template <class R>
inline constexpr bool can_rake =
    is_commutative<R> && (sizeof(identity_t<R>) == 4 || sizeof(identity_t<R>) == 8);

template <class R>
inline constexpr bool merges_in_hardware = compiles<merge_warp_t, R> && is_integer<identity_t<R>>;

template <class State>
inline constexpr int rake_capacity = size_of<decltype(user_storage::states)> / size_of<State>;
template <class State>
GPUPRIM_DEVICE bool rake_has_room(team block) {
  return rake_capacity<State> == most_threads || block.size <= rake_capacity<State>;
}

// The warp merges its states, or each half of it does unless the hardware is quicker. Three
// shuffles at a time take little longer than one.
template <bool Whole, class R, class State>
GPUPRIM_DEVICE State merge_raked(const R& reducer, State state) {
  if constexpr (merges_in_hardware<R>) {
    return reducer.merge_warp(state);
  } else {
    GPUPRIM_UNROLL
    for (int bits = 1; bits < warp_size / 2; bits *= 4) {
      state = merge_all<4>(reducer,
                           [&](int k) { return k == 0 ? state : shuffle_xor(state, k * bits); });
    }
    return Whole ? reducer.merge(state, shuffle_xor(state, warp_size / 2)) : state;
  }
}

// The first one or two warps merge up to `Threads` states into two, 16 bytes at a time.
template <int Warps, int Threads, class R, class State>
GPUPRIM_DEVICE void rake_words(const R& reducer, const State* states, batch<State, 2>& halves,
                               team block) {
  constexpr int per_load = 16 / size_of<State>;
  State state = merge_all<Threads / (Warps * warp_size * per_load)>(reducer, [&](int round) {
    const int word = round * Warps * warp_size + block.rank;
    auto loaded = batch_of<State, per_load>([&](int) { return reducer.identity(); });
    if (word * per_load < block.size) {
      loaded = from_bytes_of<decltype(loaded)>(reinterpret_cast<const uint4*>(states)[word]);
    }
    return merge_all<per_load>(reducer, [&](int k) { return loaded[k]; });
  });
  state = merge_raked<Warps == 2>(reducer, state);
  if (merges_in_hardware<R> && Warps == 1 && block.rank > 0) state = reducer.identity();
  const auto rank = static_cast<unsigned>(block.rank);
  if (rank % (Warps * 16) == 0) halves[static_cast<int>(rank / (Warps * 16))] = state;
}

// The same for a block of any size.
template <class R, class State>
GPUPRIM_DEVICE void rake_singly(const R& reducer, const State* states, batch<State, 2>& halves,
                                State state, team block) {
  GPUPRIM_NO_UNROLL
  for (int k = block.rank + warp_size; k < block.size; k += warp_size) {
    state = reducer.merge(state, states[k]);
  }
  GPUPRIM_NO_UNROLL
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    const State right = shuffle_down(all_lanes, state, distance);
    if (block.rank + distance < block.size) state = reducer.merge(state, right);
  }
  if (block.rank == 0) {
    halves[0] = state;
    halves[1] = reducer.identity();
  }
}

// Every thread of a block within the capacity gets the result. A branch that all warps pass would
// cost a fifth of the time, so only those that rake look at the block's size.
template <class R, class State>
GPUPRIM_DEVICE finish_t<R> block_rake(const R& reducer, const State& state, team block) {
  State* states = &user_states<batch<State, rake_capacity<State>>>()[0];
  auto& halves = user_result<batch<State, 2>>();
  states[block.rank] = state;
  sync_block();
  const bool is_regular = block.size > warp_size && block.size % 4 == 0;
  if (block.rank < (is_regular && block.size > 256 ? 2 : 1) * warp_size) {
    if (is_regular && block.size <= 256) {
      rake_words<1, 256>(reducer, states, halves, block);
    } else if (is_regular && block.size <= 512) {
      rake_words<2, 512>(reducer, states, halves, block);
    } else if (is_regular) {
      rake_words<2, rake_capacity<State>>(reducer, states, halves, block);
    } else if (block.size == warp_size) {
      const State merged = merge_raked<true>(reducer, state);
      return reducer.finish(is_symmetric<R> ? merged : shuffle(all_lanes, merged, 0));
    } else {
      rake_singly(reducer, states, halves, state, block);
    }
  }
  sync_block();
  return reducer.finish(reducer.merge(halves[0], halves[1]));
}

}  // namespace gpuprim::detail
