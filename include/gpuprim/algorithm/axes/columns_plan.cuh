// Maps a reduction over axes onto threads when neighbouring threads keep neighbouring results, and
// walk down the reduced rows.
#pragma once

#include <gpuprim/algorithm/axes/layout.cuh>
#include <gpuprim/tuning/plan.cuh>

namespace gpuprim::detail {

struct columns_mapping {
  std::int64_t packs;  // of columns; a thread reduces one
  std::int64_t rows;
  int run;                // columns to a result
  std::int64_t run_step;  // between their indices
  int run_lanes;          // that merge them
  int across;             // threads of a block side by side; they make a tile
  int down;               // threads of a block on one pack
  std::int64_t tiles;
  int tile_blocks;     // blocks that share the rows of one tile
  std::int64_t share;  // rows to a block, or to a thread if their order matters
  int turns;           // threads that take the rows of a share in turn
  std::int64_t turn_stride;
  axes_layout layout;  // its innermost kept loop counts packs
};
using columns_plan = mapped_plan<columns_mapping>;

// At most so many packs across, threads to a block and blocks to a tile.
struct tile_shape {
  std::int64_t across;
  int threads;
  std::int64_t blocks;
};

// Needs the mapping's layout, packs and rows. A tile has a multiple of `grain` packs.
inline tile_shape choose_tile(const columns_mapping& map, int pack_bytes, int grain,
                              work_traits work, device_facts device,
                              const tuning::for_columns& tune) {
  const auto packs_in = [&](int bytes) { return divide_up(bytes, pack_bytes); };
  const dimension& rows = map.layout.reduced.loop[0];
  const int largest = device.largest_block;
  const int usual = min_of(block_threads, largest);
  const std::int64_t row_batches = divide_up(map.rows, work.batch);
  const std::int64_t batches = map.packs * row_batches;
  const int resident = device.resident_blocks(largest);
  const std::int64_t rounds = batches / (resident * largest);

  // Small blocks until every multiprocessor has one. Few large ones leave less to merge than many.
  int threads = largest;
  while (threads > usual && batches <= threads / 2 * device.multiprocessors) threads /= 2;

  // Narrow tiles leave their last block less to merge. Wide ones are kinder to the memory, all the
  // more if they do not start at cache lines.
  const bool starts_at_lines = rows.stride * work.element_bytes % line_bytes == 0;
  int tile_bytes = starts_at_lines || rounds == 0 ? tune.tile_bytes : tune.wide_tile_bytes;
  if (rounds > tune.long_rounds) tile_bytes *= 2;
  std::int64_t tiles = divide_up(map.packs, min_of(packs_in(tile_bytes), threads));

  // A whole number of blocks to a tile must about fill the GPU.
  std::int64_t blocks = resident / tiles;
  if (100 * blocks * tiles < tune.fills_percent * resident) {
    blocks += 1;
    tiles = max_of(resident / blocks, 1);
  }
  const int multiple = grain > 1 ? grain : packs_in(starts_at_lines ? line_bytes : line_bytes / 2);
  const std::int64_t across = round_up(divide_up(map.packs, tiles), multiple);
  if (grain > 1) blocks = max_of(blocks, resident / divide_up(map.packs, across));  // fewer tiles

  // A block that can load all the rows of a narrower tile at once has no one to meet.
  const std::int64_t narrow =
      round_up(round_up(divide_up(map.packs, resident), packs_in(tune.narrow_tile_bytes)), grain);
  if (narrow < across && narrow * row_batches <= largest) return {narrow, largest, 1};
  if (min_of(across, map.packs) <= threads) return {across, threads, blocks};
  return {usual, usual, resident};  // too wide for one wave
}

// A thread reads `width` columns at once, and work.batch rows of them. Each `run` of columns makes
// one result.
inline columns_plan plan_columns(const axes_layout& layout, const dimension& run, int width,
                                 work_traits work, device_facts device,
                                 const tuning::for_columns& tune) {
  columns_mapping map{};
  map.layout = layout;
  dimension& inner = map.layout.kept.loop[0];
  inner = {inner.extent / width, inner.stride * width, inner.step * width};
  if (layout.kept.count > 1) inner.set_reciprocal();
  map.packs = map.layout.kept.volume();
  map.rows = layout.reduced.volume();
  map.run = static_cast<int>(run.extent);
  map.run_step = run.step;

  const int pack_bytes = width * work.element_bytes;
  const int grain = map.run / min_of(lowest_bit(map.run), width);  // packs that hold whole runs
  const auto whole_runs = [&](std::int64_t packs) {
    return static_cast<int>(max_of(min_of(packs, map.packs) / grain, 1)) * grain;
  };
  const tile_shape tile = choose_tile(map, pack_bytes, grain, work, device, tune);
  const std::int64_t run_batches = divide_up(layout.reduced.loop[0].extent, work.batch);
  map.across = whole_runs(tile.across);
  map.down = static_cast<int>(clamped(run_batches, 1, tile.threads / map.across));
  if (map.across == map.packs) {
    // Whole rows, and so many that each round of them starts at a cache line.
    const int rows_to_line = line_bytes / min_of(lowest_bit(map.across * pack_bytes), line_bytes);
    if (map.down >= tune.line_rounds * rows_to_line) map.down -= map.down % rows_to_line;
  } else if (map.across * map.down < block_threads / 2) {  // too few rows
    map.across = whole_runs(min_of(tile.threads, block_threads) / map.down);
  }
  const int threads = round_up(map.across * map.down, warp_size);
  const int tile_columns = map.across * width;
  map.tiles = divide_up(map.packs, map.across);
  map.run_lanes =
      power_of_two_below(min_of(threads * map.run / tile_columns, map.run / 4, warp_size));

  // One wave, since every further block would leave a whole tile of states to merge.
  const std::int64_t most_blocks =
      min_of(work.most_partials() / tile_columns, device.resident_blocks(tile.threads));
  const std::int64_t useful = min_of(divide_up(map.rows, map.down * work.batch), tile.blocks);
  map.tile_blocks = static_cast<int>(max_of(min_of(most_blocks / map.tiles, useful), 1));
  map.share = round_up(divide_up(map.rows, map.tile_blocks * map.down), work.batch);
  // Taking turns keeps a narrow matrix's loads coalesced and the memory's pages open, but an order
  // that matters forbids it. In a single run of rows, the blocks take turns as their threads do.
  map.turns = 1;
  if (work.commutative) {
    map.turns = layout.reduced.count == 1 ? map.tile_blocks * map.down : map.down;
    map.share = layout.reduced.count == 1 ? map.rows : map.share * map.down;
  }
  map.turn_stride = map.turns * layout.reduced.loop[0].stride;

  const int room = device.resident_blocks(threads);
  const std::int64_t blocks = map.tiles * map.tile_blocks;
  // Beside a grid that nearly fills the GPU, the next would crowd onto a few multiprocessors.
  const bool crowds = room > device.multiprocessors && 2 * blocks > room && blocks <= 2 * room;
  return {map, {blocks, threads, room, !crowds, work.scratch_for(map.tiles, blocks, tile_columns)}};
}

}  // namespace gpuprim::detail
