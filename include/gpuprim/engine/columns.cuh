// Reduces many jobs whose elements are interleaved: columns, or the channels of NHWC.
#pragma once

#include <gpuprim/collective/grid.cuh>
#include <gpuprim/collective/shared_tree.cuh>
#include <gpuprim/engine/axes_plan.cuh>

namespace gpu {
namespace detail {

// Columns to a thread when the rows are aligned: one load, and few enough states for registers.
template <class T, class R>
inline constexpr int column_pack = size_of<T> == lowest_bit(size_of<T>) &&
                                           sizeof(identity_t<R>) <= 16
                                       ? clamped(16 / size_of<T>, 1, 4)
                                       : 1;

template <class T, int Width>
inline constexpr int rows_per_batch = power_of_two_below(lesser(64 / (Width * size_of<T>), 32));

// One reducer's states for a pack of columns, merged column by column.
template <class R, int Width>
struct side_by_side {
  static constexpr bool commutative = is_commutative<R>;
  using state = batch<identity_t<R>, Width>;

  const R& reducer;

  GPUPRIM_DEVICE state identity() const {
    return batch_of<identity_t<R>, Width>([&](int) { return reducer.identity(); });
  }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    return batch_of<identity_t<R>, Width>([&](int c) { return reducer.merge(left[c], right[c]); });
  }
};

// A warp reads only a short piece of each row, so L2 is asked to fetch its surroundings too.
template <int Width, class T>
GPUPRIM_DEVICE batch<T, Width> load_columns(const T* first) {
  constexpr int bytes = Width * size_of<T>;
  if constexpr (bytes == lowest_bit(bytes) && bytes <= 16 && (Width > 1 || alignof(T) == bytes)) {
    return from_bytes_of<batch<T, Width>>(load_with_surroundings<bytes>(first));
  } else {
    return batch_of<T, Width>([&](int c) { return first[c]; });
  }
}

// Absorbs `count` rows that lie `stride` apart, the k-th with the index index + k * step.
template <class T, int Width, class R>
GPUPRIM_DEVICE void absorb_rows(const R& reducer, batch<identity_t<R>, Width>& states,
                                const T* data, std::int64_t count, std::int64_t stride,
                                std::int64_t index, std::int64_t step) {
  constexpr int rows = rows_per_batch<T, Width>;
  std::int64_t k = 0;
  GPUPRIM_NO_UNROLL
  for (; k + rows <= count; k += rows) {
    const T* row = data + k * stride;
    const auto loaded = batch_of<batch<T, Width>, rows>([&](int r) {
      if (r > 0) row += stride;
      return load_columns<Width>(row);
    });
    GPUPRIM_UNROLL
    for (int c = 0; c < Width; ++c) {
      absorb_many(reducer, states[c], batch_of<T, rows>([&](int r) { return loaded[r][c]; }),
                  [&](int r) { return index + (k + r) * step; });
    }
  }

  constexpr int few = lesser(rows, sizeof(identity_t<R>) <= 16 ? 16 / Width : 4);
  GPUPRIM_NO_UNROLL
  for (; k < count; k += few) {
    const auto left = static_cast<int>(count - k);
    const T* row = data + k * stride;
    const auto loaded = batch_of<batch<T, Width>, few>([&](int r) {
      if (r > 0 && r < left) row += stride;  // past the end, the last row again
      return load_columns<Width>(row);
    });
    start_loads_now();
    GPUPRIM_UNROLL
    for (int r = 0; r < few; ++r) {
      if (r >= left) break;
      GPUPRIM_UNROLL
      for (int c = 0; c < Width; ++c) {
        absorb_one(reducer, states[c], loaded[r][c], index + (k + r) * step);
      }
    }
  }
}

// This thread's rows of the pack at `column`. Threads take rows in turn, which keeps a narrow
// matrix's loads coalesced, unless the order matters.
template <class T, int Width, class R>
GPUPRIM_DEVICE void absorb_column(const R& reducer, batch<identity_t<R>, Width>& states,
                                  const T* column, const columns_plan& plan, int block, team down) {
  const team turns = is_commutative<R> ? down : team{0, 1};
  const std::int64_t part = is_commutative<R> ? block : block * down.size + down.rank;
  const std::int64_t begin = part * plan.share;
  const dimension& rows = plan.layout.reduced.loop[0];
  plan.layout.reduced.for_each_run(
      begin, lesser(begin + plan.share, plan.rows),
      [&](place run, std::int64_t from, std::int64_t to) {
        const std::int64_t first = from + turns.rank;
        if (first >= to) return;
        absorb_rows<T, Width>(reducer, states, column + run.offset + first * rows.stride,
                              turns.size == 1 ? to - first : divide_up(to - first, turns.size),
                              turns.size * rows.stride, run.position + first * rows.step,
                              turns.size * rows.step);
      });
}

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace engine {

template <class T, int Width, class R, class Output>
__global__ void GPUPRIM_LAUNCH_BOUNDS(detail::block_threads, detail::blocks_per_multiprocessor)
    columns_kernel(const T* data, const R reducer, const Output out,
                   const GPUPRIM_GRID_CONSTANT detail::columns_plan plan,
                   const workspace_ref scratch) {
  using namespace detail;
  const side_by_side<R, Width> columns{reducer};
  const team block = linear_block();
  const team down{block.rank / plan.across, plan.down};
  const int across = block.rank - down.rank * plan.across;
  // Blocks that start together read neighbouring tiles of the same rows.
  const auto tiles = static_cast<int>(plan.tiles);
  const team blocks{linear_grid().rank / tiles, plan.tile_blocks};
  const int tile = linear_grid().rank - blocks.rank * tiles;
  const std::int64_t mine = std::int64_t{tile} * plan.across + across;
  const bool active = mine < plan.packs && down.rank < down.size;
  const place column = plan.layout.kept.locate(active ? mine : 0);

  wait_for_previous_kernel();
  if (plan.leaves_room) let_next_kernel_start();

  auto states = columns.identity();
  if (active) {
    absorb_column<T, Width>(reducer, states, data + column.offset, plan, blocks.rank, down);
  }
  const tree_layout layout{down, block.rank, plan.across};
  states = tree_merge<block_threads>(columns, states, layout);

  if (blocks.size > 1) {
    auto* partials =
        scratch.partials<decltype(states)>() + tile * blocks.size * plan.across + across;
    if (down.rank == 0) partials[blocks.rank * plan.across] = states;
    sync_block();
    if (!block_arrives_last(scratch.counters() + tile, blocks.size, block)) return;
    states = merge_share<8>(columns, blocks.size, down,
                            [&](int k) { return partials[k * plan.across]; });
    states = tree_merge<block_threads>(columns, states, layout);
    sync_block();
    if (block.rank == 0) post_receipt(scratch);
  }

  if (active && down.rank == 0) {
    const std::int64_t step = plan.layout.kept.loop[0].step / Width;
    GPUPRIM_UNROLL
    for (int c = 0; c < Width; ++c) out.put(column.position + c * step, reducer.finish(states[c]));
  }
}

template <int Width, class T, class R, class Output>
void launch_columns(const runtime::call& call, const T* data, const R& reducer, const Output& out,
                    const detail::axes_layout& layout) {
  detail::work_traits work = detail::traits_of<detail::span_input<T>, R>();
  work.batch = detail::rows_per_batch<T, Width>;
  const detail::columns_plan plan = detail::plan_columns(
      layout, Width, work, call.device_for<columns_kernel<T, Width, R, Output>>());
  const runtime::scratch_lease lease = call.scratch(plan.scratch_bytes, plan.tiles);
  call.launch<columns_kernel<T, Width, R, Output>, R, Output>(
      {plan.blocks, detail::block_threads}, data, reducer, out, plan, lease.scratch);
}

template <class T, class R, class Output>
void reduce_columns(const runtime::call& call, const T* data, const R& reducer, const Output& out,
                    const detail::axes_layout& layout) {
  constexpr int width = detail::column_pack<T, R>;
  if (reinterpret_cast<std::uintptr_t>(data) % (width * sizeof(T)) == 0 &&
      detail::columns_pack(layout, width)) {
    launch_columns<width>(call, data, reducer, out, layout);
  } else {
    launch_columns<1>(call, data, reducer, out, layout);
  }
}

}  // namespace engine
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpu
