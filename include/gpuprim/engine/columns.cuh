// Reduces many jobs whose elements are interleaved: columns, or the channels of NHWC.
#pragma once

#include <gpuprim/collective/columns.cuh>
#include <gpuprim/collective/grid.cuh>
#include <gpuprim/engine/column_runs.cuh>
#include <gpuprim/engine/columns_plan.cuh>

namespace gpu {
namespace detail {

// Columns to a thread when the rows are aligned: one load, and few enough states for registers. To
// load a whole word is worth a few more of those.
template <class T, class R, int State = size_of<identity_t<R>>>
inline constexpr int column_pack =
    size_of<T> == lowest_bit(size_of<T>)
        ? power_of_two_below(greater(lesser(lesser(16 / size_of<T>, 32 / State), 4),
                                     lesser(4 / size_of<T>, 48 / State)))
        : 1;

template <class R, int Width>
struct tile_limits {
  static constexpr int threads = column_threads<batch<identity_t<R>, Width>>;  // that keep states
  static constexpr int launched = greater(threads, warp_size);
  // Two half blocks fill a multiprocessor. Smaller ones have states that need the registers more.
  static constexpr int blocks = 2 * threads == most_threads ? 2 : 1;
};

// Each row takes at least one register.
template <class T, int Width, class R>
inline constexpr int rows_per_batch =
    power_of_two_below(lesser(64 / (Width * size_of<T>), sizeof(identity_t<R>) <= 8 ? 32 : 16));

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
  struct alignas(lesser(lowest_bit(bytes), 16)) state : batch<identity_t<R>, Width> {};

  const R& reducer;

  GPUPRIM_DEVICE state identity() const {
    return {batch_of<identity_t<R>, Width>([&](int) { return reducer.identity(); })};
  }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    return {
        batch_of<identity_t<R>, Width>([&](int c) { return reducer.merge(left[c], right[c]); })};
  }
};

// With narrow loads, a warp reads only a short piece of each row, so L2 fetches more around it.
template <int Width, class T>
GPUPRIM_DEVICE batch<T, Width> load_columns(const T* first) {
  constexpr int bytes = Width * size_of<T>;
  constexpr bool is_word = bytes == lowest_bit(bytes) && (Width > 1 || alignof(T) == bytes);
  if constexpr (is_word && bytes == 16) {
    return pack<T, Width>::template load<reuse::none>(first);
  } else if constexpr (is_word && bytes < 16) {
    return from_bytes_of<batch<T, Width>>(load_bytes<bytes>(first));
  } else {
    return batch_of<T, Width>([&](int c) { return first[c]; });
  }
}

// Row r has the index index + r * step.
template <int Rows, class R, class T, int Width>
GPUPRIM_DEVICE void absorb_loaded(const R& reducer, batch<identity_t<R>, Width>& states,
                                  const batch<T, Width>* rows, std::int64_t index,
                                  std::int64_t step) {
  GPUPRIM_UNROLL
  for (int c = 0; c < Width; ++c) {
    absorb_many(reducer, states[c], batch_of<T, Rows>([&](int r) { return rows[r][c]; }),
                [&](int r) { return index + r * step; });
  }
}

// Absorbs every `turns`-th of `count` rows, from `row` on, which has `index`.
template <class T, int Width, class R>
GPUPRIM_DEVICE void absorb_rows(const R& reducer, batch<identity_t<R>, Width>& states, const T* row,
                                const dimension& rows, std::int64_t index, std::int64_t count,
                                int turns, kernel_wait wait) {
  constexpr int at_once = rows_per_batch<T, Width, R>;
  const std::int64_t stride = turns * rows.stride;
  const std::int64_t step = turns * rows.step;
  wait();
  GPUPRIM_NO_UNROLL
  for (; count > (at_once - 1) * turns; count -= at_once * turns) {
    const auto loaded = batch_of<batch<T, Width>, at_once>([&](int r) {
      if (r > 0) step_pointer(row, stride);
      return load_columns<Width>(row);
    });
    start_loads_now();
    absorb_loaded<at_once>(reducer, states, &loaded[0], index, step);
    step_pointer(row, stride);
    index += at_once * step;
  }

  constexpr int few = lesser(at_once, 16 / Width);
  constexpr int group = lesser(few, 4);
  GPUPRIM_NO_UNROLL
  for (auto left = static_cast<int>(count); left > 0;) {
    batch<batch<T, Width>, few> loaded;
    GPUPRIM_UNROLL
    for (int r = 0; r < few; ++r) {
      if (r * turns < left) loaded[r] = load_columns<Width>(row);
      step_pointer(row, stride);
    }
    start_loads_now();
    // The loop shifts the rows along, because indexing them would move them out of registers.
    GPUPRIM_NO_UNROLL
    for (int done = 0; done < few && left > 0; done += group) {
      if ((group - 1) * turns < left) {
        absorb_loaded<group>(reducer, states, &loaded[0], index, step);
      } else {
        GPUPRIM_UNROLL
        for (int r = 0; r < group - 1; ++r) {
          if (r * turns >= left) break;
          absorb_loaded<1>(reducer, states, &loaded[r], index + r * step, step);
        }
      }
      GPUPRIM_UNROLL
      for (int r = 0; r + group < few; ++r) loaded[r] = loaded[r + group];
      left -= group * turns;
      index += group * step;
    }
  }
}

