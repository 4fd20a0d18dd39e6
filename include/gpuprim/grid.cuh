// gpu::grid_reduce, for use inside a kernel.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/block.cuh>
#include <gpuprim/collective/grid.cuh>
#include <gpuprim/core/output.cuh>
#include <gpuprim/runtime/call.cuh>

namespace gpuprim {

// The size of a workspace for grid_reduce in a grid of so many blocks.
template <class T, class Op = op::sum>
GPUPRIM_HOST_DEVICE constexpr std::size_t grid_workspace_bytes(std::size_t blocks) {
  return workspace_ref::bytes_for(sizeof(std::uint32_t), blocks * sizeof(state_t<T, Op>));
}

// Reduces a grid of any shape into `out`, a pointer, sink or narrowed; the last block to arrive
// writes it. All threads must call it, and each call in a kernel needs its own workspace. The
// workspace is ready again when the kernel ends. One that is too small stops the kernel.
template <class T, class Op, class Out>
GPUPRIM_DEVICE void grid_reduce(const accumulator<T, Op>& mine, const Out& out,
                                workspace_ref workspace) {
  using state_type = state_t<T, Op>;
  const detail::team block = detail::this_block();
  const std::int64_t blocks = detail::blocks_in_grid();
  if (workspace.bytes < grid_workspace_bytes<T, Op>(static_cast<std::size_t>(blocks))) {
    if (block.rank == 0 && detail::block_in_grid() == 0) {
      printf("gpu::grid_reduce: the workspace is too small; see gpu::grid_workspace_bytes\n");
      detail::abort_kernel();
    }
    return;
  }

  const detail::meeting<state_type> job(
      workspace, {static_cast<int>(detail::block_in_grid()), static_cast<int>(blocks)});
  const auto put = [&](const state_type& state) {
    if constexpr (detail::is_sink<Out> || detail::is_narrowed<Out>) {
      out.put(0, mine.reducer().finish(state));
    } else {
      static_assert(detail::stores_exactly<std::remove_pointer_t<Out>, result_t<T, Op>>,
                    "gpuprim: out must point to gpu::result_t<T, Op> (64 bits for sums of "
                    "integers, float for sums of halves); to convert, use gpu::narrowed(out).");
      *out = mine.reducer().finish(state);
    }
  };
  auto& storage = detail::user_states<detail::block_storage<state_type>>();
  detail::grid_merge<detail::warps::any>(mine.reducer(), mine.state(), block, job, storage, put);
  detail::sync_block();
}

// One value per thread. Its index is the thread's linear id in the grid.
template <class T, class Out, class Op>
GPUPRIM_DEVICE void grid_reduce(T value, const Out& out, const Op& op, workspace_ref workspace) {
  accumulator<T, Op> mine(op);
  mine.add(value);
  grid_reduce(mine, out, workspace);
}

template <class T, class Out, detail::if_value<T> = 0>
GPUPRIM_DEVICE void grid_reduce(T value, const Out& out, workspace_ref workspace) {
  grid_reduce(value, out, op::sum{}, workspace);
}

}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
