// Maps a reduction over axes onto threads when its elements lie in contiguous runs. Pure host code.
#pragma once

#include <gpuprim/engine/axes_layout.cuh>
#include <gpuprim/engine/limits.cuh>
#include <gpuprim/engine/range.cuh>

namespace gpuprim::detail {

// How many blocks share each of `jobs` jobs, when a job is worth at most `useful` of them.
inline std::int64_t blocks_per_job(std::int64_t jobs, std::int64_t useful, std::int64_t most_blocks,
                                   device_shape device) {
  const std::int64_t resident = device.resident_blocks();
  // Many short waves even out the multiprocessors' speeds, but each block must earn its start,
  // and one full wave beats a few.
  const std::int64_t one_wave = min_of(resident / jobs, useful);
  const std::int64_t many_waves = min_of(divide_up(8 * resident, jobs), useful / 4);
  const bool fills = 4 * jobs * one_wave >= 3 * resident;
  const std::int64_t parts =
      fills && jobs * many_waves < 4 * resident ? one_wave : max_of(one_wave, many_waves);
  return max_of(min_of(parts, most_blocks / jobs), 1);
}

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

// A warp takes a whole job that could use up to so many threads: the more, the better the jobs'
// warps fill the GPU. A lane waits for each of several runs in turn, so those need more threads.
inline int most_for_a_warp(std::int64_t jobs, std::int64_t half_waves, bool has_several_runs,
                           device_shape device) {
  if (half_waves >= 1) return half_waves >= 4 ? 512 : 256;
  if (!has_several_runs) return 128;
  if (jobs > 8 * device.multiprocessors) return 256;
  return jobs > 2 * device.multiprocessors ? 64 : 32;
}

inline rows_plan plan_rows(const axes_layout& layout, work_traits work, device_shape device) {
  rows_plan plan{};
  plan.layout = layout;
  plan.jobs = layout.kept.volume();
  const std::int64_t length = plan.length = layout.reduced.volume();
  const std::int64_t run = layout.reduced.loop[0].extent;
  const auto lanes_for = [](std::int64_t batches) {
    return power_of_two_above(static_cast<int>(min_of(batches, warp_size)));
  };
  // About a batch for each lane; somewhat more is cheaper than twice the lanes, partly idle. The
  // loads of one or two lanes scatter, so those take less.
  int bits = 0;
  while (bits < 8 && 7 * work.batch << bits < 4 * run) ++bits;
  const std::int64_t half_waves = 2 * plan.jobs / (block_warps * device.resident_blocks());
  plan.run_lanes = 1 << team_bits_for_state(bits, half_waves >= 4 ? work.state_bytes : 0);
  if (2 * run > (2 * plan.run_lanes + 1) * work.batch && bits <= 1) plan.run_lanes *= 2;
  const std::int64_t useful_threads =
      run == length ? divide_up(run, work.batch)
                    : length / run * max_of(run / work.batch, plan.run_lanes);

  if (useful_threads <= most_for_a_warp(plan.jobs, half_waves, run < length, device)) {
    // A team reads its runs one after another. They spread over more teams only if the jobs would
    // not half fill the GPU, or there are many to a job.
    const std::int64_t wanted = max_of(device.resident_blocks() * block_threads / 2 / plan.jobs,
                                        length / max_of(run, 1) * plan.run_lanes / 16);
    plan.job_threads = run == length
                           ? plan.run_lanes
                           : max_of(plan.run_lanes, lanes_for(min_of(wanted, useful_threads)));
    plan.job_blocks = 1;
  } else {
    plan.job_threads = block_threads;
    plan.job_blocks = static_cast<int>(max_of(
        blocks_per_job(plan.jobs, divide_up(useful_threads, block_threads), work.most_partials(),
                       device),
        run > longest_range ? divide_up(length, std::int64_t{block_warps} * longest_range) : 1));
  }

  const std::int64_t teams = std::int64_t{plan.job_blocks} * plan.job_threads / plan.run_lanes;
  plan.piece = divide_up(length, teams);
  if (run == length) plan.piece = round_up(plan.piece, plan.run_lanes * work.batch);
  // A part of a short run takes as long as all of it.
  if (run < length && 2 * plan.piece > run && run <= 2 * plan.run_lanes * work.batch) {
    plan.piece = round_up(plan.piece, run);
  }

  // Short rows leave too few loads in flight, so a warp takes 2 to 4 KiB of them and prefetches
  // it. With much more, L2 would drop the data before its use.
  plan.rounds = 1;
  if (plan.job_threads <= warp_size) {
    const int jobs_per_round = warp_size / plan.job_threads;
    const std::int64_t round_bytes = max_of(jobs_per_round * length * work.element_bytes, 256);
    const std::int64_t waves =
        plan.jobs / (jobs_per_round * block_warps * device.resident_blocks());
    plan.rounds = static_cast<int>(max_of(min_of(3840 / round_bytes, waves / 4), 1));
    plan.prefetch =
        round_bytes <= 5120 && is_matrix(layout) && layout.kept.loop[0].stride <= run + run / 4;
  }
  if (plan.job_threads > warp_size) plan.prefetch = true;
  plan.blocks =
      divide_up(plan.jobs, block_threads / plan.job_threads * plan.rounds) * plan.job_blocks;
  if (plan.job_blocks > 1) plan.scratch_bytes = work.scratch_bytes(plan.jobs, plan.blocks);
  return plan;
}

}  // namespace gpuprim::detail
