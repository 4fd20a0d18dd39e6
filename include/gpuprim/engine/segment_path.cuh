// Shares out segments evenly, whatever their lengths.
//
// The work is laid out on a path: each segment takes one step for each element, and then `weight`
// steps for its offset and its result. Every warp owns an equal stretch of the path.
#pragma once

#include <gpuprim/core/thread.cuh>

namespace gpu::detail {

// A warp's share of the segments, numbered from 0 to `last`. The first may have begun in an earlier
// stretch, and the last always ends in a later one.
template <class Offset>
struct stretch {
  const Offset* offsets;  // from the first segment's on
  std::int64_t first_id;
  int last;
  int last_offset;  // `last` at the end of the path, where there is no further offset
  Offset begin;
  Offset end;

  GPUPRIM_DEVICE Offset offset(int segment) const { return offsets[lesser(segment, last_offset)]; }

  // Where a segment starts within the stretch. Bad offsets too stay inside it.
  GPUPRIM_DEVICE std::int64_t start(int segment) const {
    return static_cast<std::int64_t>(clamped(offset(segment), begin, end));
  }

  // The element whose index is 0 for this segment.
  GPUPRIM_DEVICE std::int64_t origin(int segment) const {
    return static_cast<std::int64_t>(clamped(offset(segment), 0, end));
  }
};

template <class Offset>
struct segment_path {
  const Offset* offsets;
  std::int64_t segments;
  std::int64_t elements;
  int weight;

  GPUPRIM_DEVICE std::int64_t offset(std::int64_t id) const {
    return clamped(static_cast<std::int64_t>(offsets[lesser(id, segments)]), 0, elements);
  }
  GPUPRIM_DEVICE std::int64_t step_of(std::int64_t id) const { return offset(id) + id * weight; }

  // Half the warp searches for each end of the stretch.
  GPUPRIM_DEVICE stretch<Offset> stretch_of(team warps, int lane) const {
    constexpr int half = warp_size / 2;
    const int boundary = warps.rank + lane / half;
    // First look around where even segments would put the boundary. That load need not wait for
    // the path's ends.
    const auto guess =
        static_cast<std::int64_t>(static_cast<double>(segments) * boundary / warps.size);
    std::int64_t first = greater(guess - half / 2, 0);
    std::int64_t probed = step_of(first + lane % half);
    const std::int64_t path_begin = step_of(0);
    const std::int64_t path_end = greater(step_of(segments), path_begin);
    const std::int64_t step =
        lesser(path_begin + boundary * divide_up(path_end - path_begin, warps.size), path_end);

    // The last segment to start at or before `step` is in [low, high).
    std::int64_t low = 0;
    std::int64_t high = segments + 1;
    for (std::int64_t gap = 1;; probed = step_of(first + lane % half * gap)) {
      const unsigned votes = ballot(all_lanes, first + lane % half * gap < high && probed <= step);
      const int reached = count_ones(votes & lane_mask(lane & half, half));
      if (reached > 0) low = first + (reached - 1) * gap;
      if (reached < half) high = lesser(high, first + reached * gap);
      if (ballot(all_lanes, high - low > 1) == 0) break;
      gap = greater(divide_up(high - low, half + 1), 1);
      first = low + gap;
    }

    const std::int64_t element = clamped(step - low * weight, 0, offset(low + 1));
    const std::int64_t first_id = shuffle(all_lanes, low, 0);
    const std::int64_t begin = shuffle(all_lanes, element, 0);
    const std::int64_t last = clamped(shuffle(all_lanes, low, half) - first_id, 0, INT32_MAX / 2);
    return {shuffle(all_lanes, offsets + low, 0),
            first_id,
            static_cast<int>(last),
            static_cast<int>(lesser(last + 1, segments - first_id)),
            static_cast<Offset>(begin),
            static_cast<Offset>(greater(shuffle(all_lanes, element, half), begin))};
  }
};

}  // namespace gpu::detail
