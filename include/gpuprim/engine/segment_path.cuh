// Shares out segments evenly, whatever their lengths.
//
// The work is laid out on a path: each segment takes one step for each element, and then `weight`
// steps for its offset and its result. Every warp owns an equal stretch of the path, and with it
// the segments that start there. Only long segments are cut where stretches meet.
#pragma once

#include <gpuprim/core/input.cuh>
#include <gpuprim/core/thread.cuh>

namespace gpu::detail {

struct segment {
  std::int64_t id;
  std::int64_t begin;
  std::int64_t end;
};

template <class Offset>
struct segment_path {
  const Offset* offsets;
  std::int64_t segments;
  std::int64_t elements;
  int weight;
  int shortest_cut;  // no segment this short is ever cut

  // These follow from the offsets, so the device fills them in.
  std::int64_t origin = 0;
  std::int64_t stretch = 1;
  int stretches = 1;

  // Clamped, so that bad offsets never reach outside the input.
  GPUPRIM_DEVICE std::int64_t offset(std::int64_t id) const {
    return clamped(static_cast<std::int64_t>(offsets[lesser(id, segments)]), 0, elements);
  }
  GPUPRIM_DEVICE segment at(std::int64_t id) const {
    const std::int64_t begin = offset(id);
    return {id, begin, greater(begin, offset(id + 1))};
  }

  GPUPRIM_DEVICE void divide_among(int warps) {
    origin = offset(0);
    stretches = warps;
    stretch = divide_up(greater(step_of(segments, offset(segments)), 1), warps);
  }

  // The step at which segment `id` reaches `element`, and the reverse.
  GPUPRIM_DEVICE std::int64_t step_of(std::int64_t id, std::int64_t element) const {
    return element - origin + id * weight;
  }
  GPUPRIM_DEVICE std::int64_t element_at(std::int64_t id, std::int64_t step) const {
    return step + origin - id * weight;
  }
  GPUPRIM_DEVICE int stretch_of(std::int64_t id, std::int64_t element) const {
    return static_cast<int>(clamped(step_of(id, element) / stretch, 0, stretches - 1));
  }

  GPUPRIM_DEVICE bool may_cut(const segment& s) const {
    return s.end - s.begin > greater(stretch / 16, shortest_cut);
  }

  // A segment at most 16 before the last one to start ahead of `step`; 0 if there is none. A whole
  // warp searches, first around where even segments would put it, and then 32 places at a time.
  GPUPRIM_DEVICE std::int64_t search(std::int64_t step, int warp, int lane) const {
    std::int64_t low = 0;
    std::int64_t high = segments;
    std::int64_t first = greater(segments * warp / stretches - warp_size / 2, 0);
    std::int64_t gap = 1;
    while (high - low > warp_size / 2) {
      const std::int64_t probe = first + lane * gap;
      const int ahead =
          count_ones(ballot(all_lanes, probe < high && step_of(probe, offset(probe)) < step));
      if (ahead > 0) low = first + (ahead - 1) * gap;
      if (ahead < warp_size) high = lesser(high, first + ahead * gap);
      gap = greater((high - low) / warp_size, 1);
      first = low + gap;
    }
    return low;
  }
};

}  // namespace gpu::detail
