// Shares out segments evenly, whatever their lengths, by cutting a merge path: the elements and the
// segments' ends in one sequence, of which a step is some elements or one end.
//
// The blocks cut the path, and a block's warps may cut its part. A cut moves to a segment's end
// where that costs little balance, as it leaves less to join. All this precedes a warp's first
// element, so it is done in 32 bits.
#pragma once

#include <gpuprim/algorithm/segments/plan.cuh>
#include <gpuprim/core/counted.cuh>

namespace gpuprim::detail {

// Offsets are an input of integers, and are worked on in at least 32 bits.
template <class Offsets, class Stored = typename Offsets::value_type>
using offset_t = std::conditional_t<(sizeof(Stored) < 4), std::int32_t, Stored>;

// A warp's or block's share of the segments, numbered from 0 to `last`, and of the elements,
// numbered from 0 to `size`. The first segment may have begun in an earlier partition, and the last
// ends in a later one.
template <class Offsets>
struct partition {
  using Offset = offset_t<Offsets>;

  Offsets offsets;  // from the first segment's on
  int first_id;
  int last;
  int last_offset;  // `last` at the end of the path, where there is no further offset
  int size;
  Offset begin;  // in the whole input

  GPUPRIM_DEVICE Offset offset(int segment) const {
    return offsets.at(min_of(segment, last_offset));
  }

  // Where an offset lies in the partition. Bad ones too stay inside it.
  GPUPRIM_DEVICE int place_of(Offset offset) const {
    return static_cast<int>(clamped(offset, begin, begin + static_cast<Offset>(size)) - begin);
  }
  GPUPRIM_DEVICE int start(int segment) const { return place_of(offset(segment)); }

  // The segments to reduce. An empty piece of the last has nothing to add.
  GPUPRIM_DEVICE int count() const { return last + (start(last) < size ? 1 : 0); }

  // What the operator is told of the partition's element 0, for a segment that starts at `from`.
  GPUPRIM_DEVICE std::int64_t origin(int segment, int from) const {
    return segment == 0 ? static_cast<std::int64_t>(begin - clamped(offset(0), 0, begin)) : -from;
  }
};

// The path from just before one element of one segment to just before another.
template <class Offset>
struct path_part {
  int first_id;
  int last_id;
  Offset begin;
  Offset end;
  bool shares_segment;  // with a neighbour
};

template <class Offsets>
struct merge_path {
  using Offset = offset_t<Offsets>;

  Offsets offsets;
  Offset elements;
  int segments;
  int step_bits;  // a step is 2^step_bits elements, and the input has fewer than 2^29 of those
  int line;       // elements to a cache line, as a power of two

  // `count` whole segments, however long.
  GPUPRIM_DEVICE path_part<Offset> segments_from(int first_id, int count) const {
    const int last_id = min_of(first_id + count, segments);
    const Offset begin = offset(first_id);
    return {first_id, last_id, begin, max_of(offset(last_id), begin), false};
  }

