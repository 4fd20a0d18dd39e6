// gpu::block_reduce and block_scan, for use inside a kernel.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/collective/block.cuh>
#include <gpuprim/collective/rake.cuh>
#include <gpuprim/collective/shared_tree.cuh>
#include <gpuprim/collective/user_scan.cuh>

#include <gpuprim/warp.cuh>

namespace gpuprim {

enum class block_algorithm {
  shared_memory,  // a tree in shared memory, with a barrier at each level
  warp_unrolled,  // the same, with the levels inside a warp unrolled and free of block barriers
  shuffle,        // one pass through shared memory, and shuffles for the rest; the fastest
};

// Reduces a block of any size and shape, and gives every thread the result. All threads of the
// block must call it. It may be called again at once.
template <block_algorithm Algorithm = block_algorithm::shuffle, class T, class Op>
GPUPRIM_DEVICE result_t<T, Op> block_reduce(const accumulator<T, Op>& mine) {
  using namespace detail;
  const team block = this_block();
  const auto& reducer = mine.reducer();
  state_t<T, Op> state = mine.state();
  if constexpr (Algorithm == block_algorithm::shuffle && can_rake<bound_t<T, Op>>) {
    return reducer.finish(block_rake(reducer, state, block));
  } else {
    if constexpr (Algorithm == block_algorithm::shared_memory) {
      merge_levels(reducer, state, block, user_states<tree_storage>(), 1);
    } else if constexpr (Algorithm == block_algorithm::warp_unrolled) {
      merge_levels_unrolled(reducer, state, block, user_states<tree_storage>());
    } else {
      auto& storage = user_states<block_storage<state_t<T, Op>>>();
      state = block_merge<warps::any>(reducer, state, block, storage);
    }
    return broadcast<result_t<T, Op>>(block, [&] { return reducer.finish(state); });
  }
}

// One value per thread. Its index is the thread's linear id in the block.
template <block_algorithm Algorithm = block_algorithm::shuffle, class T, class Op = op::sum,
          detail::if_value<T> = 0>
GPUPRIM_DEVICE result_t<T, Op> block_reduce(T value, const Op& op = {}) {
  return block_reduce<Algorithm>(detail::one_per_thread(value, op));
}

// Gives each thread the results before it, through it, and of the whole block, by the same rules.
template <class T, class Op>
GPUPRIM_DEVICE scanned<result_t<T, Op>> block_scan(const accumulator<T, Op>& mine) {
  return detail::finished(mine.reducer(),
                          detail::scan_block(mine.reducer(), mine.state(), detail::this_block()));
}

template <class T, class Op = op::sum, detail::if_value<T> = 0>
GPUPRIM_DEVICE scanned<result_t<T, Op>> block_scan(T value, const Op& op = {}) {
  return block_scan(detail::one_per_thread(value, op));
}

}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
