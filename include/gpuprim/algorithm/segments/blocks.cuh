// A whole block reduces long segments, one after another, with a commutative operator. That needs
// less set-up than a partition to each warp, and keeps the block's loads together.
#pragma once

#include <gpuprim/algorithm/segments/merge_path.cuh>
#include <gpuprim/collective/block.cuh>
#include <gpuprim/tile/tiny.cuh>

namespace gpuprim::detail {

template <class Input, class Offsets, class R>
class segment_blocks {
 public:
  using storage = block_storage<identity_t<R>>;

  template <class Emit>
  GPUPRIM_DEVICE static void reduce(const Input& in, const R& reducer,
                                    const partition<Offsets>& work, storage& memory,
                                    const Emit& emit) {
    const team block = linear_block();
    // Offsets that cover little of the input make the segments seem longer than they are.
    const bool is_crowded = work.last >= block_warps && work.size / short_length < work.last;
    if (is_crowded && !reduce_short(in, reducer, work, emit)) return;

    int end = work.start(0);
    GPUPRIM_NO_UNROLL
    for (int segment = 0, count = work.count(); segment < count; ++segment) {
      const int begin = end;  // so that offsets that descend have no element read twice
      end = max_of(work.start(segment + 1), begin);
      if (is_crowded && end - begin < short_length) continue;
      identity_t<R> state = reducer.identity();
      absorb_tiles<reuse::none>(in, reducer, state, begin, end, {block},
                                {work.origin(segment, begin), 1});
      if (segment > 0) sync_block();
      state = block_merge(reducer, state, block, memory);
      if (block.rank == 0) emit(segment, state);
    }
  }

 private:
  static constexpr int short_length = block_threads / 4 * batch_size<reader<Input>>;

  // Teams of lanes take the short segments side by side. Returns whether any others are left.
  template <class Emit>
  GPUPRIM_DEVICE static bool reduce_short(const Input& in, const R& reducer,
                                          const partition<Offsets>& work, const Emit& emit) {
    constexpr int piece = tiny_length<Input> - 1;
    const team block = linear_block();
    const int count = work.count();
    // From 4 lanes to a warp, and as many as let all the segments go at once.
    const int count_bits = 32 - leading_zeros(static_cast<unsigned>(count - 1));
    const int bits = clamped(log2_of(block.size) - count_bits, 2, 5);
    const team lanes{block.rank & ((1 << bits) - 1), 1 << bits};
    bool has_long = false;
    sync_block();  // any thread may emit
    GPUPRIM_NO_UNROLL
    for (int first = 0; first < count; first += block.size >> bits) {
      const int segment = first + (block.rank >> bits);
      const int begin = work.start(segment);
      const int length = segment < count ? max_of(work.start(segment + 1) - begin, 0) : 0;
      const bool is_short = length < short_length;
      has_long = has_long || !is_short;
      identity_t<R> state = reducer.identity();
      GPUPRIM_NO_UNROLL
      for (int i = lanes.rank * piece; is_short && i < length; i += lanes.size * piece) {
        absorb_tiny(in, reducer, state, begin + i, begin + min_of(i + piece, length),
                    {work.origin(segment, begin), 1});
      }
      state = merge_teams(reducer, state, lanes);
      if (lanes.rank == 0 && segment < count && is_short) emit(segment, state);
    }
    return sync_block_any(has_long);
  }
};

}  // namespace gpuprim::detail
