// Reduces many jobs whose elements are interleaved: columns, or the channels of NHWC.
#pragma once

#include <gpuprim/collective/columns.cuh>
#include <gpuprim/collective/grid.cuh>
#include <gpuprim/engine/column_reader.cuh>
#include <gpuprim/engine/column_runs.cuh>
#include <gpuprim/engine/columns_plan.cuh>

namespace gpuprim {
namespace detail {

// Columns to a thread when the rows are aligned: one load, and few enough states for registers. To
// load a whole word is worth a few more of those.
template <class T, class R, int State = size_of<identity_t<R>>>
inline constexpr int column_pack =
    size_of<T> == lowest_bit(size_of<T>)
        ? power_of_two_below(max_of(min_of(min_of(16 / size_of<T>, 32 / State), 4),
                                     min_of(4 / size_of<T>, 48 / State)))
        : 1;

template <class R, int Width>
struct tile_limits {
  static constexpr int threads = column_threads<batch<identity_t<R>, Width>>;  // that keep states
  static constexpr int launched = max_of(threads, warp_size);
  // Two half blocks fill a multiprocessor. Smaller ones have states that need the registers more.
  static constexpr int blocks = 2 * threads == most_threads ? 2 : 1;
};

template <class R, class T>
int column_width(const T* data, const axes_layout& layout) {
  constexpr int width = column_pack<T, R>;
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(data) % (width * sizeof(T)) == 0;
  return is_aligned && columns_pack(layout, width) ? width : 1;
}

// One reducer's states for a pack of columns, merged column by column.
template <class R, int Width>
struct side_by_side {
  static constexpr bool commutative = is_commutative<R>;
  static constexpr int bytes = Width * size_of<identity_t<R>>;
  // Aligned, so that it moves in few instructions.
  struct alignas(min_of(lowest_bit(bytes), 16)) state : batch<identity_t<R>, Width> {};

  const R& reducer;

  GPUPRIM_DEVICE state identity() const {
    return {batch_of<identity_t<R>, Width>([&](int) { return reducer.identity(); })};
  }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    return {
        batch_of<identity_t<R>, Width>([&](int c) { return reducer.merge(left[c], right[c]); })};
  }
};

// A thread's row and pack in a tile.
struct tile_seat {
  team down;
  bool active;
  place column;

