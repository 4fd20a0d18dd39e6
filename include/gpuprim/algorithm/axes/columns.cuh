// Reduces many jobs whose elements are interleaved: columns, or the channels of NHWC.
#pragma once

#include <gpuprim/algorithm/axes/columns_plan.cuh>
#include <gpuprim/algorithm/axes/plan.cuh>
#include <gpuprim/algorithm/common.cuh>
#include <gpuprim/collective/columns.cuh>
#include <gpuprim/tile/strided.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

// One reducer's states for a pack of columns, merged column by column.
template <class R, int Width>
struct side_by_side {
  static constexpr bool commutative = is_commutative<R>;
  using states = batch<identity_t<R>, Width>;
  struct alignas(min_of(lowest_bit(size_of<states>), 16)) state : states {};  // for wide moves

  const R& reducer;

  GPUPRIM_DEVICE state identity() const {
    return {batch_of<identity_t<R>, Width>([&](int) { return reducer.identity(); })};
  }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    return {
        batch_of<identity_t<R>, Width>([&](int c) { return reducer.merge(left[c], right[c]); })};
  }
};

template <auto Width, class Input, class R, class Output>
struct columns_task : task_base {
  using T = typename Input::value_type;
  using states = identity_t<side_by_side<R, Width>>;
  using storage = column_storage<states>;
  static constexpr int most_states = column_threads<states>;
  static constexpr launch_bounds bounds =
      bounds_for(max_of(most_states, warp_size), registers_for_state(size_of<states>));
  static constexpr bool defers_wait = true;
  static constexpr int at_once =
      min_of(column_rows_at_once(size_of<T>, Width, size_of<identity_t<R>>),
             is_span<Input> ? INT32_MAX : composed_rows_at_once(alignof(T), Width));

  Input in;
  R reducer;
  Output out;
  columns_mapping map;

  // A thread's place in its tile.
  struct position {
    int tile;
    team blocks, down, across;
    bool is_active;
    place column;
    std::int64_t first_row;  // of its share
    int turn;
  };

  GPUPRIM_DEVICE position locate() const {
    // Blocks that start together read neighbouring tiles of the same rows.
    position at{};
    at.blocks = {linear_grid().rank / static_cast<int>(map.tiles), map.tile_blocks};
    at.tile = linear_grid().rank - at.blocks.rank * static_cast<int>(map.tiles);
    const int thread = linear_block().rank;
    at.down = {thread / map.across, map.down};
    at.across = {thread - at.down.rank * map.across, map.across};
    // Widened with its sign, the rank would be kept for later in two registers, and spill.
    const auto pack = std::int64_t{at.tile} * map.across + static_cast<unsigned>(at.across.rank);
    at.is_active = pack < map.packs && at.down.rank < map.down;
    at.column = map.layout.kept.locate(at.is_active ? pack : 0);
    const int row = at.blocks.rank * map.down + at.down.rank;
    at.turn = is_commutative<R> ? (map.turns > map.down ? row : at.down.rank) : 0;
    at.first_row =
        map.turns > map.down ? 0 : (is_commutative<R> ? at.blocks.rank : row) * map.share;
    return at;
  }

  GPUPRIM_DEVICE void prefetch_rows(const position& at) const {
    const dimension& rows = map.layout.reduced.loop[0];
    GPUPRIM_NO_UNROLL
    for (int r = 0; r < at_once; ++r) {
      const std::int64_t row = at.first_row + at.turn + r * map.turns;
      if (row < rows.extent) prefetch_sector(in.data + at.column.offset + row * rows.stride);
    }
  }

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    const side_by_side<R, Width> columns{reducer};
    const position at = locate();
    if constexpr (is_commutative<R> && is_span<Input>) {
      if (at.is_active && context.prefetches) prefetch_rows(at);
    }
    states mine = columns.identity();
    if (at.is_active) absorb_share(mine, at, context.wait);
    context.wait();

