// Merges the block states of many blocks. A block state has a type `storage`; open(storage, block);
// close(storage, block, emit), which gives a tally of `tally_size` integers; and state_of(tally).
// Tallies merge by addition, in any order, so blocks add theirs to the words after the counter.
#pragma once

#include <gpuprim/collective/meeting.cuh>

namespace gpuprim::detail {

template <class BlockState>
struct tally_storage {
  typename BlockState::storage of_state;
  batch<std::int64_t, BlockState::tally_size> tally;
};

// One thread of the meeting's blocks calls done(the merged state).
template <class BlockState, class State, class Done>
GPUPRIM_DEVICE void grid_tally(BlockState& state, team block, const meeting<State>& job,
                               tally_storage<BlockState>& storage, const Done& done) {
  const auto total = [&](int k) { return reinterpret_cast<std::uint64_t*>(job.counter) + 1 + k; };
  state.close(storage.of_state, block, [&](int k, std::int64_t entry) {
    if (job.blocks.size == 1) {
      storage.tally[k] = entry;
    } else if (entry != 0) {
      atomic_add(total(k), static_cast<std::uint64_t>(entry));
    }
  });
  sync_block();
  if (job.blocks.size > 1) {
    if (!job.block_arrives_last(block)) return;
    for (int k = block.rank; k < BlockState::tally_size; k += block.size) {
      storage.tally[k] = static_cast<std::int64_t>(atomic_exchange(total(k), 0));
    }
    sync_block();
  }
  if (block.rank != 0) return;
  done(BlockState::state_of(&storage.tally[0]));
  job.close();
}

}  // namespace gpuprim::detail
