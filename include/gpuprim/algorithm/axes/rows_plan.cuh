// Maps a reduction over axes onto threads when each job's elements lie in contiguous runs.
#pragma once

#include <gpuprim/algorithm/axes/layout.cuh>
#include <gpuprim/tuning/plan.cuh>

namespace gpuprim::detail {

struct rows_mapping {
  std::int64_t jobs;
  std::int64_t length;  // elements to a job
  int run_lanes;        // lanes that read one run together
  int job_threads;      // threads of a block on one job: up to a warp, or all of them
  int job_blocks;       // blocks on one job
  std::int64_t piece;   // elements of a job for each team of run_lanes
  axes_layout layout;
};
using rows_plan = mapped_plan<rows_mapping>;

// How many blocks share each of `jobs` jobs, when a job is worth at most `useful` of them.
inline std::int64_t blocks_per_job(std::int64_t jobs, std::int64_t useful, std::int64_t resident,
                                   const tuning::for_rows& tune) {
  // Many short waves even out the multiprocessors' speeds, but each block must earn its start,
  // and one full wave beats a few.
  const std::int64_t one_wave = min_of(resident / jobs, useful);
  const std::int64_t many_waves =
      min_of(divide_up(tune.most_waves * resident, jobs), useful / tune.wave_batches);
  return one_wave > 0 && jobs * many_waves < tune.least_waves * resident ? one_wave : many_waves;
}

// A warp takes a whole job that could use up to so many threads: the more, the better the jobs'
// warps fill the GPU. A lane waits for each of several runs in turn, so those need more threads.
inline int most_for_a_warp(std::int64_t jobs, std::int64_t runs, device_facts device,
                           const tuning::for_rows& tune) {
  if (2 * jobs >= block_warps * device.resident_blocks()) return tune.busy_warp_batches;
  if (runs == 1) return tune.warp_batches;
  const auto jobs_each = static_cast<int>(jobs / device.multiprocessors);
  return clamped(jobs_each * tune.batches_per_job, warp_size, tune.busy_warp_batches);
}

// About a batch for each lane; somewhat more is cheaper than twice the lanes, partly idle.
inline int lanes_for_run(std::int64_t run, int state_bytes, int batch,
                         const tuning::for_rows& tune) {
  int bits = 0;
  while (1 << bits < block_threads && (tune.lane_percent * batch << bits) / 100 < run) ++bits;
  const int lanes = 1 << team_bits_for_state(bits, state_bytes);
  // The loads of one or two lanes scatter, so those take only half a batch too much.
  return bits <= 1 && run > lanes * batch + batch / 2 ? 2 * lanes : lanes;
}

inline rows_plan plan_rows(const axes_layout& layout, work_traits work, device_facts device,
                           const tuning::for_rows& tune) {
  const std::int64_t jobs = layout.kept.volume();
  const std::int64_t length = layout.reduced.volume();
  const std::int64_t run = layout.reduced.loop[0].extent;
  const std::int64_t runs = run == length ? 1 : length / run;
  const std::int64_t resident = device.resident_blocks();

  // Until the GPU is full, more lanes cost nothing, however large their states.
  const bool is_full = jobs >= tune.full_waves * block_warps * resident;
  const int lanes = lanes_for_run(run, is_full ? work.state_bytes : 0, work.batch, tune);
  const std::int64_t useful_threads =
      runs == 1 ? divide_up(run, work.batch) : runs * max_of(run / work.batch, lanes);

  rows_mapping map{jobs, length, lanes, lanes, 1, 0, layout};
  if (useful_threads > most_for_a_warp(jobs, runs, device, tune)) {
    const std::int64_t wanted =
        blocks_per_job(jobs, divide_up(useful_threads, block_threads), resident, tune);
    const std::int64_t least =
        run > longest_range ? divide_up(length, std::int64_t{block_warps} * longest_range) : 1;
    map.job_threads = block_threads;
    map.job_blocks = static_cast<int>(max_of(min_of(wanted, work.most_partials() / jobs), least));
  } else if (runs > 1) {
    // A team reads its runs in turn. They spread over more teams until the jobs half fill the GPU.
    const std::int64_t wanted = min_of(resident * block_threads / 2 / jobs, useful_threads);
    map.job_threads = power_of_two_above(static_cast<int>(clamped(wanted, lanes, warp_size)));
  }

  map.piece = divide_up(length, std::int64_t{map.job_blocks} * map.job_threads / lanes);
  if (runs == 1) map.piece = round_up(map.piece, lanes * work.batch);
  // A part of a short run takes as long as all of it.
  const bool is_short = runs > 1 && run <= 2 * lanes * work.batch;
  if (is_short && 2 * map.piece > run) map.piece = round_up(map.piece, run);

  launch_plan launch{divide_up(jobs, block_threads / map.job_threads) * map.job_blocks};
  launch.starts_next_early = false;
  if (map.job_threads == block_threads) {
    launch.prefetching_blocks = lanes == warp_size ? launch.blocks : 0;
    launch.scratch = work.scratch_for(jobs, launch.blocks);
  } else if (is_matrix(layout) && layout.kept.loop[0].stride <= run + run / 4) {  // little padding
    const std::int64_t warp_bytes = warp_size / lanes * length * work.element_bytes;
    launch.prefetching_blocks = warp_bytes <= tune.prefetch_bytes ? launch.blocks : 0;
  }
  return {map, launch};
}

}  // namespace gpuprim::detail
