// A warp reduces 32 segments at a time, each with as many lanes as suit its length. It sorts them
// by that number, so that the teams that work side by side finish at about the same time. Where
// most segments are tiny, single lanes finish those first, until enough of the others are waiting.
#pragma once

#include <gpuprim/algorithm/segments/merge_path.cuh>
#include <gpuprim/tile/tiny.cuh>

namespace gpuprim::detail {

// This lane's place when the warp's keys, each below 8, are sorted from the largest down.
GPUPRIM_DEVICE int place_by_key(int key, int lane) {
  unsigned larger = 0;
  unsigned equal = all_lanes;
  GPUPRIM_UNROLL
  for (int bit = 4; bit > 0; bit /= 2) {
    const bool is_set = (key & bit) != 0;
    const unsigned set = ballot(all_lanes, is_set);
    if (!is_set) larger |= equal & set;
    equal &= is_set ? set : ~set;
  }
  return count_ones(larger | (equal & ((1U << lane) - 1)));
}

template <class Input, class Offsets, class R>
class segment_teams {
  using read = reader<Input>;

  struct alignas(16) turn {
    int begin;
    int end;
    int segment;
    int team_bits;  // the team has 2^team_bits lanes
  };

 public:
  using storage = batch<turn, block_threads>;

  template <class Emit>
  GPUPRIM_DEVICE static void reduce(const Input& in, const R& reducer,
                                    const partition<Offsets>& work, storage& memory,
                                    const Emit& emit) {
    const int lane = lane_of(linear_block().rank);
    turn* turns = &memory[linear_block().rank - lane];
    offset_t<Offsets> from = work.offset(lane);
    offset_t<Offsets> to = work.offset(lane + 1);
    const int segments = work.count();

    GPUPRIM_NO_UNROLL
    for (int next = 0; next < segments;) {
      int waiting = 0;
      GPUPRIM_NO_UNROLL
      do {
        const int segment = next + lane;
        const int begin = work.place_of(from);
        const int end = segment < segments ? work.place_of(to) : begin;
        // Offsets that descend could have the partition read over and over.
        if (ballot(all_lanes, end < begin) != 0) return;
        const unsigned longer = ballot(all_lanes, end - begin >= tiny_length<Input>);
        const bool most_are_tiny = count_ones(longer) <= warp_size / 2;
        const unsigned joining = most_are_tiny ? longer : ballot(all_lanes, segment < segments);
        if (waiting + count_ones(joining) > warp_size) break;

        next += warp_size;
        from = work.offset(next + lane);
        to = work.offset(next + lane + 1);
        if (longer == 0) prefetch_tiny(in, shuffle(all_lanes, end, warp_size - 1), lane);
        if ((joining >> lane & 1U) != 0) {
          const int place = waiting + count_ones(joining & ((1U << lane) - 1));
          turns[place] = {begin, end, segment, team_bits_for(end - begin)};
        } else if (segment < segments) {
          identity_t<R> state = reducer.identity();
          absorb_tiny(in, reducer, state, begin, end, {work.origin(segment, begin), 1});
          emit(segment, state);
        }
        waiting += count_ones(joining);
      } while (next < segments && waiting < enough_waiting_segments);
      sort(turns, waiting);
      take_turns(in, reducer, work, turns, waiting, emit);
    }
  }

 private:
  GPUPRIM_DEVICE static void sort(turn* turns, int count) {
    const int lane = lane_of(linear_block().rank);
    sync_lanes(all_lanes);
    turn mine{};
    if (lane < count) mine = turns[lane];
    sync_lanes(all_lanes);
    turns[place_by_key(mine.team_bits, lane)] = mine;
    sync_lanes(all_lanes);
  }

  template <class Emit>
  GPUPRIM_DEVICE static void take_turns(const Input& in, const R& reducer,
                                        const partition<Offsets>& work, const turn* turns,
                                        int count, const Emit& emit) {
    const int lane = lane_of(linear_block().rank);
    GPUPRIM_NO_UNROLL
    for (int done = 0; done < count;) {
      const int bits = turns[done].team_bits;
      const team lanes{lane & ((1 << bits) - 1), 1 << bits};
      const int place = done + (lane >> bits);
      const turn mine = turns[min_of(place, warp_size - 1)];
      const identity_t<R> state =
          reduce_range(in, reducer, mine.begin, place < count ? mine.end : mine.begin, lanes,
                       {work.origin(mine.segment, mine.begin), 1});
      if (lanes.rank == 0 && place < count) emit(mine.segment, state);
      done += warp_size >> bits;
    }
    sync_lanes(all_lanes);
  }

  // Up to 16/9 batches for each lane: that is cheaper than twice the lanes, partly idle.
  GPUPRIM_DEVICE static int team_bits_for(int length) {
    const auto capped = static_cast<std::uint32_t>(clamped(length - 1, 0, 1 << 16));
    return team_bits_for_state(32 - leading_zeros(capped * 9 / (16 * batch_size<read>)),
                               size_of<identity_t<R>>);
  }
};

}  // namespace gpuprim::detail
