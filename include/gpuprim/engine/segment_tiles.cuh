// A warp reduces a run of short segments at a cost that does not depend on their lengths.
//
// It takes a tile of elements at a time, a few neighbours to each lane. The offsets mark where in
// the tile segments end; each lane absorbs its elements, and leaves a state in shared memory at
// each mark; a scan carries the open states on to later lanes; and the results go out in order.
#pragma once

#include <gpuprim/engine/limits.cuh>
#include <gpuprim/engine/range.cuh>
#include <gpuprim/engine/segment_path.cuh>

namespace gpu::detail {

// The average length below which tiles beat teams. They absorb one element at a time, which costs
// more the narrower the elements and the larger the state.
template <class Input, class R>
constexpr int tiles_below() {
  const int element_bytes = reader<Input>::element_bytes;
  const int state_bytes = size_of<identity_t<R>>;
  if (state_bytes > 16 || element_bytes > 32) return 0;
  if (state_bytes > 8 && element_bytes < 8) return 8;
  if (element_bytes < 4) return 24;
  return state_bytes > 8 ? 64 : 200;
}

template <class Input, class Offset, class R>
class segment_tiles {
  using read = reader<Input>;
  using state_type = identity_t<R>;
  using value_type = typename Input::value_type;

  // As many as leave a tile's states within 4 KiB.
  static constexpr int per_lane =
      clamped(lesser(power_of_two_below(128 / size_of<state_type>), batch_size<read>), 4, 16);
  static constexpr int tile = warp_size * per_lane;
  static constexpr int width = read::width <= per_lane ? read::width : 1;
  static constexpr int windows_at_once = 4;
  // Only empty segments can bring a tile to this many, and then the run ends early.
  static constexpr int most_segments = tile + warp_size;

  struct alignas(16) warp_memory {
    batch<std::uint32_t, tile / 4> marks;                  // a byte for each element
    batch<state_type, (warp_size + 1) * per_lane> states;  // padded, against bank conflicts
    batch<std::int16_t, most_segments + 1> bounds;         // of the segments that end in the tile
  };
  struct block_memory {
    batch<warp_memory, block_warps> of_warp;
  };

 public:
  static constexpr int stretches = block_warps;
  // Fewer than usual, so that their shared memory leaves L1 room for the loads in flight.
  static constexpr int blocks = 3;

  // Calls emit(segment, state) for each segment of the stretch.
  template <class Emit>
  GPUPRIM_DEVICE static void reduce(const Input& in, const R& reducer, const stretch<Offset>& work,
                                    bool prefetch, const Emit& emit) {
    const segment_tiles tiles(in, reducer, work, prefetch);
    const team lanes{tiles.lane_, warp_size};
    for (int next = 0; next <= work.last;) {
      const int begin = work.start(next);
      const int end = work.start(next + 1);
      if (end - begin < long_length) {
        next = tiles.reduce_run(next, emit);
        continue;
      }
      const state_type state =
          reduce_range<reuse::none>(in, reducer, begin, end, lanes, {tiles.index_at(0, next), 1});
      if (lanes.rank == 0) emit(next, state);
      ++next;
    }
  }

 private:
  // A segment with this much left is better read on its own.
  static constexpr int long_length = 2 * tile;

  GPUPRIM_DEVICE segment_tiles(const Input& in, const R& reducer, const stretch<Offset>& work,
                               bool prefetch)
      : in_(in), reducer_(reducer), work_(work), prefetch_(prefetch) {}

  // Calls emit(segment, state) for some segments from `next` on, and returns the one after them.
  template <class Emit>
  GPUPRIM_DEVICE int reduce_run(int next, const Emit& emit) const {
    const int begin = work_.start(next);
    // Tiles start at packs, so the first may have some elements to skip.
    int skipped = -read::lead(in_, begin) & (width - 1);
    state_type carry = reducer_.identity();
    take_marks();

    for (int at = begin - skipped;; at += tile, skipped = 0) {
      const int left = lesser(work_.size - at, tile + long_length);
      const batch<value_type, per_lane> xs = load(at, skipped, left);
      sync_lanes(all_lanes);
      int reach = 0;
      const int count = mark_ends(next, at, skipped, left, reach);
      sync_lanes(all_lanes);

      const unsigned marks = take_marks();
      const unsigned marked_lanes = ballot(all_lanes, marks != 0);
      std::int64_t index = first_index(next, at, marks, marked_lanes);
      state_type open = lane_ == 0 ? carry : reducer_.identity();
      if (left > skipped) {
        GPUPRIM_UNROLL
        for (int k = 0; k < per_lane; ++k) {
          if (k >= width - 1 || lane_ > 0 || k >= skipped) absorb_one(reducer_, open, xs[k], index);
          ++index;
          if ((marks >> k & 1U) != 0) {
            state_at(lane_, k) = open;
            open = reducer_.identity();
            index = 0;
          }
        }
        carry = carry_forward(open, marks, marked_lanes);
      }
      sync_lanes(all_lanes);

      GPUPRIM_NO_UNROLL
      for (int k = lane_; k < count; k += warp_size) {
        const int last = memory_.bounds[k + 1] - 1;
        emit(next + k, last < memory_.bounds[k]
                           ? reducer_.identity()
                           : state_at(last >> lane_bits, last & (per_lane - 1)));
      }
      next += count;
      if (next > work_.last || count == most_segments || reach == tile + long_length) return next;
    }
  }

  static constexpr int lane_bits = per_lane == 16 ? 4 : per_lane == 8 ? 3 : 2;

