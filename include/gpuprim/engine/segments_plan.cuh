// Maps a reduction over segments onto blocks, knowing only their average length. Pure host code.
#pragma once

#include <gpuprim/engine/limits.cuh>
#include <gpuprim/engine/segment_path.cuh>

namespace gpuprim::detail {

// These keep a launch's steps, and every stretch, within an int, and its blocks below 2^16.
inline constexpr std::int64_t most_segments_at_once = 1 << 30;
inline constexpr std::int64_t most_segmented_elements = std::int64_t{1} << 41;

struct segments_plan {
  int blocks;
  int threads;
  int block_segments;  // if not 0, the blocks take so many each, and neither search nor meet
  int step_bits;
  cutting between_blocks;
  int most_block_steps;
  int warp_prefetch;  // elements
  int prefetching_blocks;
  bool starts_next_early;
  std::size_t scratch_bytes;
};

struct segments_shape {
  std::int64_t elements;
  std::int64_t segments;

  std::int64_t average() const { return elements / segments; }

  // Up to `most` blocks that each take the same number of segments, if those are even.
  std::int64_t even_blocks(std::int64_t most) const {
    return divide_up(segments, divide_up(segments, most));
  }
};

// So few elements cannot hold up a block for long, however they are spread.
inline bool is_small(std::int64_t elements, work_traits work) {
  return elements * work.element_bytes <= 1 << 20;
}

// The elements in a cache line.
inline int line_of(work_traits work) { return power_of_two_below(128 / work.element_bytes); }

// What all plans share. A segment weighs as much as so many elements, and work.state_bytes is the
// size of a loose_ends.
inline segments_plan start_plan(segments_shape shape, std::int64_t blocks, std::int64_t weight,
                                bool balances, work_traits work) {
  segments_plan plan{};
  while (1 << plan.step_bits < weight || shape.elements >> plan.step_bits >= 1 << 29) {
    ++plan.step_bits;
  }
  blocks = max_of(blocks, (shape.elements + (shape.segments << plan.step_bits)) >> 28);
  plan.blocks = static_cast<int>(blocks);
  plan.between_blocks.share = share_of_each(blocks);
  if (shape.segments >= blocks) {  // a short last segment moves the others by up to one
    plan.between_blocks.leeway =
        static_cast<int>(min_of((shape.average() >> plan.step_bits) + 3, 1 << 12));
  }
  if (balances && blocks > 1) {
    plan.scratch_bytes = work.scratch_bytes(1 + blocks, blocks);
  } else {
    plan.block_segments = static_cast<int>(divide_up(shape.segments, blocks));
  }
  return plan;
}

// Lets the blocks' cuts move by so many elements, and notes the longest part that can result.
inline void allow_slack(segments_plan& plan, std::int64_t slack, segments_shape shape,
                        work_traits work) {
  plan.between_blocks.slack = static_cast<int>(slack);
  plan.most_block_steps = most_steps_in_a_part(shape.segments + (shape.elements >> plan.step_bits),
                                               plan.between_blocks, plan.step_bits, line_of(work));
}

// For a stretch to each warp.
inline segments_plan plan_by_warps(segments_shape shape, work_traits work, device_shape device) {
  // A segment costs about as much as 16 bytes of elements.
  const int weight = power_of_two_above(divide_up(16, work.element_bytes));
  const std::int64_t load = shape.elements + shape.segments * weight;
  const std::int64_t tile = block_threads * work.batch;
  const std::int64_t resident = device.resident_blocks();
  const bool balances = !is_small(load, work) || shape.average() > 4 * tile;
  const bool are_giants = shape.average() > 4 * tile && shape.segments < 2 * resident;
  // Waves even out the multiprocessors' speeds. They do not pay if each block must search many
  // offsets, or leave a state to merge.
  const std::int64_t waves = are_giants || shape.average() < tile / 4
                                 ? 1
                                 : clamped(divide_up(load, 4 * tile * resident), 1, 8);

  std::int64_t blocks = clamped(divide_up(load, balances ? tile : tile / 2), 1,
                                min_of(waves * resident, work.most_partials()));
  if (!balances || (waves > 1 && shape.segments <= 16 * blocks)) blocks = shape.even_blocks(blocks);

  segments_plan plan = start_plan(shape, blocks, weight, balances, work);
  const std::int64_t part = shape.elements / plan.blocks;
  plan.threads = block_threads;
  const std::int64_t slack = max_of(2 * tile, waves > 1 ? min_of(part * 5 / 8, 16 * tile) : 0);
  allow_slack(plan, slack, shape, work);
  plan.warp_prefetch = static_cast<int>(min_of(part, tile) / block_warps);
  // A wrong guess is wasted unless a neighbour soon wants it, so later waves guess only if short.
  plan.prefetching_blocks =
      are_giants ? 0 : static_cast<int>(part <= 5 * tile ? plan.blocks : resident);
  plan.starts_next_early = waves == 1 && balances;
  return plan;
}

constexpr bool fits_tiles(work_traits work) {
  return work.state_bytes <= 16 && work.element_bytes <= 32;
}

// Whether tiles beat teams. They absorb one element at a time, which costs more the narrower the
// elements and the larger the state.
inline bool suits_tiles(segments_shape shape, work_traits work) {
  const std::int64_t length = shape.average();
  if (work.state_bytes > 8) return length < (work.element_bytes < 8 ? 10 : 64);
  if (work.element_bytes < 4) return length < (work.element_bytes == 1 ? 24 : 32);
  // In a middling input, a warp has too few tiles to gain from loading ahead.
  const bool is_middling = !is_small(shape.elements, work) && shape.elements <= 1 << 22;
  return length < (work.element_bytes == 4 && is_middling ? 100 : 200);
}

// Whether the segments are worth a block each. If they are few, they may be short.
inline bool suits_blocks(segments_shape shape, work_traits work, int multiprocessors) {
  const std::int64_t batches = shape.average() / work.batch;
  if (shape.segments <= 8 * multiprocessors) return batches >= 2;
  return batches >= (work.state_bytes <= 8 ? 144 : 1024);
}

// A block must be large enough for its worst case, above all if it does not balance its work.
inline int least_threads_for(segments_shape shape, work_traits work, int multiprocessors) {
  if (is_small(shape.elements, work)) {
    return shape.segments > 2 * multiprocessors ? block_threads / 2 : block_threads;
  }
  const bool has_room =
      shape.segments <= 8 * multiprocessors && shape.elements * work.element_bytes <= 8 << 20;
  return has_room ? block_threads / 2 : 2 * warp_size;
}

inline int threads_for_a_segment(segments_shape shape, work_traits work, device_shape device) {
  const int least = least_threads_for(shape, work, device.multiprocessors);
  const int batches_each = shape.segments > device.resident_blocks() ? 2 : 1;
  return power_of_two_above(static_cast<int>(
      clamped(shape.average() / (batches_each * work.batch), least, block_threads)));
}

// For a stretch to each block.
inline segments_plan plan_by_blocks(segments_shape shape, work_traits work, device_shape device) {
  const int threads = threads_for_a_segment(shape, work, device);
  const std::int64_t tile = threads * work.batch;
  const std::int64_t tiles = divide_up(shape.elements, tile);
  const std::int64_t resident = device.resident_blocks(threads);
  const std::int64_t multiprocessors = device.multiprocessors;

  // To split segments costs as much as a few tiles read in turn. It pays if whole ones would leave
  // multiprocessors idle, or a second wave nearly empty.
  const bool overflows_a_wave = shape.segments > resident && 2 * shape.segments < 3 * resident;
  const std::int64_t longest_whole = overflows_a_wave ? 8 : min_of(tiles / multiprocessors + 5, 16);
  const bool splits = shape.average() / tile > longest_whole;
  // With more blocks, uneven segments would leave the last one too many states to merge.
  const std::int64_t waves = max_of(min_of(tiles / 4, 64 * multiprocessors) / resident, 1);
  const std::int64_t most_blocks = min_of(waves * resident, work.most_partials());
  std::int64_t blocks = shape.even_blocks(most_blocks);
  if (splits && shape.segments < 2 * resident) {
    const std::int64_t wanted = 2 * shape.segments > resident  ? 2 * resident
                                : tiles < 16 * multiprocessors ? 2 * multiprocessors
                                                               : resident;
    blocks = min_of(min_of(wanted, tiles), most_blocks);
  }

  segments_plan plan = start_plan(shape, blocks, min_of(shape.average(), tile) / 2,
                                  splits || !is_small(shape.elements, work), work);
  const std::int64_t part = shape.elements / plan.blocks;
  plan.threads = threads;
  const std::int64_t slack =
      2 * part < shape.average() ? tile : clamped(part * 5 / 8, 3 * tile, 32 * tile);
  allow_slack(plan, slack, shape, work);
  // An input that L2 holds easily is fetched whole.
  const bool fetches_all = tiles <= 4 * multiprocessors;
  plan.prefetching_blocks =
      fetches_all ? plan.blocks : device.multiprocessors * block_threads / threads;
  plan.warp_prefetch =
      static_cast<int>(divide_up(min_of(part, (fetches_all ? 8 : 2) * tile), threads / warp_size));
  return plan;
}

}  // namespace gpuprim::detail
