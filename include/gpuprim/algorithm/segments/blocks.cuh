// A whole block reduces long segments, one after another, with a commutative operator. That needs
// less set-up than a partition to each warp, and keeps the block's loads together.
#pragma once

#include <gpuprim/algorithm/segments/merge_path.cuh>
#include <gpuprim/collective/block.cuh>
#include <gpuprim/tile/absorb.cuh>

namespace gpuprim::detail {

template <class Input, class Offset, class R>
struct segment_blocks {
  using storage = block_storage<identity_t<R>>;

  template <class Emit>
  GPUPRIM_DEVICE static void reduce(const Input& in, const R& reducer,
                                    const partition<Offset>& work, storage& memory,
                                    const Emit& emit) {
    const team block = linear_block();
    int end = work.start(0);
    GPUPRIM_NO_UNROLL
    for (int segment = 0, count = work.count(); segment < count; ++segment) {
      const int begin = end;  // so that offsets that descend have no element read twice
      end = max_of(work.start(segment + 1), begin);
      identity_t<R> state = reducer.identity();
      absorb_tiles<reuse::none>(in, reducer, state, begin, end, {block},
                                {work.origin(segment, begin), 1});
      if (segment > 0) sync_block();
      state = block_merge(reducer, state, block, memory);
      if (block.rank == 0) emit(segment, state);
    }
  }
};

}  // namespace gpuprim::detail
