// Merges the states of many blocks in one launch: each leaves its state in scratch, and the last
// to arrive merges them all. No block waits for another, which might not be running yet.
#pragma once

#include <gpuprim/collective/block.cuh>
#include <gpuprim/core/scratch.cuh>

namespace gpuprim::detail {

GPUPRIM_DEVICE bool draws_last(std::uint32_t* counter, int parts, team block) {
  const auto last = static_cast<std::uint32_t>(parts - 1);
  return block.rank == 0 && draw_ticket(counter, last) == last;
}

// Each of `parts` blocks calls this after the writes of its thread 0, or of any thread before a
// barrier. True for the last, which sees the writes of all. The counter is then zero again.
GPUPRIM_DEVICE bool block_arrives_last(std::uint32_t* counter, int parts, team block) {
  return sync_block_any(draws_last(counter, parts, block));
}

// Tells the pool that a job has read the last of its scratch.
GPUPRIM_DEVICE void post_receipt(const workspace_ref& scratch) {
  if (scratch.receipts != nullptr) atomic_add(scratch.receipts, 1U);
}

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

// Where the blocks that share one job meet.
template <class State>
struct meeting {
  team blocks;
  std::uint32_t* counter;
  State* partials;  // one per block
};

// A job of one block has no scratch, and never looks at it.
template <class State>
GPUPRIM_DEVICE meeting<State> meeting_in(const workspace_ref& scratch, team blocks,
                                         int first_counter = 0, int first_partial = 0) {
  const bool alone = blocks.size == 1;
  return {blocks, scratch.counters() + (alone ? 0 : first_counter),
          scratch.partials<State>() + (alone ? 0 : first_partial)};
}

// Exactly one thread of the job's blocks gets true, and the states of all merged in order.
template <warps Warps, class R, class State>
GPUPRIM_DEVICE bool grid_merge(const R& reducer, State& state, team block,
                               const meeting<State>& job) {
  state = block_merge<Warps>(reducer, state, block);
  if (job.blocks.size > 1) {
    if (block.rank == 0) job.partials[job.blocks.rank] = state;
    // One warp will do if it can load all the states at once, and then nobody waits at a barrier.
    if (job.blocks.size <= warp_size * loads_at_once<R, 5>) {
      block.size = min_of(block.size, warp_size);
      if (block.rank >= warp_size) return false;
      if (ballot(all_lanes, draws_last(job.counter, job.blocks.size, block)) == 0) return false;
      sync_lanes(all_lanes);
    } else if (!block_arrives_last(job.counter, job.blocks.size, block)) {
      return false;
    }
    state = merge_share<5>(reducer, job.blocks.size, block, [&](int k) { return job.partials[k]; });
    state = block_merge<Warps>(reducer, state, block);
  }
  return block.rank == 0;
}

// Words of zeroed counters that one job needs: a ticket, and a tally if there is a block state.
template <class R>
GPUPRIM_HOST_DEVICE constexpr int counters_per_job() {
  if constexpr (has_block_state<R>) {
    return 2 + 2 * R::block_state::tally_size;
  } else {
    return 1;
  }
}

template <int Size>
struct block_tally {
  std::int64_t entry[static_cast<std::size_t>(Size)];
};

// grid_merge for a block state. Tallies merge by integer addition, in any order, so the blocks add
// theirs straight to the words after the ticket. Returns null to all threads but one.
template <class Owner, class BlockState>
GPUPRIM_DEVICE const std::int64_t* grid_tally(BlockState& state, team block, team blocks,
                                              std::uint32_t* counters) {
  std::int64_t* tally = shared<block_tally<BlockState::tally_size>, Owner>().entry;
  const auto total = [counters](int k) {
    return reinterpret_cast<std::uint64_t*>(counters) + 1 + k;
  };
  state.template close<Owner>(block, [&](int k, std::int64_t entry) {
    if (blocks.size == 1) {
      tally[k] = entry;
    } else if (entry != 0) {
      atomic_add(total(k), static_cast<std::uint64_t>(entry));
    }
  });
  sync_block();
  if (blocks.size > 1) {
    if (!block_arrives_last(counters, blocks.size, block)) return nullptr;
    for (int k = block.rank; k < BlockState::tally_size; k += block.size) {
      tally[k] = static_cast<std::int64_t>(atomic_exchange(total(k), 0));
    }
    sync_block();
  }
  return block.rank == 0 ? tally : nullptr;
}

}  // namespace gpuprim::detail
