// Maps a reduction over axes onto threads. Pure host code.
#pragma once

#include <gpuprim/engine/axes_layout.cuh>
#include <gpuprim/engine/limits.cuh>

namespace gpu::detail {

// How many blocks share each of `jobs` jobs, when a job is worth at most `useful` of them.
inline std::int64_t blocks_per_job(std::int64_t jobs, std::int64_t useful, std::int64_t most_blocks,
                                   device_shape device) {
  const std::int64_t resident = device.resident_blocks();
  // Many short waves even out the multiprocessors' speeds, but each block must earn its start,
  // and one full wave beats a few.
  const std::int64_t one_wave = lesser(resident / jobs, useful);
  const std::int64_t many_waves = lesser(divide_up(8 * resident, jobs), useful / 4);
  const bool fills = 4 * jobs * one_wave >= 3 * resident;
  const std::int64_t parts =
      fills && jobs * many_waves < 4 * resident ? one_wave : greater(one_wave, many_waves);
  return greater(lesser(parts, most_blocks / jobs), 1);
}

inline bool is_matrix(const axes_layout& layout) {
  return layout.kept.count == 1 && layout.reduced.count == 1;
}

// Jobs so short that a thread needs several, and enough of them to go round.
inline bool is_thin(const axes_layout& layout) {
  const dimension& reduced = layout.reduced.loop[0];
  const dimension& kept = layout.kept.loop[0];
  return is_matrix(layout) && reduced.extent <= (kept.stride == 1 ? 256 : 11) &&
         kept.extent >= 2560 * (reduced.extent - 4);
}

// ---- Rows: the reduced elements lie in contiguous runs

struct rows_plan {
  axes_layout layout;
  std::int64_t jobs;
  std::int64_t length;  // elements to a job
  int run_lanes;        // lanes that read one run together
  int job_threads;      // threads of a block on one job: up to a warp, or all of them
  int job_blocks;       // blocks on one job
  std::int64_t piece;   // elements of a job for each team of run_lanes
  int rounds;           // groups of jobs that a warp takes one after another
  bool prefetch;
  std::int64_t blocks;
  std::size_t scratch_bytes;
};

inline bool suits_rows(const axes_layout& layout) { return layout.reduced.loop[0].stride == 1; }

inline rows_plan plan_rows(const axes_layout& layout, work_traits work, device_shape device) {
  rows_plan plan{};
  plan.layout = layout;
  plan.jobs = layout.kept.volume();
  const std::int64_t length = plan.length = layout.reduced.volume();
  const std::int64_t run = layout.reduced.loop[0].extent;
  const auto lanes_for = [](std::int64_t batches) {
    return power_of_two_above(static_cast<int>(lesser(batches, warp_size)));
  };
  // About a batch for each lane; somewhat more is cheaper than twice the lanes, partly idle. The
  // loads of one or two lanes scatter, so those take less.
  plan.run_lanes = lanes_for(divide_up(4 * run, 7 * work.batch));
  if (2 * run > (2 * plan.run_lanes + 1) * work.batch && plan.run_lanes <= 2) plan.run_lanes *= 2;
  const std::int64_t useful_threads =
      run == length ? divide_up(run, work.batch)
                    : length / run * greater(run / work.batch, plan.run_lanes);

  // A warp takes a whole job if that is short, or if there are jobs enough to fill the GPU.
  const bool many_jobs = plan.jobs >= 2 * block_warps * device.resident_blocks();
  if (useful_threads <= (many_jobs ? 2 * block_threads : block_threads / 2)) {
    plan.job_threads = run == length
                           ? plan.run_lanes
                           : greater(plan.run_lanes, lanes_for(divide_up(length, work.batch)));
    plan.job_blocks = 1;
  } else {
    plan.job_threads = block_threads;
    plan.job_blocks = static_cast<int>(blocks_per_job(
        plan.jobs, divide_up(useful_threads, block_threads), work.most_partials(), device));
  }

  const std::int64_t teams = std::int64_t{plan.job_blocks} * plan.job_threads / plan.run_lanes;
  plan.piece = divide_up(length, teams);
  if (run == length) plan.piece = round_up(plan.piece, plan.run_lanes * work.batch);

  // Short rows leave too few loads in flight, so a warp takes 2 to 4 KiB of them and prefetches
  // it. With much more, L2 would drop the data before its use.
  plan.rounds = 1;
  if (plan.job_threads <= warp_size) {
    const int jobs_per_round = warp_size / plan.job_threads;
    const std::int64_t round_bytes = greater(jobs_per_round * length * work.element_bytes, 256);
    const std::int64_t waves =
        plan.jobs / (jobs_per_round * block_warps * device.resident_blocks());
    plan.rounds = static_cast<int>(greater(lesser(3840 / round_bytes, waves / 4), 1));
    plan.prefetch =
        round_bytes <= 5120 && is_matrix(layout) && layout.kept.loop[0].stride <= run + run / 4;
  }
  if (plan.job_threads > warp_size) plan.prefetch = true;
  plan.blocks =
      divide_up(plan.jobs, block_threads / plan.job_threads * plan.rounds) * plan.job_blocks;
  if (plan.job_blocks > 1) plan.scratch_bytes = work.scratch_bytes(plan.jobs, plan.blocks);
  return plan;
}

// ---- Columns: neighbouring threads keep neighbouring results, and walk down the reduced rows

struct columns_plan {
  axes_layout layout;  // its innermost kept loop counts packs
  std::int64_t packs;  // of columns; a thread reduces one
  std::int64_t rows;
  int across;  // threads of a block side by side; they make a tile
  int down;    // threads of a block on one pack
  std::int64_t tiles;
  int tile_blocks;     // blocks that share the rows of one tile
  std::int64_t share;  // rows to a block, or to a thread if their order matters
  std::int64_t blocks;
  bool leaves_room;  // for the next kernel's blocks to spread evenly beside these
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

// A thread reads `width` columns at once, and work.batch rows of them.
inline columns_plan plan_columns(const axes_layout& layout, int width, work_traits work,
                                 device_shape device) {
  columns_plan plan{};
  plan.layout = layout;
  dimension& inner = plan.layout.kept.loop[0];
  inner = {inner.extent / width, inner.stride * width, inner.step * width};
  plan.packs = plan.layout.kept.volume();
  plan.rows = layout.reduced.volume();

  // A tile spans at least 128 bytes of a row. Narrow tiles leave their last block less to merge;
  // wide ones are kinder to the memory, and are needed when there are too few rows to go round.
  const dimension& rows = layout.reduced.loop[0];
  const std::int64_t row_batches = greater(divide_up(rows.extent, work.batch), 1);
  const int line = lesser(divide_up(128, width * work.element_bytes), warp_size * 2);
  std::int64_t across = line;
  while (across < block_threads && across * across * width <= 8 * plan.packs) across *= 2;
  // With just over a wave of tiles, the few left over would run alone, so they had better be short.
  const std::int64_t wave = std::int64_t{device.resident_blocks()} * block_threads;
  if (plan.packs > wave && plan.packs < wave + wave / 7) across = block_threads / 2;
  if (inner.extent < lesser(2 * across, block_threads)) across = inner.extent;
  if (rows.stride < inner.stride) across = 1;  // the rows lie closer together than the columns
  const std::int64_t down = clamped(block_threads / greater(across, 1), 1, row_batches);
  if (down == row_batches) across = block_threads / down;
  plan.across = static_cast<int>(clamped(lesser(across, plan.packs), 1, block_threads));
  plan.down = static_cast<int>(down);

  plan.tiles = divide_up(plan.packs, plan.across);
  const std::int64_t states = std::int64_t{plan.across} * width;
  // One wave, since every further block would leave a whole tile of states to merge.
  const std::int64_t most_blocks = lesser(work.most_partials() / states, device.resident_blocks());
  plan.tile_blocks = static_cast<int>(
      greater(lesser(most_blocks / plan.tiles, divide_up(plan.rows, 2 * down * work.batch)), 1));
  plan.share = round_up(divide_up(plan.rows, plan.tile_blocks * down), work.batch) *
               (work.commutative ? down : 1);
  plan.blocks = plan.tiles * plan.tile_blocks;
  plan.leaves_room = 2 * plan.blocks <= device.resident_blocks();
  if (plan.tile_blocks > 1) {
    plan.scratch_bytes = work.scratch_bytes(plan.tiles, plan.blocks * states);
  }
  return plan;
}

}  // namespace gpu::detail
