// Maps a reduction over segments onto blocks, knowing only their average length.
#pragma once

#include <gpuprim/tuning/plan.cuh>

namespace gpuprim::detail {

// These keep a launch's steps, and every partition, within an int, and its blocks below 2^16.
inline constexpr std::int64_t most_segments_at_once = 1 << 30;
inline constexpr std::int64_t most_segmented_elements = std::int64_t{1} << 41;
inline constexpr int most_steps = 1 << 29;
inline constexpr int most_drift = 1 << 12;

// How to cut a merge path into parts.
struct cut_rule {
  std::uint32_t share;  // balanced cuts lie at multiples of share / 2^32 of the whole
  int drift;            // steps by which a cut may move to where even segments would put it
  int snap;             // elements by which it may then move to a segment's end
};

GPUPRIM_HOST_DEVICE constexpr std::uint32_t share_of_each(std::int64_t parts) {
  return static_cast<std::uint32_t>(divide_up(std::int64_t{1} << 32, max_of(parts, 2)));
}

struct segments_mapping {
  int block_segments;  // if not 0, the blocks take so many each, and neither search nor meet
  int step_bits;
  cut_rule cuts;  // between blocks
  int most_block_steps;
  int warp_prefetch;  // elements
};
using segments_plan = mapped_plan<segments_mapping>;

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
inline bool is_small(std::int64_t elements, work_traits work, const tuning::for_segments& tune) {
  return elements * work.element_bytes <= tune.unbalanced_bytes;
}

// The elements in a cache line.
inline int line_of(work_traits work) { return power_of_two_below(line_bytes / work.element_bytes); }

enum class segment_method { tiles, teams, blocks };

constexpr bool fits_tiles(work_traits work) {
  return work.state_bytes <= 16 && work.element_bytes <= 32;
}

inline segment_method choose_method(segments_shape shape, work_traits work, int multiprocessors,
                                    const tuning::for_segments& tune) {
  // If the segments are few, even short ones are worth a block each.
  const bool are_few = shape.segments <= tune.few_segments * multiprocessors;
  const bool are_long =
      shape.average() / work.batch >= (are_few ? tune.few_block_batches : tune.block_batches);
  if (work.commutative && are_long) return segment_method::blocks;

  // Tiles absorb one element at a time, which costs more the narrower the elements and the larger
  // the state.
  int longest =
      work.element_bytes < 4 ? tune.narrow_length * work.element_bytes : tune.tiles_length;
  const bool is_costly = work.state_bytes > tiny_state_bytes;
  if (is_costly) longest = work.element_bytes < 8 ? tune.costly_length : tune.wide_length;
  if (fits_tiles(work) && shape.average() < longest) return segment_method::tiles;
  return segment_method::teams;
}

// What the two planners below decide.
struct path_choice {
  std::int64_t blocks;
  std::int64_t weight;  // a segment costs as much as so many elements
  bool balances;
  std::int64_t snap;
};

inline segments_plan cut_path(segments_shape shape, work_traits work, path_choice choice) {
  segments_mapping map{};
  const std::int64_t least_step = max_of(choice.weight, shape.elements / most_steps + 1);
  while (1 << map.step_bits < least_step) ++map.step_bits;
  const std::int64_t load = shape.elements + (shape.segments << map.step_bits);
  launch_plan launch{max_of(choice.blocks, load / (longest_range / 4))};
  const bool meets = choice.balances && launch.blocks > 1;
  launch.scratch = work.scratch_for(1, meets ? launch.blocks : 1, 1, /*flags=*/1);
  if (!meets) map.block_segments = static_cast<int>(divide_up(shape.segments, launch.blocks));

  // A short last segment moves the others by up to one. A part's ends each stray by at most the
  // drift, the snap and a cache line, and by some roundings to whole steps.
  constexpr int roundings = 3;
  const auto drift = min_of((shape.average() >> map.step_bits) + roundings, most_drift);
  map.cuts = {share_of_each(launch.blocks), 0, static_cast<int>(choice.snap)};
  if (shape.segments >= launch.blocks) map.cuts.drift = static_cast<int>(drift);
  const int stray =
      map.cuts.drift + ((map.cuts.snap + line_of(work)) >> map.step_bits) + roundings + 1;
  const std::int64_t steps = shape.segments + (shape.elements >> map.step_bits);
  map.most_block_steps = static_cast<int>(steps * map.cuts.share >> 32) + 2 * stray;
  return {map, launch};
}

// For a partition to each warp.
inline segments_plan plan_by_warps(segment_method method, segments_shape shape, work_traits work,
                                   device_facts device, const tuning::for_segments& tune) {
  const int weight = divide_up(tune.segment_bytes, work.element_bytes);
  const std::int64_t load = shape.elements + shape.segments * weight;
  const std::int64_t tile = block_threads * work.batch;
  const std::int64_t resident = device.resident_blocks();
  const bool are_giants =
      shape.average() > tune.giant_tiles * tile && shape.segments < 2 * resident;
  const bool balances = are_giants || !is_small(load, work, tune);
  const std::int64_t most_blocks = min_of(resident, work.most_partials());
  std::int64_t blocks = clamped(divide_up(load, balances ? tile : tile / 2), 1, most_blocks);
  if (!balances) blocks = shape.even_blocks(blocks);

  const int cost = method == segment_method::teams ? weight * tune.team_cost : weight;
  segments_plan plan =
      cut_path(shape, work, {blocks, cost, balances, tune.least_snap_tiles * tile});
  plan.map.warp_prefetch = static_cast<int>(min_of(shape.elements / blocks, tile) / block_warps);
  plan.launch.prefetching_blocks = resident;
  plan.launch.starts_next_early = balances;
  return plan;
}

inline int threads_for_a_segment(segments_shape shape, work_traits work, device_facts device,
                                 const tuning::for_segments& tune) {
  // A block must be large enough for its worst case, above all if it does not balance its work.
  const bool has_room = shape.segments <= tune.few_segments * device.multiprocessors &&
                        shape.elements * work.element_bytes <= tune.roomy_bytes;
  int least = has_room ? block_threads / 2 : block_threads / 4;
  const bool are_many = shape.segments > tune.some_segments * device.multiprocessors;
  if (is_small(shape.elements, work, tune)) least = are_many ? block_threads / 2 : block_threads;
  const int batches_each = shape.segments > device.resident_blocks() ? 2 : 1;
  const std::int64_t useful = shape.average() / (batches_each * work.batch);
  return power_of_two_above(static_cast<int>(clamped(useful, least, block_threads)));
}

// For a partition to each block.
inline segments_plan plan_by_blocks(segments_shape shape, work_traits work, device_facts device,
                                    const tuning::for_segments& tune) {
  const int threads = threads_for_a_segment(shape, work, device, tune);
  const std::int64_t tile = threads * work.batch;
  const std::int64_t tiles = divide_up(shape.elements, tile);
  const std::int64_t resident = device.resident_blocks(threads);
  const std::int64_t multiprocessors = device.multiprocessors;

  // To split segments costs as much as a few tiles read in turn. It pays if whole ones would leave
  // multiprocessors idle.
  const std::int64_t longest_whole =
      min_of(tiles / multiprocessors + tune.least_whole_tiles, tune.most_whole_tiles);
  const bool splits = shape.average() / tile > longest_whole;
  const std::int64_t most_blocks = min_of(resident, work.most_partials());
  std::int64_t blocks = shape.even_blocks(most_blocks);
  if (splits && shape.segments < 2 * resident) blocks = min_of(tiles, most_blocks);

  const std::int64_t part = shape.elements / blocks;
  std::int64_t snap = clamped(part * tune.snap_percent / 100, tune.least_snap_tiles * tile,
                              tune.most_snap_tiles * tile);
  if (2 * part < shape.average()) snap = tile;
  const bool balances = splits || !is_small(shape.elements, work, tune);
  segments_plan plan =
      cut_path(shape, work, {blocks, min_of(shape.average(), tile) / 2, balances, snap});
  plan.launch.threads = threads;
  plan.launch.starts_next_early = false;
  // An input that L2 holds easily is fetched whole.
  const bool fetches_all = tiles <= tune.fetched_whole_tiles * multiprocessors;
  const std::int64_t fetched =
      min_of(part, (fetches_all ? 4 : 1) * tune.block_prefetch_tiles * tile);
  plan.launch.prefetching_blocks = fetches_all ? blocks : multiprocessors * block_threads / threads;
  plan.map.warp_prefetch = static_cast<int>(divide_up(fetched, threads / warp_size));
  return plan;
}

// One wave of blocks, so that none is wasted if the offsets cover little of the input.
// work.state_bytes is the size of a carry.
inline segments_plan plan_segments(segment_method method, segments_shape shape, work_traits work,
                                   device_facts device, const tuning::for_segments& tune) {
  if (method == segment_method::blocks) return plan_by_blocks(shape, work, device, tune);
  return plan_by_warps(method, shape, work, device, tune);
}

}  // namespace gpuprim::detail
