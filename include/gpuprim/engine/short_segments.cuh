// A warp reduces a run of short segments at a cost that does not depend on their lengths.
//
// It takes a tile of elements at a time, a few neighbours to each lane. The offsets mark where in
// the tile segments end; each lane absorbs its elements, and leaves a state in shared memory at
// each mark; a scan carries the open states on to later lanes; and the results go out in order.
#pragma once

#include <gpuprim/engine/limits.cuh>
#include <gpuprim/engine/segment_path.cuh>

namespace gpu::detail {

template <class Input, class R>
class segment_tiles {
  using read = reader<Input>;
  using state_type = identity_t<R>;
  using value_type = typename Input::value_type;

  // As many as leave a tile's states within 4 KiB.
  static constexpr int per_lane =
      clamped(lesser(power_of_two_below(128 / size_of<state_type>), batch_size<read>), 4, 16);
  static constexpr int tile = warp_size * per_lane;

  struct warp_memory {
    batch<std::uint32_t, tile / 4> marks;                // a byte for each element
    batch<state_type, per_lane*(warp_size + 1)> states;  // padded, against bank conflicts
  };
  struct block_memory {
    batch<warp_memory, block_warps> of_warp;
  };

 public:
  // A segment with this much left is better read on its own.
  static constexpr int long_length = 2 * tile;

  // Calls emit(segment, state) for the segments from `next` on, up to a long one. Returns that one.
  template <class Offset, class Emit>
  GPUPRIM_DEVICE static int reduce(const Input& in, const R& reducer, const stretch<Offset>& work,
                                   int next, bool prefetch, const Emit& emit) {
    warp_memory& memory = shared<block_memory>().of_warp[warp_of(linear_block().rank)];
    const int lane = lane_of(linear_block().rank);
    const std::int64_t begin = work.start(next);
    const auto end = static_cast<std::int64_t>(work.end);
    state_type carry = reducer.identity();
    take_marks(memory, lane);

    for (std::int64_t at = begin - (-read::lead(in, begin, false) & (read::width - 1));;
         at += tile) {
      const std::int64_t first = at + lane * per_lane;
      const unsigned inside =
          (1U << static_cast<int>(clamped(end - first, 0, per_lane))) -
          (1U << static_cast<int>(clamped(lesser(begin, end) - first, 0, per_lane)));
      const batch<value_type, per_lane> xs = load(in, first, inside);
      if (prefetch && at + tile < end)
        read::prefetch(in, at + tile, lesser(at + 2 * tile, end), lane);

      // How many of the tile's elements come before a segment; more than it has if that is later.
      const auto low = static_cast<Offset>(greater(at, begin));
      const auto high = static_cast<Offset>(lesser(at + tile + 1, end));
      const auto skipped = static_cast<int>(static_cast<std::int64_t>(low) - at);
      const auto place = [&](int segment) {
        return static_cast<int>(clamped(work.offset(segment), low, high) - low) + skipped;
      };

      sync_lanes(all_lanes);
      int stop = next;
      for (int ending = warp_size; ending == warp_size; stop += ending) {
        const int mark = place(stop + lane + 1);
        const bool ends_here = stop + lane <= work.last && mark <= tile;
        if (ends_here && mark > 0) reinterpret_cast<unsigned char*>(&memory.marks)[mark - 1] = 1;
        ending = trailing_ones(ballot(all_lanes, ends_here));
      }
      if (prefetch && stop - next > 8) {
        prefetch_by_warp(work.offsets + stop,
                         work.offsets + lesser(stop + lesser(stop - next, tile) + 2 * warp_size,
                                               work.last_offset),
                         lane);
      }
      sync_lanes(all_lanes);

      const unsigned marks = take_marks(memory, lane);
      const unsigned marked_lanes = ballot(all_lanes, marks != 0);
      std::int64_t index = 0;
      if constexpr (uses_index<R>) {
        const unsigned earlier = marked_lanes & ((1U << lane) - 1);
        const int after_last_mark = lane * per_lane + 32 - leading_zeros(marks);
        const int open_since =
            shuffle(all_lanes, after_last_mark, 31 - leading_zeros(earlier | 1U));
        const std::int64_t carried_since = place(next + 1) > 0 ? work.origin(next) : at;
        index = first - (earlier != 0 ? at + open_since : carried_since);
      }

      state_type open = lane == 0 ? carry : reducer.identity();
      GPUPRIM_UNROLL
      for (int k = 0; k < per_lane; ++k) {
        if ((inside >> k & 1U) != 0) absorb_one(reducer, open, xs[k], index);
        ++index;
        if ((marks >> k & 1U) != 0) {
          state_at(memory, lane, k) = open;
          open = reducer.identity();
          index = 0;
        }
      }
      carry = carry_forward(reducer, memory, open, marks, marked_lanes, lane);
      sync_lanes(all_lanes);

      GPUPRIM_NO_UNROLL
      for (int segment = next + lane; segment < stop; segment += warp_size) {
        const auto last = static_cast<unsigned>(place(segment + 1) - 1);
        const bool empty = place(segment) > static_cast<int>(last);
        emit(segment, empty ? reducer.identity()
                            : state_at(memory, static_cast<int>(last / per_lane),
                                       static_cast<int>(last % per_lane)));
      }
      next = stop;
      if (next > work.last || work.start(next + 1) - (at + tile) >= long_length) return next;
    }
  }

