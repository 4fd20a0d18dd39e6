// Maps the reduction of whole inputs onto blocks.
#pragma once

#include <gpuprim/tuning/plan.cuh>

namespace gpuprim::detail {

inline launch_plan plan_flat(std::int64_t size, work_traits work, device_facts device,
                             const tuning::for_flat& tune) {
  const std::int64_t batches = divide_up(size, work.batch);
  const int largest = device.largest_block;
  // Each block clears and sums its whole block state, so a large one is worth more threads.
  int least = batches <= tune.small_block_batches ? block_threads / 2 : block_threads;
  if (work.tally_size > warp_size) least = tune.large_tally_threads;
  launch_plan plan{1};
  plan.prefetching_blocks = work.commutative ? device.multiprocessors : 0;
  plan.scratch.meetings = 1;

  // One block has no one to meet, so it takes all that it can load at once.
  if (batches <= largest) {
    plan.threads = round_up(clamped(static_cast<int>(batches), least / 4, largest), warp_size);
    return plan;
  }

  // Small blocks until every multiprocessor has one, then larger ones that fill the GPU.
  const auto spread = clamped(divide_up(batches, device.multiprocessors), least, largest);
  plan.threads = min_of(power_of_two_above(static_cast<int>(spread)), largest);
  const std::int64_t resident = min_of(work.most_partials(), device.resident_blocks(largest));
  const std::int64_t in_waves =
      min_of(batches / (tune.wave_batches * largest), tune.most_waves * resident,
             work.most_partials(smallest_scratch_bytes));
  std::int64_t most_blocks = resident;
  if (resident > device.multiprocessors && in_waves >= tune.least_waves * resident) {
    // Blocks that share a multiprocessor cover each other's ends. Waves then cost little, and even
    // out the multiprocessors' speeds. Beside them, the next kernel's prefetches would compete.
    most_blocks = in_waves;
    plan.starts_next_early = false;
  } else if (100 * batches <= tune.one_block_each_percent * largest * device.multiprocessors) {
    most_blocks = min_of(resident, device.multiprocessors);
  }
  plan.blocks = min_of(divide_up(batches, plan.threads), most_blocks);
  plan.scratch = work.scratch_for(1, plan.blocks);
  return plan;
}

// Elements to a block, for so many arrays in one launch: several waves of blocks, but none so short
// that it does not earn its start.
inline std::int64_t plan_batch_share(std::int64_t elements, int arrays, work_traits work,
                                     device_facts device, const tuning::for_batch& tune) {
  const std::int64_t resident = device.resident_blocks();
  const std::int64_t blocks = clamped(work.most_partials() - arrays, 1, tune.most_waves * resident);
  const std::int64_t tile = block_threads * work.batch;
  const std::int64_t least = clamped(elements / resident, tile, tune.least_tiles * tile);
  return round_up(max_of(divide_up(elements, blocks), least), tile);
}

// At least what plan_flat asks for, whatever the size and the kernel's occupancy.
inline std::size_t most_flat_scratch_bytes(work_traits work, int multiprocessors) {
  const std::int64_t resident = device_facts{multiprocessors, 2 * most_threads}.resident_blocks();
  const std::int64_t in_waves = work.most_partials(smallest_scratch_bytes);
  return work.scratch_for(1, clamped(resident, in_waves, work.most_partials())).bytes;
}

}  // namespace gpuprim::detail
