// A warp reduces a run of short segments at a cost that does not depend on their lengths.
//
// It takes a tile of elements at a time, a few neighbours to each lane. The offsets mark where in
// the tile segments end; each lane absorbs its elements, and leaves a state in shared memory at
// each mark; a scan carries the open states on to later lanes; and the results go out in order.
// Meanwhile the next tile and its first offsets are on their way.
#pragma once

#include <gpuprim/algorithm/segments/marks.cuh>
#include <gpuprim/tile/range.cuh>

namespace gpuprim::detail {

template <class Input, class Offsets, class R>
class segment_tiles {
  using read = reader<Input>;
  using state_type = identity_t<R>;
  using value_type = typename Input::value_type;

  // As many as leave a tile's states within 4 KiB.
  static constexpr int per_lane =
      clamped(min_of(power_of_two_below(128 / size_of<state_type>), batch_size<read>), 4, 16);
  static constexpr int tile = warp_size * per_lane;
  static constexpr int width = read::width <= per_lane ? read::width : 1;
  // Any pitch puts the ends of some even segments in one bank. With this one they are few.
  static constexpr int pitch = warp_size + 3;

  using marker = segment_marks<Offsets, per_lane>;
  using elements = batch<value_type, per_lane>;
  // To unpack narrow elements would be to wait for them.
  using packed_elements = batch<std::uint32_t, word_count<elements>>;

  struct alignas(16) warp_memory {
    union {
      typename marker::mark_bytes marks;
      batch<state_type, pitch * per_lane> states;
    };
    typename marker::bounds bounds;  // of the segments that end in the tile
  };

 public:
  using storage = batch<warp_memory, block_warps>;

  template <class Emit>
  GPUPRIM_DEVICE static void reduce(const Input& in, const R& reducer,
                                    const partition<Offsets>& work, storage& memory,
                                    const Emit& emit) {
    const segment_tiles tiles(in, reducer, work, memory);
    const team lanes{tiles.lane_, warp_size};
    // Offsets that descend behind what was reached could have the partition read over and over.
    for (int next = 0, reached = 0; next <= work.last;) {
      const int begin = work.start(next);
      const int end = work.start(next + 1);
      if (begin < reached) return;
      if (end - begin < long_length) {
        reached = tiles.reduce_run(next, begin, end, emit);
        continue;
      }
      reached = end;
      const state_type state =
          reduce_range<reuse::none>(in, reducer, begin, end, lanes, {work.origin(next, begin), 1});
      if (lanes.rank == 0) emit(next, state);
      ++next;
    }
  }

 private:
  // A segment with this much left is better read on its own.
  static constexpr int long_length = 2 * tile;

  GPUPRIM_DEVICE segment_tiles(const Input& in, const R& reducer, const partition<Offsets>& work,
                               storage& memory)
      : in_(in), reducer_(reducer), work_(work), memory_(memory[warp_of(linear_block().rank)]) {}

  // Calls emit(segment, state) for some segments from `next` on, which covers [begin, end), and
  // moves `next` past them. Returns where the last tile starts.
  template <class Emit>
  GPUPRIM_DEVICE int reduce_run(int& next, int begin, int end, const Emit& emit) const {
    // Tiles start at packs, so the first may have some elements to skip.
    const int skipped = -read::lead(in_, begin) & (width - 1);
    tile_place place = tile_at(begin - skipped, skipped);
    state_type carry = reducer_.identity();
    std::int64_t carry_index = place.at + work_.origin(end > begin ? next : next + 1, begin);
    const marker ends(work_, memory_.marks, memory_.bounds);
    packed_elements coming;
    bool is_coming = load_packs(place, coming);
    auto coming_ends = ends.load_ahead(next);

    for (;; place = tile_at(place.at + tile, 0)) {
      elements xs;
      if (!is_coming) xs = load_singly(place);
      const auto [count, reach] = ends.mark(coming_ends, next, place);
      const bool goes_on =
          next + count <= work_.last && count < marker::most_segments && reach < tile + long_length;
      if (is_coming) xs = unpacked<elements>(coming);
      if (goes_on) {
        is_coming = load_packs(tile_at(place.at + tile, 0), coming);
        coming_ends = ends.load_ahead(next + count);
      }

      const unsigned marks = ends.take();
      if (place.left > place.skipped) absorb_tile(xs, marks, place.skipped, carry, carry_index);
      sync_lanes(all_lanes);

      GPUPRIM_NO_UNROLL
      for (int k = lane_; k < count; k += warp_size) {
        const int last = memory_.bounds[k + 1] - 1;
        emit(next + k, last < memory_.bounds[k]
                           ? reducer_.identity()
                           : state_at(last >> log2_of(per_lane), last & (per_lane - 1)));
      }
      next += count;
      if (!goes_on) return place.at + place.skipped;
    }
  }

