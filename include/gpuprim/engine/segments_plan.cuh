// Maps a reduction over segments onto blocks, knowing only their average length. Pure host code.
#pragma once

#include <gpuprim/engine/limits.cuh>
#include <gpuprim/engine/segment_path.cuh>

namespace gpu::detail {

// These keep a launch's steps, and every stretch, within an int, and its blocks below 2^16.
inline constexpr std::int64_t most_segments_at_once = 1 << 30;
inline constexpr std::int64_t most_segmented_elements = std::int64_t{1} << 41;

struct segments_plan {
  int blocks;
  int block_segments;  // if not 0, the blocks take so many each, and neither search nor meet
  std::uint32_t block_share;
  int step_bits;
  int slack;          // elements by which a cut between blocks may move to a segment's end
  int warp_elements;  // if the segments are even
  int prefetching_blocks;
  bool starts_next_early;
  std::size_t scratch_bytes;
};

// work.state_bytes is the size of a loose_ends.
inline segments_plan plan_segments(std::int64_t elements, std::int64_t segments, work_traits work,
                                   device_shape device) {
  segments_plan plan{};
  // A segment costs about as much as 16 bytes of elements.
  while (work.element_bytes << plan.step_bits < 16) ++plan.step_bits;
  const std::int64_t load = elements + (segments << plan.step_bits);
  while (elements >> plan.step_bits >= 1 << 29) ++plan.step_bits;

  const std::int64_t tile = block_threads * work.batch;
  const std::int64_t resident = device.resident_blocks();
  const std::int64_t average = elements / segments;
  // So little cannot hold up a block for long, however it is spread.
  const bool is_small = load * work.element_bytes <= 1 << 20 && average <= 4 * tile;
  const bool are_giants = average > 4 * tile && segments < 2 * resident;
  // Waves even out the multiprocessors' speeds. They do not pay if each block must search many
  // offsets, or leave a state to merge.
  const std::int64_t waves =
      are_giants || average < tile / 4 ? 1 : clamped(divide_up(load, 4 * tile * resident), 1, 8);

  std::int64_t blocks = clamped(divide_up(load, is_small ? tile / 2 : tile), 1,
                                lesser(waves * resident, work.most_partials()));
  const std::int64_t each = divide_up(segments, blocks);
  if (is_small || (waves > 1 && each <= 16)) blocks = divide_up(segments, each);
  blocks = greater(blocks, (elements + (segments << plan.step_bits)) >> 28);

  const std::int64_t part = elements / blocks;
  plan.blocks = static_cast<int>(blocks);
  plan.block_segments = is_small || blocks == 1 ? static_cast<int>(each) : 0;
  plan.block_share = share_of_each(blocks);
  plan.slack = static_cast<int>(greater(2 * tile, waves > 1 ? lesser(part * 5 / 8, 16 * tile) : 0));
  plan.warp_elements = static_cast<int>(part / block_warps);
  // A wrong guess is wasted unless a neighbour soon wants it, so later waves guess only if short.
  plan.prefetching_blocks = are_giants ? 0 : static_cast<int>(part <= 5 * tile ? blocks : resident);
  plan.starts_next_early = waves == 1 && !is_small;
  if (plan.block_segments == 0) plan.scratch_bytes = work.scratch_bytes(2 + blocks, blocks);
  return plan;
}

}  // namespace gpu::detail