  // Part parts.rank of `whole`. Half the warp searches for each end.
  GPUPRIM_DEVICE path_part<Offset> part_of(const path_part<Offset>& whole, team parts,
                                           cut_rule rule) const {
    const int lane = lane_of(linear_block().rank);
    const int boundary = parts.rank + lane / half;
    const auto between = [&](int from, int to) {
      const std::uint64_t fraction = static_cast<std::uint32_t>(boundary) * rule.share;
      return from + static_cast<int>(static_cast<std::uint32_t>(to - from) * fraction >> 32U);
    };
    const bool is_inner = boundary > 0 && boundary < parts.size;
    const int guess = between(whole.first_id, whole.last_id);
    const int nearby = max_of(guess - half / 2, whole.first_id);
    const Offset probed = offset(nearby + lane % half);
    cut mine{guess, clamped(offset(guess), whole.begin, whole.end), false};

    // The guess suits even segments. If it is too far off, the cut still leans towards it, so that
    // the cuts stay in order.
    const int first_step = step_at(whole.first_id, whole.begin);
    const int last_step = step_at(whole.last_id, whole.end);
    const int balanced = between(first_step, last_step);
    const int guessed = step_at(mine.id, mine.element);
    const int step = clamped(guessed, balanced - rule.drift, balanced + rule.drift);
    if (ballot(all_lanes, is_inner && step != guessed) != 0) {
      const int id =
          search(step, whole.first_id, is_inner ? whole.last_id : whole.first_id, nearby, probed);
      // In aligned memory, a piece starts at a cache line.
      const auto element = static_cast<std::int64_t>(max_of(step - id, 0)) << step_bits;
      mine =
          cut_near(whole, id, static_cast<Offset>(element & -line), static_cast<Offset>(rule.snap));
    }
    if (boundary == 0) mine = {whole.first_id, whole.begin, false};
    if (boundary == parts.size) mine = {whole.last_id, whole.end, false};

    const int first_id = shuffle(all_lanes, mine.id, 0);
    const Offset begin = shuffle(all_lanes, mine.element, 0);
    return {first_id, max_of(shuffle(all_lanes, mine.id, half), first_id), begin,
            max_of(shuffle(all_lanes, mine.element, half), begin),
            ballot(all_lanes, mine.splits_segment) != 0};
  }

  GPUPRIM_DEVICE int steps_in(const path_part<Offset>& part) const {
    return step_at(part.last_id, part.end) - step_at(part.first_id, part.begin);
  }

  GPUPRIM_DEVICE partition<Offsets> partition_of(const path_part<Offset>& part) const {
    const int last = part.last_id - part.first_id;
    return {slice(offsets, part.first_id, last + 1),
            part.first_id,
            last,
            min_of(last + 1, segments - part.first_id),
            static_cast<int>(min_of(part.end - part.begin, longest_range)),
            part.begin};
  }

 private:
  static constexpr int half = warp_size / 2;

  struct cut {
    int id;
    Offset element;
    bool splits_segment;
  };

  GPUPRIM_DEVICE Offset offset(int id) const {
    return clamped<Offset>(offsets.at(min_of(id, segments)), 0, elements);
  }
  GPUPRIM_DEVICE int step_at(int id, Offset element) const {
    return id + static_cast<int>(element >> step_bits);
  }

  // The cut in segment `id` at an element, or at an end within `snap` of that.
  GPUPRIM_DEVICE cut cut_near(const path_part<Offset>& whole, int id, Offset wanted,
                              Offset snap) const {
    const Offset begin = clamped(offset(id), whole.begin, whole.end);
    const Offset end = clamped(offset(id + 1), begin, whole.end);
    const Offset element = clamped(wanted, begin, end);
    if (min_of(element - begin, end - element) > snap) return {id, element, true};
    if (element - begin <= end - element) return {id, begin, false};
    return {min_of(id + 1, whole.last_id), end, false};
  }

  // The last segment from `low` to `high` that starts at or before `step`. The half warp has probed
  // the offsets from `first` on.
  GPUPRIM_DEVICE int search(int step, int low, int high, int first, Offset probed) const {
    const int lane = lane_of(linear_block().rank);
    int probe = first + lane % half;
    for (int gap = 1;;) {
      const unsigned before = ballot(all_lanes, probe <= high && step_at(probe, probed) <= step);
      const int reached = count_ones(before & lane_mask(lane & half, half));
      if (reached > 0) low = first + (reached - 1) * gap;
      if (reached < half) high = min_of(high, first + reached * gap - 1);
      if (ballot(all_lanes, low < high) == 0) return low;
      gap = max_of(high - low, 0) / half + 1;
      first = low + gap;
      probe = first + lane % half * gap;
      probed = offset(probe);
    }
  }
};

}  // namespace gpuprim::detail
