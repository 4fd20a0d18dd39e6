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
  int state_bytes;  // that tiles pass on
  int blocks;       // to a multiprocessor, as far as registers go
  held_bytes values;
  held_bytes keys = {0, 0};  // or a stencil

  int pitch(int length) const {
    return values.layout(length).pitch + (keys.element > 0 ? keys.layout(length).pitch : 0);
  }

  // The most steps to a run, if so many threads share a block's memory.
  int most_steps(int threads, device_facts device, const tuning::for_scan& tune) const {
    int steps = clamped(tune.run_bytes / (step * (values.larger() + keys.larger())), 1,
                        longest_held_run / step);
    while (steps > 1 && !fits(threads, steps, device)) --steps;
    return steps;
  }
  int most_threads(device_facts device, const tuning::for_scan& tune) const {
    int threads = min_of(tune.threads, block_threads, device.largest_block);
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
    const int each = clamped(device.shared_bytes / shared_bytes, 1, blocks * block_threads / threads);
    const std::int64_t count = min_of(tiles, device.multiprocessors * each);
    return {count, threads, count, true, chain.scratch(), 1, shared_bytes};
  }
};

struct flat_scan_mapping {
  run_layout values;
  run_layout keys;
  chain_shape chain;
  int ahead;
};

struct flat_scan_plan : mapped_plan<flat_scan_mapping> {
  std::int64_t tiles;
};

inline flat_scan_plan plan_flat_scan(std::int64_t size, const scan_traits& work,
                                     device_facts device, const tuning::for_scan& tune) {
  const std::int64_t reach = size + most_early_elements;
  int threads = work.most_threads(device, tune);
  const int most_steps = work.most_steps(threads, device, tune);
  std::int64_t steps = divide_up(size, threads * work.step);
  if (steps > tune.lone_steps) steps /= tune.spread_tiles * device.multiprocessors;
  const int length = static_cast<int>(clamped(steps, 1, most_steps)) * work.step;
  threads = static_cast<int>(min_of(round_up(divide_up(reach, length), warp_size), threads));

  const std::int64_t tiles = divide_up(reach, threads * length);
  const chain_shape chain = plan_chain({tiles, 1, 1, warp_size, work.state_bytes}, tune);
  const flat_scan_mapping map{work.values.layout(length),
                              work.keys.element > 0 ? work.keys.layout(length) : run_layout{}, chain, tune.ahead};
  return {{map, work.launch(tiles, threads, threads * work.pitch(length), chain, device)}, tiles};
}

}  // namespace gpuprim::detail
