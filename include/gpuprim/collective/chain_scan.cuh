// Scans the states of all a launch's threads, through a chain of tiles or, if small, in a cluster.
#pragma once

#include <gpuprim/collective/chain.cuh>
#include <gpuprim/collective/cluster.cuh>

namespace gpuprim::detail {

using flat_chain = tile_chain<strands::one>;

template <class State>
struct chain_scan_storage {
  static constexpr bool suits_cluster = size_of<State> <= cluster_scan_bytes;

  exchange_slots<State, block_warps, 128> of_warps;
  cluster_storage<std::conditional_t<suits_cluster, State, char>> of_blocks;
};

// All threads call this first, with the storage of each scan_chain that they make.
template <class... States>
GPUPRIM_DEVICE void open_chain(const chain_shape& shape, chain_scan_storage<States>&... storage) {
  if (!shape.is_cluster) return;
  open_cluster(linear_grid().size, storage.of_blocks...);
  wait_for_cluster();
}

// Each thread gets the merged states of all the threads before it. This
// has the barriers on both sides of prefix().
template <class R, class State>
GPUPRIM_DEVICE State scan_chain(const flat_chain& chain, const R& reducer, const State& state,
                                chain_scan_storage<State>& storage, int first_word = 0) {
  strand ours;
  ours.first_word = first_word;
  const scanned<State> in_warp = scan_team(reducer, state, ours.lanes, ours.lanes.rank);
  const State before_warp =
      scan_warps(reducer, in_warp.inclusive, linear_block(), storage.of_warps, [&](const State& total) {
        if constexpr (chain_scan_storage<State>::suits_cluster) {
          if (chain.is_cluster()) {
            return merge_blocks(reducer, shuffle(all_lanes, total, 0), linear_grid(), linear_grid().rank, storage.of_blocks);
          }
        }
        return chain.prefix(reducer, total, ours, chain.era() > 0);
      });
  return reducer.merge(before_warp, in_warp.exclusive);
}

}  // namespace gpuprim::detail