  GPUPRIM_DEVICE tile_seat(const columns_plan& plan, int tile, int thread)
      : down{thread / plan.across, plan.down} {
    const std::int64_t pack = std::int64_t{tile - down.rank} * plan.across + thread;
    active = pack < plan.packs && down.rank < down.size;
    column = plan.layout.kept.locate(active ? pack : 0);
  }
};

// The thread in whose seat this one reads, if the tile is in pieces.
GPUPRIM_DEVICE int stands_in_for(const columns_plan& plan) {
  auto rank = static_cast<std::uint32_t>(linear_block().rank);
  use_only_from_here(rank);  // to keep the answer while reading would spill registers
  const auto thread = static_cast<int>(rank);
  if (thread >= plan.across * plan.down) return thread;
  const int row = thread / plan.piece;
  return row % plan.down * plan.across + row / plan.down * plan.piece + thread % plan.piece;
}

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace engine {

template <class T, int Width, class R, class Output>
__global__ void GPUPRIM_LAUNCH_BOUNDS((detail::tile_limits<R, Width>::launched),
                                      (detail::tile_limits<R, Width>::blocks))
    columns_kernel(const T* data, const R reducer, const Output out,
                   const GPUPRIM_GRID_CONSTANT detail::columns_plan plan,
                   const workspace_ref scratch) {
  using namespace detail;
  const side_by_side<R, Width> columns{reducer};
  const team block = linear_block();
  // Blocks that start together read neighbouring tiles of the same rows.
  const auto tiles = static_cast<int>(plan.tiles);
  const team blocks{linear_grid().rank / tiles, plan.tile_blocks};
  const int tile = linear_grid().rank - blocks.rank * tiles;
  // Larger states are bound by arithmetic, not by loads.
  const bool reads_pieces = sizeof(identity_t<R>) <= 8 && plan.piece != 0;
  const int thread = reads_pieces ? stands_in_for(plan) : block.rank;
  tile_seat seat(plan, tile, thread);
  const row_share rows(plan, is_commutative<R>, blocks.rank, seat.down);
  const T* column = data + seat.column.offset;

  if (is_commutative<R> && seat.active && linear_grid().rank < plan.prefetching_blocks) {
    prefetch_column<T, Width, R>(column, plan.layout.reduced.loop[0], rows);
  }
  const kernel_wait wait{plan.starts_next_early};

  auto states = columns.identity();
  if (seat.active) {
    const std::int64_t index = Width == 1 ? thread % plan.run * plan.run_step : 0;
    absorb_column<T, Width>(reducer, states, column, index, plan, rows, wait);
  }
  wait();
  struct this_kernel;
  auto& cells = shared<column_cells<decltype(states)>, this_kernel>();
  if (reads_pieces) {
    if (seat.active) cells.cell[stands_in_for(plan)] = states;
    sync_block();
    seat = {plan, tile, block.rank};
    states = seat.active ? cells.cell[block.rank] : columns.identity();
  }
  const team down = seat.down;
  const int across = block.rank - down.rank * plan.across;
  states = merge_columns(columns, states, cells, down, plan.across);

  if (blocks.size > 1) {
    auto* partials =
        scratch.partials<decltype(states)>() + tile * blocks.size * plan.across + across;
    if (down.rank == 0) partials[blocks.rank * plan.across] = states;
    sync_block();
    if (!block_arrives_last(scratch.counters() + tile, blocks.size, block)) return;
    states = merge_share<8>(columns, blocks.size, down,
                            [&](int k) { return partials[k * plan.across]; });
    states = merge_columns(columns, states, cells, {down.rank, min_of(down.size, blocks.size)},
                           plan.across);
    sync_block();
    if (block.rank == 0) post_receipt(scratch);
  }

  if (is_commutative<R> && plan.run > 1) {
    put_runs(reducer, states, cells, out, plan, tile);
  } else if (seat.active && down.rank == 0) {
    const std::int64_t step = plan.layout.kept.loop[0].step / Width;
    GPUPRIM_UNROLL
    for (int c = 0; c < Width; ++c) {
      out.put(seat.column.position + c * step, reducer.finish(states[c]));
    }
  }
}

template <int Width, class T, class R, class Output>
GPUPRIM_LAUNCHER void launch_columns(const runtime::call& call, const T* data, const R& reducer,
                                     const Output& out, const detail::axes_layout& layout,
                                     const detail::dimension& run) {
  detail::work_traits work = detail::traits_of<detail::span_input<T>, R>();
  work.batch = detail::rows_per_batch<T, Width, R>;
  const detail::device_shape device = call.device_for<columns_kernel<T, Width, R, Output>>();
  const int largest_block =
      detail::min_of(detail::tile_limits<R, Width>::threads, device.largest_block);
  detail::columns_plan plan = detail::plan_columns(layout, run, Width, largest_block, work, device);
  if (!call.may_prefetch()) plan.prefetching_blocks = 0;
  const runtime::scratch_lease lease = call.scratch(plan.scratch_bytes, plan.tiles);
  call.launch<columns_kernel<T, Width, R, Output>, R, Output>({plan.blocks, plan.threads}, data,
                                                              reducer, out, plan, lease.scratch);
}

template <class T, class R, class Output>
void reduce_columns(const runtime::call& call, const T* data, const R& reducer, const Output& out,
                    detail::axes_layout layout) {
  detail::dimension run{1, 1, 0};
  if (detail::has_runs(layout)) {
    run = layout.reduced.loop[0];
    layout = detail::with_runs_as_columns(layout);
  }
  // A pack's columns must share their rows' indices.
  if (run.step == 0 && detail::column_width<R>(data, layout) > 1) {
    launch_columns<detail::column_pack<T, R>>(call, data, reducer, out, layout, run);
  } else {
    launch_columns<1>(call, data, reducer, out, layout, run);
  }
}

}  // namespace engine
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim
