// Scans along one axis of any strided array, in one launch. Elements pass through shared memory, so
// threads move them in the order of the input's or output's memory, and scan them in their own.
#pragma once

#include <gpuprim/algorithm/scan/columns_plan.cuh>
#include <gpuprim/algorithm/scan/flat.cuh>
#include <gpuprim/algorithm/scan/thin.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

template <scan_kind Kind, class Input, class R, class Output>
struct scan_columns_task : task_base {
  using T = typename Input::value_type;
  using state_type = identity_t<R>;
  using stored = stored_t<Output, finish_t<R>>;
  static constexpr int step = run_step(size_of<T>, size_of<stored>, size_of<state_type>);
  using chain_type = tile_chain<strands::many>;
  using runs_type = held_runs<T, stored, step>;

  static constexpr launch_bounds bounds = scan_bounds<identity_t<R>>;
  static constexpr scan_traits traits{
      step, longest_held_run, size_of<state_type>, bounds.blocks, {size_of<T>, size_of<stored>}};
  static constexpr bool extends_storage = true;
  struct alignas(16) storage {
    std::uint32_t ticket;
  };

  Input in;
  Output out;
  scan_columns_mapping map;
  R reducer;
  scan_layout layout;

  struct tile_place {
    std::int64_t first_column;
    std::int64_t first_row;
    int rows;
  };

  // One of a column's threads.
  struct column_share {
    int column;  // in the tile
    team lanes;
    int rows;  // none beyond the last column
  };

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    for (chain_type chain(context.scratch, map.chain, map.tiles, context.storage.ticket);
         chain.has_tile(); chain.advance()) {
      const tile_place tile = place_of(chain);
      load(tile, share_of(tile, map.reads_down), context.storage);
      chain.make_room();
      finish_copies_to_shared();
      sync_block();
      // A band's last era and strips may reach beyond the array.
      if (tile.rows > 0) scan(chain, tile, share_of(tile, true), context.storage);
      chain.release_previous();
      sync_block();
      store(tile, share_of(tile, map.writes_down), context.storage);
    }
  }

  // The eras go down a band of strips, and then down the next.
  GPUPRIM_DEVICE tile_place place_of(const chain_type& chain) const {
    const std::uint32_t band = chain.era() / map.eras;
    const std::int64_t strip = std::int64_t{band} * map.chain.strips + chain.strip();
    const std::int64_t depth =
        (std::int64_t{chain.era() - band * map.eras} << map.chain.depth_bits()) + chain.depth();
    const int height = map.runs.length.length << map.lane_bits;
    const auto rows = static_cast<int>(clamped(layout.along.extent - depth * height, 0, height));
    const std::int64_t column = strip * map.columns.length;
    return {column, depth * height, column < map.all_columns ? rows : 0};
  }

  GPUPRIM_DEVICE column_share share_of(tile_place tile, bool goes_down) const {
    const int thread = linear_block().rank;
    const int lanes = 1 << map.lane_bits;
    const int rank = goes_down ? thread & (lanes - 1) : map.columns.rounds_in(thread);
    const int column = goes_down ? thread >> map.lane_bits : thread - rank * map.columns.length;
    return {column, {rank, lanes}, tile.first_column + column < map.all_columns ? tile.rows : 0};
  }

  GPUPRIM_DEVICE runs_type runs_of(column_share mine, storage& shared) const {
    return {reinterpret_cast<unsigned char*>(&shared + 1) + mine.column * map.column_pitch,
            map.runs};
  }

  GPUPRIM_DEVICE void load(tile_place tile, column_share mine, storage& shared) const {
    if (mine.rows == 0) return;
    const runs_type runs = runs_of(mine, shared);
    const std::int64_t stride = layout.along.stride * mine.lanes.size;
    std::int64_t offset = layout.across.locate(tile.first_column + mine.column).offset +
                          (tile.first_row + mine.lanes.rank) * layout.along.stride;
    if constexpr (is_span<Input> && sizeof(T) >= 4 && sizeof(T) <= 16 &&
                  sizeof(T) == std::alignment_of_v<T>) {
      for (int row = mine.lanes.rank; row < mine.rows; row += mine.lanes.size, offset += stride) {
        start_copy_to_shared<size_of<T>>(runs.element_byte(row * size_of<T>), in.data + offset);
      }
    } else {
      load_by_steps(runs, mine, offset, stride);
    }
  }

  // The runs have room for whole steps.
  GPUPRIM_DEVICE void load_by_steps(const runs_type& runs, column_share mine, std::int64_t offset,
                                    std::int64_t stride) const {
    GPUPRIM_NO_UNROLL
    for (int row = mine.lanes.rank; row < mine.rows; row += step * mine.lanes.size) {
      batch<batch<T, 1>, step> xs;
      GPUPRIM_UNROLL
      for (int k = 0; k < step; ++k, offset += stride) {
        if (row + k * mine.lanes.size < mine.rows) xs[k][0] = in.at(offset);
      }
      GPUPRIM_UNROLL
      for (int k = 0; k < step; ++k) runs.hold(row + k * mine.lanes.size, xs[k]);
    }
  }

  GPUPRIM_DEVICE void scan(const chain_type& chain, tile_place tile, column_share mine,
                           storage& shared) const {
    const int length = map.runs.length.length;
    const int lane = lane_of(linear_block().rank);
    const auto run = runs_of(mine, shared).run(mine.lanes.rank);
    const piece part{tile.first_row + mine.lanes.rank * length, 0,
                     clamped(mine.rows - mine.lanes.rank * length, 0, length)};
    const run_heads heads{0, part.first};

    const auto in_tile = scan_team(reducer, absorb_run(reducer, run, part, heads), mine.lanes,
                                   lane | (mine.lanes.size - 1));
    const state_type before =
        chain.prefix(reducer, in_tile.total, {mine.lanes, mine.column}, chain.era() % map.eras > 0);
    state_type state =
        reducer.merge(shuffle(all_lanes, before, lane - mine.lanes.rank), in_tile.exclusive);
    scan_run<Kind, Output>(reducer, state, run, part, heads);
  }

  GPUPRIM_DEVICE void store(tile_place tile, column_share mine, storage& shared) const {
    if (mine.rows == 0) return;
    constexpr int at_once = min_of(step, 4);
    const runs_type runs = runs_of(mine, shared);
    const std::int64_t stride = layout.along.step * mine.lanes.size;
    std::int64_t position = layout.across.locate(tile.first_column + mine.column).position +
                            (tile.first_row + mine.lanes.rank) * layout.along.step;
    GPUPRIM_NO_UNROLL
    for (int row = mine.lanes.rank; row < mine.rows; row += at_once * mine.lanes.size) {
      const auto results =
          batch_of<stored, at_once>([&](int k) { return runs.result(row + k * mine.lanes.size); });
      GPUPRIM_UNROLL
      for (int k = 0; k < at_once; ++k, position += stride) {
        if (row + k * mine.lanes.size < mine.rows) out.put(position, results[k]);
      }
    }
  }
};

// The array is not empty.
template <scan_kind Kind, class Input, class R, class Output>
void scan_axis(const runtime::call& call, const Input& in, const scan_layout& layout,
               const R& reducer, const Output& out) {
  if constexpr (fit_in_runs<typename Input::value_type, identity_t<R>, finish_t<R>>()) {
    if (layout.is_flat()) {
      return scan_flat<Kind>(call, in, even_segments(layout.along.extent), reducer, out);
    }
    if (layout.is_thin(call.tuning().scan)) return scan_thin<Kind>(call, in, layout, reducer, out);
    using task = scan_columns_task<Kind, Input, R, Output>;
    run_planned(
        call, task{{}, in, out, {}, reducer, layout},
        plan_scan_columns(layout, task::traits, device_for<task>(call), call.tuning().scan));
  }
}

GPUPRIM_END_PER_BUILD
