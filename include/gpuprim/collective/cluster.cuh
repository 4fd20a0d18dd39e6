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
template <class... States>
GPUPRIM_DEVICE void open_cluster(int blocks, cluster_storage<States>&... storage) {
  if (linear_block().rank == 0) {
    (expect_bytes(&storage.mbarrier, blocks * size_of<words_of<States>>), ...);
  }
  arrive_in_cluster();
}

// Warp 0 of each of a power of two of blocks calls this, after wait_for_cluster. Its lanes bring
// the block's state, and lane 0 gets those of the first `count` blocks, merged in order.
template <class R, class State>
GPUPRIM_DEVICE State merge_blocks(const R& reducer, const State& state, team blocks, int count,
                                  cluster_storage<State>& storage) {
  const int thread = linear_block().rank;
  const words_of<State> ours(state);
  if (thread < blocks.size) {
    GPUPRIM_UNROLL
    for (int k = 0; k < word_count<State>; ++k) {
      send_word(thread, &storage.states[blocks.rank].word[k], ours.word[k], &storage.mbarrier);
    }
  }
  wait_for_bytes(&storage.mbarrier);
  const team lanes{thread & (blocks.size - 1), blocks.size};
  return merge_teams(reducer, lanes.rank < count ? storage.states[lanes.rank].value() : reducer.identity(), lanes);
}

// All threads call this. Thread 0 of each block brings its state, and gets all of them, merged.
template <class R, class State>
GPUPRIM_DEVICE State cluster_merge(const R& reducer, const State& state, team blocks,
                                   cluster_storage<State>& storage) {
  wait_for_cluster();
  if (linear_block().rank >= warp_size) return state;
  return merge_blocks(reducer, shuffle(all_lanes, state, 0), blocks, blocks.size, storage);
}

}  // namespace gpuprim::detail