  // Leaves a whole state at each mark. The carries pass the open segment from tile to tile.
  GPUPRIM_DEVICE void absorb_tile(const elements& xs, unsigned marks, int skipped,
                                  state_type& carry, std::int64_t& carry_index) const {
    const unsigned marked_lanes = ballot(all_lanes, marks != 0);
    // Skipped elements get a state of their own.
    const unsigned closing = marks | (lane_ == 0 ? 1U << skipped >> 1U : 0U);
    std::int64_t index = first_index(carry_index, marks, marked_lanes);
    state_type open = lane_ == 0 ? carry : reducer_.identity();
    GPUPRIM_UNROLL
    for (int k = 0; k < per_lane; ++k) {
      absorb_one(reducer_, open, xs[k], index);
      index = (marks >> k & 1U) != 0 ? 0 : index + 1;
      if ((closing >> k & 1U) != 0) {
        state_at(lane_, k) = open;
        open = reducer_.identity();
      }
    }
    carry = carry_forward(open, marks, marked_lanes);
    if constexpr (uses_index<R>) carry_index = shuffle(all_lanes, index, warp_size - 1);
  }

  GPUPRIM_DEVICE state_type& state_at(int lane, int k) const {
    return memory_.states[k * pitch + lane];
  }

  GPUPRIM_DEVICE tile_place tile_at(int at, int skipped) const {
    return {at, skipped, min_of(work_.size - at, tile + long_length)};
  }

  // Starts loading this lane's elements, unless the partition lacks some of their packs.
  GPUPRIM_DEVICE bool load_packs(tile_place place, packed_elements& words) const {
    if constexpr (width > 1) {
      const int first = place.at + lane_ * per_lane;
      const int begin = place.at + place.skipped;
      if (!has_packs<read, per_lane>(in_, first, begin, place.at + place.left)) return false;
      words = from_bytes_of<packed_elements>(load_tile<read, per_lane / width>(in_, first, width));
    }
    return width > 1;
  }

  // The copies in place of elements outside the partition end up in a state that nobody reads.
  GPUPRIM_DEVICE elements load_singly(tile_place place) const {
    if (place.left <= place.skipped) return {};
    return load_clamped<per_lane>(in_, place.at + lane_ * per_lane, place.at + place.skipped,
                                  place.at + place.left);
  }

  // The index of this lane's first element within its segment.
  GPUPRIM_DEVICE std::int64_t first_index(std::int64_t carry_index, unsigned marks,
                                          unsigned marked_lanes) const {
    if constexpr (!uses_index<R>) return 0;
    const unsigned earlier = marked_lanes & ((1U << lane_) - 1);
    const int after_last_mark = lane_ * per_lane + 32 - leading_zeros(marks);
    const int open_since = shuffle(all_lanes, after_last_mark, 31 - leading_zeros(earlier | 1U));
    return lane_ * per_lane + (earlier == 0 ? carry_index : -open_since);
  }

  // Completes each lane's first segment with what earlier lanes left open. Lane 0 gets what the
  // tile leaves open.
  GPUPRIM_DEVICE state_type carry_forward(state_type open, unsigned marks,
                                          unsigned marked_lanes) const {
    const int reach = leading_zeros((marked_lanes | 1U) << (31 - lane_));
    if ((marked_lanes | 1U) != all_lanes) open = scan_lanes(reducer_, open, reach);
    const state_type left = shuffle(all_lanes, open, lane_ - 1);
    if (marks != 0 && lane_ > 0) {
      state_type& first = state_at(lane_, trailing_ones(~marks));
      first = reducer_.merge(left, first);
    }
    return left;
  }

  const Input& in_;
  const R& reducer_;
  const partition<Offsets>& work_;
  int lane_ = lane_of(linear_block().rank);
  warp_memory& memory_;
};

}  // namespace gpuprim::detail
