// Merges the states of many blocks in one launch.
#pragma once

#include <gpuprim/collective/block.cuh>
#include <gpuprim/collective/meeting.cuh>

namespace gpuprim::detail {

// How many partial states a thread has the registers to load at once.
template <class R, int Most>
inline constexpr int loads_at_once =
    clamped((is_lean<R> ? 64 : 160) / size_of<identity_t<R>>, 1, Most);

// Merges this thread's share of partial(0) ... partial(count - 1). If their order matters, shares
// are runs that follow the threads' ranks.
template <int MostLoads, class R, class Partial>
GPUPRIM_DEVICE identity_t<R> merge_share(const R& reducer, int count, team threads,
                                         const Partial& partial) {
  using state = identity_t<R>;
  constexpr int at_once = max_of(loads_at_once<R, MostLoads> - 1, 1);  // beside the first
  const int run = is_commutative<R> ? 1 : divide_up(count, threads.size);
  const int step = is_commutative<R> ? threads.size : 1;
  const int end = is_commutative<R> ? count : min_of(count, (threads.rank + 1) * run);
  const auto load = [&](int k) { return k < end ? partial(k) : reducer.identity(); };
  state merged = load(threads.rank * run);
  GPUPRIM_NO_UNROLL
  for (int next = threads.rank * run + step; next < end; next += at_once * step) {
    const auto states = batch_of<state, at_once>([&](int k) { return load(next + k * step); });
    start_loads_now();
    GPUPRIM_UNROLL
    for (int k = 0; k < at_once; ++k) {
      if (k == 0 || next + k * step < end) merged = reducer.merge(merged, states[k]);
    }
  }
  return merged;
}

// One thread of the meeting's blocks calls done(the states of all their threads, merged in order).
template <warps Warps = warps::whole, class R, class State, class Done>
GPUPRIM_DEVICE void grid_merge(const R& reducer, State state, team block, const meeting<State>& job,
                               block_storage<State>& storage, const Done& done) {
  constexpr int most_loads = 5;  // with which a warp covers a block from each multiprocessor
  state = block_merge<Warps>(reducer, state, block, storage);
  if (job.blocks.size > 1) {
    if (block.rank == 0) job.partials[job.blocks.rank] = state;
    // One warp will do if it can load all the states at once, and then nobody waits at a barrier.
    if (job.blocks.size <= warp_size * loads_at_once<R, most_loads>) {
      block.size = min_of(block.size, warp_size);
      if (block.rank >= warp_size) return;
      if (ballot(all_lanes, block.rank == 0 && job.is_last(job.arrive())) == 0) return;
      sync_lanes(all_lanes);
    } else if (!job.block_arrives_last(block)) {
      return;
    }
    const auto partial = [&](int k) { return job.partials[k]; };
    state = merge_share<most_loads>(reducer, job.blocks.size, block, partial);
    state = block_merge<Warps>(reducer, state, block, storage);
  }
  if (block.rank != 0) return;
  done(state);
  job.close();
}

}  // namespace gpuprim::detail
