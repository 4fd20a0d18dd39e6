// Scans the states of all a launch's threads, through a chain of tiles.
#pragma once

#include <gpuprim/collective/chain.cuh>

namespace gpuprim::detail {

using flat_chain = tile_chain<strands::one>;

template <class State>
using chain_scan_storage = exchange_slots<State, block_warps, 128>;

// Each thread gets the merged states of all the threads before it. This
// does all that the chain needs after make_room().
template <class R, class State>
GPUPRIM_DEVICE State scan_chain(flat_chain& chain, const R& reducer, const State& state,
                                chain_scan_storage<State>& storage, int first_word = 0) {
  strand ours;
  ours.first_word = first_word;
  const scanned<State> in_warp = scan_team(reducer, state, ours.lanes, warp_size - 1);
  const State before_warp = scan_warps(
      reducer, in_warp.inclusive, linear_block(), storage,
      [&](const State& total) { return chain.prefix(reducer, total, ours, chain.era() > 0); },
      [&] { chain.release_previous(); });
  return reducer.merge(before_warp, in_warp.exclusive);
}

}  // namespace gpuprim::detail