// A thread takes every turns.size-th row of a range. Taking turns keeps a narrow matrix's loads
// coalesced and the memory's pages open, but an order that matters forbids it.
struct row_share {
  std::int64_t begin = 0;
  team turns{0, 1};

  GPUPRIM_DEVICE row_share(const columns_plan& plan, bool commutative, int block, team down) {
    const team all{block * down.size + down.rank, plan.tile_blocks * down.size};
    if (!commutative) {
      begin = all.rank * plan.share;
    } else if (plan.share == plan.rows) {
      turns = all;
    } else {
      begin = block * plan.share;
      turns = down;
    }
  }
};

// This thread's rows of the pack at `column`, whose first row has `index`.
template <class T, int Width, class R>
GPUPRIM_DEVICE void absorb_column(const R& reducer, batch<identity_t<R>, Width>& states,
                                  const T* column, std::int64_t index, const columns_plan& plan,
                                  row_share mine, kernel_wait wait) {
  const dimension& rows = plan.layout.reduced.loop[0];
  const auto absorb_run = [&](place run, std::int64_t from, std::int64_t to) {
    const std::int64_t first = from + mine.turns.rank;
    if (first >= to) return;
    absorb_rows<T, Width>(reducer, states, column + run.offset + first * rows.stride, rows,
                          index + run.position + first * rows.step, to - first, mine.turns.size,
                          wait);
  };
  plan.layout.reduced.for_each_run(mine.begin, lesser(mine.begin + plan.share, plan.rows),
                                   absorb_run);
}

// The first batch of this thread's rows.
template <class T, int Width, class R>
GPUPRIM_DEVICE void prefetch_column(const T* column, const dimension& rows, row_share mine) {
  GPUPRIM_NO_UNROLL
  for (int r = 0; r < rows_per_batch<T, Width, R>; ++r) {
    const std::int64_t row = mine.begin + mine.turns.rank + r * mine.turns.size;
    if (row < rows.extent) prefetch_sector(column + row * rows.stride);
  }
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
  const team down{block.rank / plan.across, plan.down};
  const int across = block.rank - down.rank * plan.across;
  // Blocks that start together read neighbouring tiles of the same rows.
  const auto tiles = static_cast<int>(plan.tiles);
  const team blocks{linear_grid().rank / tiles, plan.tile_blocks};
  const int tile = linear_grid().rank - blocks.rank * tiles;
  const std::int64_t mine = std::int64_t{tile} * plan.across + across;
  const bool active = mine < plan.packs && down.rank < down.size;
  const place column = plan.layout.kept.locate(active ? mine : 0);
  const row_share rows(plan, is_commutative<R>, blocks.rank, down);

  if (is_commutative<R> && active && linear_grid().rank < plan.prefetching_blocks) {
    prefetch_column<T, Width, R>(data + column.offset, plan.layout.reduced.loop[0], rows);
  }
  const kernel_wait wait{plan.starts_next_early};

  auto states = columns.identity();
  if (active) {
    const std::int64_t index = Width == 1 ? across % plan.run * plan.run_step : 0;
    absorb_column<T, Width>(reducer, states, data + column.offset, index, plan, rows, wait);
  }
  wait();
  states = merge_columns(columns, states, down, plan.across);

  if (blocks.size > 1) {
    auto* partials =
        scratch.partials<decltype(states)>() + tile * blocks.size * plan.across + across;
    if (down.rank == 0) partials[blocks.rank * plan.across] = states;
    sync_block();
    if (!block_arrives_last(scratch.counters() + tile, blocks.size, block)) return;
    states = merge_share<8>(columns, blocks.size, down,
                            [&](int k) { return partials[k * plan.across]; });
    states =
        merge_columns(columns, states, {down.rank, lesser(down.size, blocks.size)}, plan.across);
    sync_block();
    if (block.rank == 0) post_receipt(scratch);
  }

  if (is_commutative<R> && plan.run > 1) {
    put_runs(reducer, states, out, plan, tile);
  } else if (active && down.rank == 0) {
    const std::int64_t step = plan.layout.kept.loop[0].step / Width;
    GPUPRIM_UNROLL
    for (int c = 0; c < Width; ++c) out.put(column.position + c * step, reducer.finish(states[c]));
  }
}

template <int Width, class T, class R, class Output>
GPUPRIM_LAUNCHER void launch_columns(const runtime::call& call, const T* data, const R& reducer,
                                     const Output& out, const detail::axes_layout& layout,
                                     const detail::dimension& run) {
  detail::work_traits work = detail::traits_of<detail::span_input<T>, R>();
  work.batch = detail::rows_per_batch<T, Width, R>;
  detail::columns_plan plan =
      detail::plan_columns(layout, run, Width, detail::tile_limits<R, Width>::threads, work,
                           call.device_for<columns_kernel<T, Width, R, Output>>());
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
}  // namespace gpu