  GPUPRIM_DEVICE state_type& state_at(int lane, int k) const {
    return memory_.states[k * (warp_size + 1) + lane];
  }

  // The stretch holds the tile's elements from `skipped` up to `left`. In place of others a lane
  // gets copies of those, which end up in a state that nobody reads.
  GPUPRIM_DEVICE batch<value_type, per_lane> load(int at, int skipped, int left) const {
    const int first = lane_ * per_lane;
    if constexpr (width > 1) {
      const int margin =
          first >= skipped && first + per_lane <= left ? read::margin(in_, at + first) : -1;
      if (margin == 0 ||
          (margin > 0 && first >= skipped + margin && first + per_lane + margin <= left)) {
        return flattened(batch_of<batch<value_type, width>, per_lane / width>(
            [&](int p) { return read::load(in_, at + first + p * width); }));
      }
    }
    if (left <= skipped) return {};
    return batch_of<value_type, per_lane>(
        [&](int k) { return in_.at(at + clamped(first + k, skipped, left - 1)); });
  }

  // Marks the ends of segments in the tile, and returns how many there are. `reach` gets how far
  // the next one goes, up to `left`.
  GPUPRIM_DEVICE int mark_ends(int next, int at, int skipped, int left, int& reach) const {
    int count = 0;
    // Returns whether all 32 of these segments end in the tile.
    const auto mark = [&](Offset offset) {
      const int end = clamped(work_.place_of(offset) - at, skipped, left);
      const bool ends_here = end <= tile && next + count + lane_ <= work_.last;
      memory_.bounds[count + lane_ + 1] = static_cast<std::int16_t>(end);
      if (ends_here && end > 0) reinterpret_cast<unsigned char*>(&memory_.marks)[end - 1] = 1;
      const unsigned ending = ballot(all_lanes, ends_here);
      if (ending == all_lanes) {
        count += warp_size;
        return true;
      }
      reach = shuffle(all_lanes, end, trailing_ones(ending));
      count += trailing_ones(ending);
      return false;
    };
    const auto fetch = [&](int window) {
      return work_.offset(next + count + window * warp_size + lane_ + 1);
    };

    if (lane_ == 0) memory_.bounds[0] = static_cast<std::int16_t>(skipped);
    for (bool more = mark(fetch(0)); more && count < most_segments;) {
      const auto offsets = batch_of<Offset, windows_at_once>(fetch);
      start_loads_now();
      GPUPRIM_UNROLL
      for (int w = 0; w < windows_at_once; ++w) more = more && mark(offsets[w]);
    }

    // The next tile probably has about as many segments.
    constexpr int per_fetch = 32 / size_of<Offset>;
    GPUPRIM_NO_UNROLL
    for (int k = lane_ * per_fetch; prefetch_ && k < count + 2 * warp_size;
         k += warp_size * per_fetch) {
      prefetch_sector(work_.offsets + lesser(next + count + k, work_.last_offset));
    }
    return count;
  }

  // This lane's marks, a bit each. Clears them.
  GPUPRIM_DEVICE unsigned take_marks() const {
    unsigned marks = 0;
    GPUPRIM_UNROLL
    for (int w = 0; w < per_lane / 4; ++w) {
      std::uint32_t& bytes = memory_.marks[lane_ * (per_lane / 4) + w];
      marks |= bytes * 0x10204080U >> 28U << (4 * w);  // the product gathers the four low bits
      bytes = 0;
    }
    return marks;
  }

  // The index that an element of the stretch has in a segment.
  GPUPRIM_DEVICE std::int64_t index_at(int element, int segment) const {
    return element + (segment == 0 ? work_.first_index() : -work_.start(segment));
  }

  // The index of this lane's first element within its segment.
  GPUPRIM_DEVICE std::int64_t first_index(int next, int at, unsigned marks,
                                          unsigned marked_lanes) const {
    if constexpr (!uses_index<R>) return 0;
    const unsigned earlier = marked_lanes & ((1U << lane_) - 1);
    const int after_last_mark = lane_ * per_lane + 32 - leading_zeros(marks);
    const int open_since = shuffle(all_lanes, after_last_mark, 31 - leading_zeros(earlier | 1U));
    const bool carried = earlier == 0 && memory_.bounds[1] > 0;
    return lane_ * per_lane + (carried ? index_at(at, next) : earlier == 0 ? 0 : -open_since);
  }

  // Completes each lane's first segment with what earlier lanes left open. Lane 0 gets what the
  // tile leaves open.
  GPUPRIM_DEVICE state_type carry_forward(state_type open, unsigned marks,
                                          unsigned marked_lanes) const {
    const int reach = leading_zeros((marked_lanes | 1U) << (31 - lane_));
    GPUPRIM_UNROLL
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const state_type left = shuffle(all_lanes, open, lane_ - distance);
      if (distance <= reach) open = reducer_.merge(left, open);
    }
    const state_type left = shuffle(all_lanes, open, lane_ - 1);
    if (marks != 0 && lane_ > 0) {
      state_type& first = state_at(lane_, trailing_ones(~marks));
      first = reducer_.merge(left, first);
    }
    return left;
  }

  const Input& in_;
  const R& reducer_;
  const stretch<Offset>& work_;
  bool prefetch_;
  int lane_ = lane_of(linear_block().rank);
  warp_memory& memory_ = shared<block_memory>().of_warp[warp_of(linear_block().rank)];
};

}  // namespace gpu::detail
