// Plans a scan or a selection over a flat input.
#pragma once

#include <gpuprim/tuning/chain_plan.cuh>
#include <gpuprim/tuning/runs_plan.cuh>

namespace gpuprim::detail {

// Tiles start at cache lines, so the first may start up to this many elements early.
inline constexpr int most_early_elements = line_bytes - 1;
inline constexpr std::int64_t most_tiles = INT32_MAX;

// What a thread holds for each element: the element, and then its result in its place.
struct held_bytes {
  int element;
  int result;

  int larger() const { return max_of(element, result); }
  run_layout layout(int length) const { return {length, element, result}; }
};

struct scan_traits {
  int step;
  int longest;      // run
  int state_bytes;  // that tiles pass on
  int blocks;       // to a multiprocessor, as far as registers go
  held_bytes values;
  held_bytes keys = {0, 0};  // or a stencil

  int pitch(int length) const {
    return values.layout(length).pitch + (keys.element > 0 ? keys.layout(length).pitch : 0);
  }

  // The most steps to a run, if so many threads share a block's memory.
  int most_steps(int threads, device_facts device, const tuning::for_scan& tune) const {
    int steps =
        clamped(tune.run_bytes / (step * (values.larger() + keys.larger())), 1, longest / step);
    while (steps > 1 && !fits(threads, steps, device)) --steps;
    return steps;
  }
  int fitting_threads(int wanted, device_facts device) const {
    int threads = min_of(wanted, block_threads, device.largest_block);
    while (threads > warp_size && !fits(threads, 1, device)) threads /= 2;
    return threads;
  }
  // Columns take a word more.
  bool fits(int threads, int steps, device_facts device) const {
    return threads * pitch(steps * step) + threads / 2 * 16 <= device.shared_bytes;
  }

  // The blocks stay, and take tiles in turn.
  launch_plan launch(std::int64_t tiles, int threads, int shared_bytes, const chain_shape& chain,
                     device_facts device) const {
    const int each =
        clamped(device.shared_bytes / shared_bytes, 1, blocks * block_threads / threads);
    const std::int64_t count = min_of(tiles, device.multiprocessors * each);
    return {count, threads, count, true, chain.scratch(), 1, shared_bytes};
  }
};

struct flat_scan_mapping {
  run_layout values;
  run_layout keys;
  chain_shape chain;
  int tiles_ahead;  // that a block prefetches
};

struct flat_scan_plan : mapped_plan<flat_scan_mapping> {
  std::int64_t tiles;
};

// `size` counts the early elements too.
inline flat_scan_plan plan_flat_scan(std::int64_t size, const scan_traits& work,
                                     device_facts device, const tuning::for_scan& tune) {
  int threads = work.fitting_threads(tune.threads, device);
  const int step_limit = work.most_steps(threads, device, tune);
  const auto steps_in = [&](int blocks) {
    return divide_up(size, std::int64_t{blocks} * threads * work.step);
  };

  // One block needs no scratch and no tickets.
  const bool is_lone = steps_in(1) <= min_of(tune.lone_steps, step_limit);
  const std::int64_t steps = steps_in(is_lone ? 1 : tune.spread_tiles * device.multiprocessors);
  const int length = static_cast<int>(min_of(steps, step_limit)) * work.step;
  if (is_lone) threads = static_cast<int>(round_up(divide_up(size, length), warp_size));

  const std::int64_t tiles = divide_up(size, threads * length);
  flat_scan_mapping map{};
  map.chain = plan_chain({tiles, 1, 1, warp_size, work.state_bytes}, tune);
  map.values = work.values.layout(length);
  if (work.keys.element > 0) map.keys = work.keys.layout(length);
  const launch_plan launch =
      work.launch(tiles, threads, threads * work.pitch(length), map.chain, device);
  if (tiles > launch.blocks) {
    map.tiles_ahead =
        tune.ahead_bytes / (threads * length * (work.values.larger() + work.keys.element));
  }
  return {{map, launch}, tiles};
}

}  // namespace gpuprim::detail