 private:
  GPUPRIM_DEVICE static state_type& state_at(warp_memory& memory, int lane, int k) {
    return memory.states[k * (warp_size + 1) + lane];
  }

  // This lane's marks, a bit each. Clears them.
  GPUPRIM_DEVICE static unsigned take_marks(warp_memory& memory, int lane) {
    unsigned marks = 0;
    GPUPRIM_UNROLL
    for (int w = 0; w < per_lane / 4; ++w) {
      std::uint32_t& bytes = memory.marks[lane * (per_lane / 4) + w];
      marks |= bytes * 0x10204080U >> 28U << (4 * w);  // the product gathers the four low bits
      bytes = 0;
    }
    return marks;
  }

  // Bit k of `inside` says whether element first + k is wanted.
  GPUPRIM_DEVICE static batch<value_type, per_lane> load(const Input& in, std::int64_t first,
                                                         unsigned inside) {
    constexpr int width = read::width;
    if constexpr (width > 1 && width <= per_lane) {
      const int margin = inside == (1U << per_lane) - 1 ? read::margin(in, first) : -1;
      if (margin == 0 || (margin > 0 && first >= margin && first + per_lane + margin <= in.size)) {
        return flattened(batch_of<batch<value_type, width>, per_lane / width>(
            [&](int p) { return read::load(in, first + p * width); }));
      }
    }
    batch<value_type, per_lane> xs;
    GPUPRIM_UNROLL
    for (int k = 0; k < per_lane; ++k) {
      if ((inside >> k & 1U) != 0) xs[k] = in.at(first + k);
    }
    return xs;
  }

  // Completes each lane's first segment with what earlier lanes left open. Returns what the tile
  // leaves open.
  GPUPRIM_DEVICE static state_type carry_forward(const R& reducer, warp_memory& memory,
                                                 state_type open, unsigned marks,
                                                 unsigned marked_lanes, int lane) {
    const int reach = lane - (31 - leading_zeros((marked_lanes & lane_mask(0, lane + 1)) | 1U));
    GPUPRIM_UNROLL
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const state_type left = shuffle(all_lanes, open, lane - distance);
      if (distance <= reach) open = reducer.merge(left, open);
    }
    const state_type left = shuffle(all_lanes, open, lane - 1);  // lane 0 gets the last lane's
    if (marks != 0 && lane > 0) {
      state_type& first = state_at(memory, lane, trailing_ones(~marks));
      first = reducer.merge(left, first);
    }
    return left;
  }
};

// For a state too large for that: each lane takes one segment.
template <class Input, class R>
struct segment_lanes {
  static constexpr int long_length = 48;

  template <class Offset, class Emit>
  GPUPRIM_DEVICE static int reduce(const Input& in, const R& reducer, const stretch<Offset>& work,
                                   int next, bool, const Emit& emit) {
    const int lane = lane_of(linear_block().rank);
    const int segment = next + lane;
    const std::int64_t begin = work.start(segment);
    const std::int64_t end = work.start(segment + 1);
    const int count =
        trailing_ones(ballot(all_lanes, segment <= work.last && end - begin < long_length));
    if (lane < count) {
      identity_t<R> state = reducer.identity();
      GPUPRIM_NO_UNROLL
      for (std::int64_t i = begin; i < end; ++i)
        absorb_one(reducer, state, in.at(i), i - work.origin(segment));
      emit(segment, state);
    }
    return next + count;
  }
};

template <class Input, class R>
using short_segments =
    std::conditional_t<sizeof(identity_t<R>) <= 32 && sizeof(typename Input::value_type) <= 32,
                       segment_tiles<Input, R>, segment_lanes<Input, R>>;

}  // namespace gpu::detail
