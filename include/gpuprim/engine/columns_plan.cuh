// Maps a reduction over axes onto threads when neighbouring threads keep neighbouring results, and
// walk down the reduced rows. Pure host code.
#pragma once

#include <gpuprim/engine/axes_layout.cuh>
#include <gpuprim/engine/limits.cuh>

namespace gpuprim::detail {

struct columns_plan {
  axes_layout layout;  // its innermost kept loop counts packs
  std::int64_t packs;  // of columns; a thread reduces one
  std::int64_t rows;
  int run;                // columns to a result
  std::int64_t run_step;  // between their indices
  int run_lanes;          // that merge them
  int across;             // threads of a block side by side; they make a tile
  int down;               // threads of a block on one pack
  int piece;              // if not 0, neighbouring threads read so many packs, then the next row
  int threads;
  std::int64_t tiles;
  int tile_blocks;     // blocks that share the rows of one tile
  std::int64_t share;  // rows to a block, or to a thread if their order matters
  std::int64_t blocks;
  int prefetching_blocks;
  bool starts_next_early;
  std::size_t scratch_bytes;
};

// Whether every row can be read in aligned packs of `width` columns, given that the first can.
inline bool columns_pack(const axes_layout& layout, int width) {
  const auto aligned = [width](const loop_nest& nest, int first) {
    for (int d = first; d < nest.count; ++d) {
      if (nest.loop[d].stride % width != 0) return false;
    }
    return true;
  };
  const dimension& columns = layout.kept.loop[0];
  return columns.stride == 1 && columns.extent % width == 0 && aligned(layout.kept, 1) &&
         aligned(layout.reduced, 0);
}

// At most so many threads to a block and blocks to a tile.
struct tile_shape {
  std::int64_t across;
  int threads;
  std::int64_t blocks;
};

// Needs the plan's layout, packs and rows.
inline tile_shape choose_tile(const columns_plan& plan, int pack_bytes, int grain,
                              int largest_block, work_traits work, device_shape device) {
  const auto packs_in = [&](int bytes) { return divide_up(bytes, pack_bytes); };
  const dimension& rows = plan.layout.reduced.loop[0];
  const std::int64_t row_batches = divide_up(plan.rows, work.batch);
  const std::int64_t batches = plan.packs * row_batches;
  const int resident = device.resident_blocks(largest_block);
  const std::int64_t rounds = batches / (resident * largest_block);
  const int usual_block = min_of(block_threads, largest_block);
  if (rows.stride < plan.layout.kept.loop[0].stride) {  // rows lie closer together than columns
    return {1, usual_block, device.resident_blocks(usual_block)};
  }

  // If each row is only a short piece of memory, neighbouring threads must take neighbouring rows.
  const dimension& inner = plan.layout.kept.loop[0];
  if (plan.layout.kept.count > 1 && inner.extent < min_of(packs_in(128), usual_block / 2)) {
    const std::int64_t down =
        max_of(divide_up(rows.extent, clamped(rounds / 2, 1, 4) * work.batch), 1);
    return {inner.extent * max_of(usual_block / (inner.extent * down), 1), usual_block,
            device.resident_blocks(usual_block)};
  }

  // Small blocks until every multiprocessor has one. Few large ones leave less to merge than many.
  int threads = largest_block;
  while (threads > usual_block && batches <= threads / 2 * device.multiprocessors) threads /= 2;

  // Narrow tiles leave their last block less to merge. Wide ones are kinder to the memory, all the
  // more if they do not start at cache lines.
  const bool starts_at_lines = rows.stride * work.element_bytes % 128 == 0;
  const int tile_bytes = (rounds > 8 ? 256 : 128) * (starts_at_lines || rounds < 1 ? 1 : 4);
  std::int64_t tiles = divide_up(plan.packs, min_of(packs_in(tile_bytes), threads));

  // A whole number of blocks to a tile must about fill the GPU.
  std::int64_t blocks = resident / tiles;
  if (10 * blocks * tiles < 9 * resident) tiles = max_of(resident / ++blocks, 1);
  const std::int64_t across = round_up(divide_up(plan.packs, tiles),
                                       grain > 1 ? grain : packs_in(starts_at_lines ? 128 : 64));

  // A block that can load all the rows of a narrower tile at once has no one to meet.
  const std::int64_t narrow =
      round_up(round_up(divide_up(plan.packs, resident), packs_in(32)), grain);
  if (narrow < across && narrow * row_batches <= largest_block) return {narrow, largest_block, 1};
  if (min_of(across, plan.packs) <= threads) return {across, threads, blocks};

  // Too wide for one wave. If the last would be nearly empty, its blocks had better be short.
  const bool fills_waves = 5 * round_up(plan.packs, resident * largest_block) <= 6 * plan.packs;
  return {fills_waves || row_batches < 16 ? usual_block : divide_up(usual_block, 4), usual_block,
          resident};
}

// If a tile's rows are in tiny pieces that lie apart, a warp had better read down one piece than
// touch a cache line for each. Handing the states back costs more than that saves in a small input.
inline int piece_for(const columns_plan& plan, int pack_bytes, device_shape device) {
  const std::int64_t piece = plan.layout.kept.loop[0].extent;
  const bool has_pieces = plan.across > piece && plan.across % piece == 0 && plan.down > 1;
  const bool is_large = plan.packs * plan.down >= 2 * device.multiprocessors * most_threads;
  return has_pieces && is_large && piece * pack_bytes <= 16 ? static_cast<int>(piece) : 0;
}

// A thread reads `width` columns at once, and work.batch rows of them. Each `run` of columns makes
// one result.
inline columns_plan plan_columns(const axes_layout& layout, const dimension& run, int width,
                                 int largest_block, work_traits work, device_shape device) {
  columns_plan plan{};
  plan.layout = layout;
  dimension& inner = plan.layout.kept.loop[0];
  inner = {inner.extent / width, inner.stride * width, inner.step * width};
  if (layout.kept.count > 1) inner.set_reciprocal();
  plan.packs = plan.layout.kept.volume();
  plan.rows = layout.reduced.volume();
  const int pack_bytes = width * work.element_bytes;
  plan.run = static_cast<int>(run.extent);
  plan.run_step = run.step;
  const int grain = plan.run / min_of(lowest_bit(plan.run), width);  // packs that hold whole runs
  const auto whole_runs = [&](std::int64_t packs) {
    return static_cast<int>(max_of(min_of(packs, plan.packs) / grain, 1)) * grain;
  };
  const tile_shape tile = choose_tile(plan, pack_bytes, grain, largest_block, work, device);

  const dimension& rows = layout.reduced.loop[0];
  plan.across = whole_runs(tile.across);
  plan.down = static_cast<int>(
      min_of(max_of(divide_up(rows.extent, work.batch), 1), tile.threads / plan.across));
  if (plan.across == plan.packs) {
    // Whole rows, and so many that each round of them starts at a cache line.
    const int rows_to_line = 128 / min_of(lowest_bit(plan.across * pack_bytes), 128);
    if (plan.down >= 4 * rows_to_line) plan.down -= plan.down % rows_to_line;
  } else if (plan.across * plan.down < block_threads / 2) {  // too few rows to go round
    plan.across = whole_runs(min_of(tile.threads, block_threads) / plan.down);
  }
  plan.piece = piece_for(plan, pack_bytes, device);
  plan.threads = round_up(plan.across * plan.down, warp_size);

  plan.run_lanes = power_of_two_below(
      min_of(min_of(plan.threads * plan.run / (plan.across * width), plan.run / 4), warp_size));

  plan.tiles = divide_up(plan.packs, plan.across);
  const std::int64_t states = std::int64_t{plan.across} * width;
  // One wave, since every further block would leave a whole tile of states to merge.
  const std::int64_t most_blocks =
      min_of(work.most_partials() / states, device.resident_blocks(tile.threads));
  const std::int64_t useful = divide_up(plan.rows, plan.down * work.batch);
  plan.tile_blocks =
      static_cast<int>(max_of(min_of(min_of(most_blocks / plan.tiles, tile.blocks), useful), 1));
  plan.share = round_up(divide_up(plan.rows, plan.tile_blocks * plan.down), work.batch);
  // In a single run of rows, the blocks take turns as their threads do.
  if (work.commutative) plan.share = layout.reduced.count == 1 ? plan.rows : plan.share * plan.down;
  plan.blocks = plan.tiles * plan.tile_blocks;
  if (plan.tile_blocks > 1) {
    plan.scratch_bytes = work.scratch_bytes(plan.tiles, plan.blocks * states);
  }

  // Beside a grid that nearly fills the GPU, the next would crowd onto a few multiprocessors.
  const int room = plan.prefetching_blocks = device.resident_blocks(plan.threads);
  plan.starts_next_early =
      room == device.multiprocessors || 2 * plan.blocks <= room || plan.blocks > 2 * room;
  return plan;
}

}  // namespace gpuprim::detail
