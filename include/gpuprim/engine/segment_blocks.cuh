// A whole block reduces long segments, one after another, with a commutative operator. That needs
// less set-up than a stretch to each warp, and keeps the block's loads together.
#pragma once

#include <gpuprim/collective/block.cuh>
#include <gpuprim/engine/limits.cuh>
#include <gpuprim/engine/segment_path.cuh>

namespace gpuprim::detail {

template <class Input, class Offset, class R>
struct segment_blocks {
  static constexpr int stretches = 1;
  // With any more, registers would spill. The input then drives them out of L1, which costs 10%.
  static constexpr int blocks =
      blocks_per_multiprocessor + (sizeof(identity_t<R>) <= 8 && full_blocks<Input, R> > 1 ? 1 : 0);

  // Thread 0 calls emit(segment, state) for each segment of the stretch, but perhaps not for an
  // empty last.
  template <class Emit>
  GPUPRIM_DEVICE static void reduce(const Input& in, const R& reducer, const stretch<Offset>& work,
                                    bool /*prefetch*/, const Emit& emit) {
    const team block = linear_block();
    int end = work.start(0);
    GPUPRIM_NO_UNROLL
    for (int segment = 0, count = work.count(); segment < count; ++segment) {
      const int begin = end;  // so that offsets that descend have no element read twice
      end = max_of(work.start(segment + 1), begin);
      identity_t<R> state = reducer.identity();
      absorb_interleaved<reuse::none>(in, reducer, state, begin, end, {block},
                                      {segment == 0 ? work.first_index() : -begin, 1});
      if (segment > 0) sync_block();
      state = block_merge<warps::whole>(reducer, state, block);
      if (block.rank == 0) emit(segment, state);
    }
  }
};

}  // namespace gpuprim::detail