    const meeting<states> job(context.scratch, at.blocks,
                              {at.tile, at.tile * at.blocks.size * map.across});
    if (!grid_merge_columns(columns, mine, at.down, at.across, job, context.storage)) return;
    if (is_commutative<R> && map.run > 1) {
      put_runs(mine, at, context.storage);
    } else if (at.is_active && at.down.rank == 0) {
      const std::int64_t step = map.layout.kept.loop[0].step / Width;
      GPUPRIM_UNROLL
      for (int c = 0; c < Width; ++c) {
        out.put(at.column.position + c * step, reducer.finish(mine[c]));
      }
    }
  }

  GPUPRIM_DEVICE void absorb_share(states& mine, const position& at,
                                   previous_kernel_wait wait) const {
    const dimension& rows = map.layout.reduced.loop[0];
    const std::int64_t index = Width == 1 ? at.across.rank % map.run * map.run_step : 0;

    const auto absorb_run = [&](place run, std::int64_t from, std::int64_t to) {
      const std::int64_t first = from + at.turn;
      if (first >= to) return;
      const std::int64_t row = at.column.offset + run.offset + first * rows.stride;
      const std::int64_t row_index = index + run.position + first * rows.step;
      wait();
      absorb_columns<at_once>(in, reducer, mine, row, map.turn_stride,
                              {to - first, map.turns, row_index, map.turns * rows.step});
    };
    map.layout.reduced.for_each_run(at.first_row, min_of(at.first_row + map.share, map.rows),
                                    absorb_run);
  }

  // The block's first row has the states of a tile, in which each run of columns makes one result.
  GPUPRIM_DEVICE void put_runs(const states& mine, const position& at, storage& of_tile) const {
    const team block = linear_block();
    if (at.down.rank == 0) of_tile[at.across.rank] = mine;
    sync_block();

    const int to_a_tile = map.across * Width / map.run;
    const std::int64_t first = std::int64_t{at.tile} * to_a_tile;
    const auto runs = static_cast<int>(min_of(out.size - first, to_a_tile));
    const team lanes{block.rank & (map.run_lanes - 1), map.run_lanes};
    const int shift = log2_of(lanes.size);
    GPUPRIM_NO_UNROLL
    for (int done = 0; done < runs; done += block.size >> shift) {
      const int run = done + (block.rank >> shift);
      identity_t<R> state = merge_share<2>(reducer, run < runs ? map.run : 0, lanes, [&](int k) {
        const auto column = static_cast<unsigned>(run * map.run + k);
        return of_tile[static_cast<int>(column / Width)][static_cast<int>(column % Width)];
      });
      state = merge_teams(reducer, state, lanes);
      if (run < runs && lanes.rank == 0) out.put(first + run, reducer.finish(state));
    }
  }
};

template <class T, class R>
inline constexpr int column_pack = columns_at_once(size_of<T>, size_of<identity_t<R>>);

template <class R, class Input>
int column_width(const Input& in, const axes_layout& layout) {
  constexpr int width = column_pack<typename Input::value_type, R>;
  const bool is_aligned = all_memory(in, [](const auto* first, span<const dimension> loops) {
    const bool has_whole_packs = loops.size() == 1 || loops[0].extent % width == 0;
    return has_whole_packs &&
           reinterpret_cast<std::uintptr_t>(first) % (width * sizeof(*first)) == 0;
  });
  return is_aligned && has_column_packs(layout, width) ? width : 1;
}

template <class Input, class R, class Output>
void reduce_columns(const runtime::call& call, const Input& in, const R& reducer, const Output& out,
                    axes_layout layout) {
  dimension run_of_columns{1, 1, 0};
  if (has_runs(layout)) {
    run_of_columns = layout.reduced.loop[0];
    layout = runs_as_columns(layout);
  }
  const auto run_with = [&](auto width) {
    using task = columns_task<decltype(width)::value, Input, R, Output>;
    work_traits work = traits_of<Input, R>();
    work.batch = task::at_once;
    device_facts device = device_for<task>(call);
    device.largest_block = min_of(device.largest_block, task::most_states);
    const columns_plan plan =
        plan_columns(layout, run_of_columns, width, work, device, call.tuning().columns);
    run(call, task{{}, in, reducer, out, plan.map}, plan.launch);
  };
  // A pack's columns must share their rows' indices.
  if (run_of_columns.step == 0 && column_width<R>(in, layout) > 1) {
    run_with(std::integral_constant<int, column_pack<typename Input::value_type, R>>{});
  } else {
    run_with(std::integral_constant<int, 1>{});
  }
}

GPUPRIM_END_PER_BUILD
