// Merges the states of a cluster's blocks, which send them to each other's shared memory.
#pragma once

#include <gpuprim/collective/warp.cuh>
#include <gpuprim/platform/clusters.cuh>

namespace gpuprim::detail {

// It lies in dynamic shared memory, and serves one merge.
template <class State>
struct cluster_storage {
  std::uint64_t mbarrier;
  batch<words_of<State>, most_cluster_blocks> states;
};

// All threads call this early, so that all the blocks are ready by the time of their merge.
template <class State>
GPUPRIM_DEVICE void open_cluster(cluster_storage<State>& storage, int blocks) {
  if (linear_block().rank == 0) expect_bytes(&storage.mbarrier, blocks * size_of<words_of<State>>);
  arrive_in_cluster();
}

// All threads call this, for a power of two of blocks. Thread 0 of each brings its block's state,
// and gets all of them, merged in order.
template <class R, class State>
GPUPRIM_DEVICE State cluster_merge(const R& reducer, const State& state, team blocks,
                                   cluster_storage<State>& storage) {
  const int thread = linear_block().rank;
  wait_for_cluster();
  if (thread >= warp_size) return state;
  const words_of<State> ours(shuffle(all_lanes, state, 0));
  if (thread < blocks.size) {
    GPUPRIM_UNROLL
    for (int k = 0; k < word_count<State>; ++k) {
      send_word(thread, &storage.states[blocks.rank].word[k], ours.word[k], &storage.mbarrier);
    }
  }
  wait_for_bytes(&storage.mbarrier);
  const team lanes{thread & (blocks.size - 1), blocks.size};
  return merge_teams(reducer, storage.states[lanes.rank].value(), lanes);
}

}  // namespace gpuprim::detail
