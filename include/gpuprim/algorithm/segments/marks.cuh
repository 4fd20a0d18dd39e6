// A warp finds where in a tile of elements segments end. It takes their offsets in windows of 32.
#pragma once

#include <gpuprim/algorithm/segments/merge_path.cuh>

namespace gpuprim::detail {

// A tile starts at element `at` of a partition, which has its elements from `skipped` up to `left`.
struct tile_place {
  int at;
  int skipped;
  int left;
};

template <class Offsets, int PerLane>
class segment_marks {
  using Offset = offset_t<Offsets>;
  static constexpr int tile = warp_size * PerLane;
  static constexpr int words_per_lane = PerLane / 4;
  static constexpr int windows_ahead = 2;
  static constexpr int windows_at_once = 4;

 public:
  // Only empty segments can bring a tile to this many.
  static constexpr int most_segments = tile + windows_ahead * warp_size;

  using mark_bytes = batch<std::uint32_t, tile / 4>;  // one for each element
  using bounds = batch<std::int16_t, most_segments + 1>;
  using first_ends = batch<Offset, windows_ahead>;

  struct found {
    int count;  // of segments that end in the tile
    int reach;  // of the next one, up to `left`
  };

  GPUPRIM_DEVICE segment_marks(const partition<Offsets>& work, mark_bytes& marks,
                               bounds& of_segments)
      : work_(work), marks_(marks), bounds_(of_segments) {}

  // Starts loading what mark() needs first.
  GPUPRIM_DEVICE first_ends load_ahead(int next) const { return ends_of<windows_ahead>(next); }

  // Marks the last element of each segment from `next` on, and records their bounds.
  GPUPRIM_DEVICE found mark(const first_ends& first, int next, tile_place place) const {
    sync_lanes(all_lanes);
    GPUPRIM_UNROLL
    for (int w = 0; w < words_per_lane; ++w) marks_[lane_ * words_per_lane + w] = 0;
    sync_lanes(all_lanes);
    if (lane_ == 0) bounds_[0] = static_cast<std::int16_t>(place.skipped);

    found so_far{0, 0};
    for (bool more = mark_windows(first, next, place, so_far);
         more && so_far.count < most_segments;) {
      const auto ends = ends_of<windows_at_once>(next + so_far.count);
      start_loads_now();
      more = mark_windows(ends, next, place, so_far);
    }
    return so_far;
  }

  // This lane's marks, a bit each. Afterwards their memory is free.
  GPUPRIM_DEVICE unsigned take() const {
    sync_lanes(all_lanes);
    unsigned bits = 0;
    GPUPRIM_UNROLL
    for (int w = 0; w < words_per_lane; ++w) {
      const std::uint32_t bytes = marks_[lane_ * words_per_lane + w];
      bits |= bytes * 0x10204080U >> 28U << (4 * w);  // the product gathers the four low bits
    }
    sync_lanes(all_lanes);
    return bits;
  }

 private:
  // This lane's end in each of so many windows.
  template <int Windows>
  GPUPRIM_DEVICE batch<Offset, Windows> ends_of(int first) const {
    return batch_of<Offset, Windows>(
        [&](int w) { return work_.offset(first + w * warp_size + lane_ + 1); });
  }

  // These two return whether their segments leave some of the tile.
  template <int Windows>
  GPUPRIM_DEVICE bool mark_windows(const batch<Offset, Windows>& ends, int next, tile_place place,
                                   found& so_far) const {
    bool more = true;
    GPUPRIM_UNROLL
    for (int w = 0; w < Windows; ++w) more = more && mark_window(ends[w], next, place, so_far);
    return more;
  }
  GPUPRIM_DEVICE bool mark_window(Offset offset, int next, tile_place place, found& so_far) const {
    const int end = clamped(work_.place_of(offset) - place.at, place.skipped, place.left);
    const bool ends_here = end <= tile && next + so_far.count + lane_ <= work_.last;
    bounds_[so_far.count + lane_ + 1] = static_cast<std::int16_t>(end);
    if (ends_here && end > 0) reinterpret_cast<unsigned char*>(&marks_)[end - 1] = 1;
    if (ballot(all_lanes, ends_here && end < tile) == all_lanes) {
      so_far.count += warp_size;
      return true;
    }
    const int ending = trailing_ones(ballot(all_lanes, ends_here));
    so_far = {so_far.count + ending, shuffle(all_lanes, end, ending % warp_size)};
    return false;
  }

  const partition<Offsets>& work_;
  mark_bytes& marks_;
  bounds& bounds_;
  int lane_ = lane_of(linear_block().rank);
};

}  // namespace gpuprim::detail
