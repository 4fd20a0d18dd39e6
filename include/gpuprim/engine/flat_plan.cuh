// Maps a reduction of one whole input onto blocks. Pure host code.
#pragma once

#include <gpuprim/collective/grid.cuh>
#include <gpuprim/engine/limits.cuh>

namespace gpuprim::detail {

inline launch_shape flat_shape(std::int64_t size, work_traits work, device_shape device) {
  // One block saves the meeting in scratch, so it takes all that it can load at once.
  const std::int64_t batches = divide_up(size, work.batch);
  if (batches <= most_threads) {
    const int wanted = max_of(static_cast<int>(batches), work.least_threads / 4);
    return {1, min_of(round_up(wanted, warp_size), device.largest_block)};
  }
  // Otherwise: small blocks until every multiprocessor has one, then larger ones that fill the GPU.
  const int least = max_of(work.least_threads, batches <= warp_size * 128 ? 128 : block_threads);
  const int threads = power_of_two_above(static_cast<int>(
      clamped(divide_up(batches, device.multiprocessors), least, device.largest_block)));
  std::int64_t most_blocks = min_of(work.most_partials(), device.resident_blocks(most_threads));
  if (device.resident_threads >= 2 * most_threads) {
    // Two blocks to a multiprocessor cover each other's ends. Several waves then cost little, and
    // even out the multiprocessors' speeds.
    const std::int64_t in_a_slot = work.most_partials(runtime::scratch_pool::smallest_slot);
    const std::int64_t waves =
        min_of(in_a_slot, min_of(batches / (2 * most_threads), 8 * most_blocks));
    if (waves >= 4 * most_blocks) most_blocks = waves;
  }
  // A few blocks too many would double up on some multiprocessors, where a second round is quicker.
  if (2 * batches <= 3 * most_threads * device.multiprocessors) {
    most_blocks = min_of(most_blocks, device.multiprocessors);
  }
  return {min_of(divide_up(batches, threads), most_blocks), threads};
}

// The first so many blocks take so many elements, and as many others, if any, the rest.
struct first_wave {
  int blocks;
  std::int64_t size;
};

struct flat_plan {
  launch_shape shape;
  first_wave first;
};

// Whether a kernel has the registers to spare for a second wave.
template <class Input, class R>
inline constexpr bool takes_second_wave = is_commutative<R> && !has_lean_kernel<Input, R>;

// Some multiprocessors read a tenth faster than others. Where many waves would cost too much, a
// short second one goes to those that end first.
inline flat_plan plan_flat(std::int64_t size, work_traits work, device_shape device,
                           bool may_add_wave) {
  const launch_shape shape = flat_shape(size, work, device);
  const std::int64_t round = shape.blocks * shape.threads * work.batch;
  if (!may_add_wave || work.state_bytes > 32 || shape.blocks != device.multiprocessors ||
      size / round < 28) {
    return {shape, {static_cast<int>(shape.blocks), size}};
  }
  const int blocks = 2 * device.multiprocessors;
  return {{2 * blocks, shape.threads / 2}, {blocks, (size - size / 16) / round * round}};
}

template <class R>
std::size_t flat_scratch_bytes(std::int64_t blocks, work_traits work) {
  return blocks == 1 ? 0
                     : work.scratch_bytes(counters_per_job<R>(), has_block_state<R> ? 0 : blocks);
}

}  // namespace gpuprim::detail
