// gpu::warp_reduce and warp_scan, for use inside a kernel.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/collective/accumulator.cuh>
#include <gpuprim/collective/warp.cuh>
#include <gpuprim/operators.cuh>

namespace gpuprim {

// Reduces each group of `Width` consecutive lanes, and gives every lane its group's result. All
// lanes of a group must call it; the block's last group may be short.
template <int Width = 32, class T, class Op>
GPUPRIM_DEVICE result_t<T, Op> warp_reduce(const accumulator<T, Op>& mine) {
  static_assert(Width >= 1 && Width <= 32 && (Width & (Width - 1)) == 0,
                "gpuprim: the width of warp_reduce must be 1, 2, 4, 8, 16 or 32.");
  return mine.reducer().finish(
      detail::warp_merge<Width>(mine.reducer(), mine.state(), detail::this_block()));
}

// One value per lane. Its index is the thread's linear id in the block.
template <int Width = 32, class T, class Op = op::sum, detail::if_value<T> = 0>
GPUPRIM_DEVICE result_t<T, Op> warp_reduce(T value, const Op& op = {}) {
  return warp_reduce<Width>(detail::one_per_thread(value, op));
}

// For the same groups: gives each lane the results before it, through it, and of its whole group.
template <int Width = 32, class T, class Op>
GPUPRIM_DEVICE scanned<result_t<T, Op>> warp_scan(const accumulator<T, Op>& mine) {
  static_assert(Width >= 1 && Width <= 32 && (Width & (Width - 1)) == 0,
                "gpuprim: the width of warp_scan must be 1, 2, 4, 8, 16 or 32.");
  return detail::finished(
      mine.reducer(), detail::scan_warp<Width>(mine.reducer(), mine.state(), detail::this_block()));
}

template <int Width = 32, class T, class Op = op::sum, detail::if_value<T> = 0>
GPUPRIM_DEVICE scanned<result_t<T, Op>> warp_scan(T value, const Op& op = {}) {
  return warp_scan<Width>(detail::one_per_thread(value, op));
}

}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
