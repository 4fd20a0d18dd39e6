// A team of a warp's lanes, a power of two of them, reduces a range of elements.
#pragma once

#include <gpuprim/collective/warp.cuh>
#include <gpuprim/tile/absorb.cuh>
#include <gpuprim/tile/edges.cuh>

namespace gpuprim::detail {

// Whether a warp's teams all make a call at once. Shuffles within only some lanes are slower.
enum class teams { together, apart };

// The lanes absorb a blocked tile and merge in order, again and again. The first one gets it all.
template <teams Teams, class Input, class R, class State, class Index>
GPUPRIM_DEVICE void absorb_in_order(const Input& in, const R& reducer, State& state, Index begin,
                                    Index end, team lanes, index_map index_of) {
  using read = reader<Input>;
  constexpr int size = batch_size<read>;
  const unsigned mask = Teams == teams::together
                            ? all_lanes
                            : lane_mask(lane_of(linear_block().rank) - lanes.rank, lanes.size);
  // Starting a little early puts every other boundary at the start of a pack.
  Index round = begin - (-read::lead(in, begin) & (read::width - 1));
  GPUPRIM_NO_UNROLL
  while (Teams == teams::together ? ballot(all_lanes, round < end) != 0 : round < end) {
    const Index first = round + lanes.rank * size;
    State mine = reducer.identity();
    absorb_tiles(in, reducer, mine, clamped(first, begin, end), min_of(first + size, end), {{0, 1}},
                 index_of);
    mine = merge_lanes(reducer, mine, lanes, mask);
    if (lanes.rank == 0) state = reducer.merge(state, mine);
    round = min_of(round + lanes.size * size, end);
  }
}

// Afterwards the team's states, merged in rank order, cover [begin, end).
template <teams Teams, reuse Reuse = reuse::possible, class Input, class R, class State>
GPUPRIM_DEVICE void absorb_range(const Input& in, const R& reducer, State& state, int begin,
                                 int end, team lanes, index_map index_of) {
  if constexpr (!is_commutative<R>) {
    absorb_in_order<Teams>(in, reducer, state, begin, end, lanes, index_of);
  } else if constexpr (has_edges<Input>) {
    const packed_range<int> range = find_edges(in, begin, end);
    edge<typename Input::value_type> mine(in, range, lanes.rank);
    absorb_packs<Reuse>(in, reducer, state, range, {lanes}, index_of);
    GPUPRIM_NO_UNROLL
    for (bool has_both = lanes.size == 1 && range.packs_end < end;; has_both = false) {
      mine.absorb(reducer, state, index_of);
      if (!has_both) break;
      mine = {in, range, 1};
    }
  } else {
    absorb_tiles<Reuse>(in, reducer, state, begin, end, {lanes}, index_of);
  }
}

// The warp's teams each reduce a range. A team's first lane gets the state.
template <reuse Reuse = reuse::possible, class Input, class R>
GPUPRIM_DEVICE identity_t<R> reduce_range(const Input& in, const R& reducer, int begin, int end,
                                          team lanes, index_map index_of) {
  identity_t<R> state = reducer.identity();
  absorb_range<teams::together, Reuse>(in, reducer, state, begin, end, lanes, index_of);
  return is_commutative<R> ? merge_teams(reducer, state, lanes) : state;
}

}  // namespace gpuprim::detail
