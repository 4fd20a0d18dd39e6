// Merges and scans the states of a warp's lanes.
#pragma once

#include <gpuprim/core/operator.cuh>
#include <gpuprim/tuning/kernels.cuh>

namespace gpuprim {

// What warp_scan and block_scan give each thread.
template <class Result>
struct scanned {
  Result exclusive;
  Result inclusive;
  Result total;
};

namespace detail {

// Calls merge_at(1), merge_at(2), merge_at(4) ... below `size`. Large states would bloat the code.
template <class State, class MergeAt>
GPUPRIM_DEVICE void for_each_level(int size, const MergeAt& merge_at) {
  if constexpr (sizeof(State) <= 24) {
    GPUPRIM_UNROLL
    for (int level = 0; level < 5; ++level) {
      if (1 << level >= size) break;
      merge_at(1 << level);
    }
  } else {
    GPUPRIM_NO_UNROLL
    for (int distance = 1; distance < size; distance *= 2) merge_at(distance);
  }
}

// `lanes` are consecutive and all in `mask`. The first of them gets their states, merged in order.
template <class R, class State>
GPUPRIM_DEVICE State merge_lanes(const R& reducer, State state, team lanes, unsigned mask) {
  for_each_level<State>(lanes.size, [&](int distance) {
    const State right = shuffle_down(mask, state, distance);
    // Only merges that count are made, since joining segments has an effect.
    const bool leads = (lanes.rank & (2 * distance - 1)) == 0;
    if (leads && lanes.rank + distance < lanes.size) state = reducer.merge(state, right);
  });
  return state;
}

// The same for a whole warp of teams of one size. Unless that is a power of two, there is one team,
// and the lanes past it hold the identity.
template <class R, class State>
GPUPRIM_DEVICE State merge_teams(const R& reducer, State state, team lanes) {
  if constexpr (compiles<merge_warp_t, R>) {
    if (lanes.size == warp_size) return reducer.merge_warp(state);
  }
  if constexpr (is_commutative<R> && sizeof(State) <= small_state_bytes) {
    for_each_level<State>(
        lanes.size, [&](int bits) { state = reducer.merge(state, shuffle_xor(state, bits)); });
    return state;
  } else {
    return merge_lanes(reducer, state, lanes, all_lanes);
  }
}

// Each lane gets its state, merged behind those of the `reach` lanes before it, fewer than `size`.
template <class R, class State>
GPUPRIM_DEVICE State scan_lanes(const R& reducer, State state, int reach, int size = warp_size,
                                unsigned mask = all_lanes) {
  for_each_level<State>(size, [&](int distance) {
    const State left = shuffle_up(mask, state, distance);
    if (distance <= reach) state = reducer.merge(left, state);
  });
  return state;
}

// Each lane of a team gets the states before its own, through its own, and of the whole team.
template <class R, class State>
GPUPRIM_DEVICE scanned<State> scan_team(const R& reducer, const State& state, team lanes,
                                        int last_lane, unsigned mask = all_lanes) {
  const State inclusive = scan_lanes(reducer, state, lanes.rank, lanes.size, mask);
  const State left = shuffle_up(mask, inclusive, 1);
  return {lanes.rank > 0 ? left : reducer.identity(), inclusive,
          shuffle(mask, inclusive, last_lane)};
}

// Whether merge(a, b) and merge(b, a) are known to give the same bits.
template <class R>
inline constexpr bool is_symmetric =
    compiles<merge_warp_t, R> && is_commutative<R> && std::is_arithmetic_v<identity_t<R>>;

// Every lane of a group of `Width`, which the block's end may cut short, gets the merged state.
template <int Width, class R, class State>
GPUPRIM_DEVICE State warp_merge(const R& reducer, const State& state, team block) {
  const int rank = block.rank & (Width - 1);
  const int first = lane_of(block.rank) - rank;
  const int size = min_of(Width, block.size - (block.rank - rank));
  // Groups need not arrive together, but shuffles are much quicker if they have.
  if (Width == warp_size ? size == warp_size : converged_lanes() == all_lanes) {
    const State merged = merge_teams(reducer, state, {rank, Width});
    constexpr bool every_lane_has_it =
        is_symmetric<R> || (Width == warp_size && compiles<merge_warp_t, R>);
    return every_lane_has_it ? merged : shuffle(all_lanes, merged, first);
  }
  const unsigned mask = lane_mask(first, size);
  return shuffle(mask, merge_lanes(reducer, state, {rank, size}, mask), first);
}

// The same groups, scanned.
template <int Width, class R, class State>
GPUPRIM_DEVICE scanned<State> scan_warp(const R& reducer, const State& state, team block) {
  const int rank = block.rank & (Width - 1);
  const int lane = lane_of(block.rank);
  const int size = min_of(Width, block.size - (block.rank - rank));
  const int last = lane - rank + size - 1;
  // No lane reads a later one, so the missing lanes of a short warp do not matter.
  if (Width == warp_size || converged_lanes() == all_lanes) {
    return scan_team(reducer, state, {rank, Width}, last);
  }
  return scan_team(reducer, state, {rank, size}, last, lane_mask(lane - rank, size));
}

template <class R, class State>
GPUPRIM_DEVICE scanned<finish_t<R>> finished(const R& reducer, const scanned<State>& states) {
  return {reducer.finish(states.exclusive), reducer.finish(states.inclusive),
          reducer.finish(states.total)};
}

}  // namespace detail
}  // namespace gpuprim
