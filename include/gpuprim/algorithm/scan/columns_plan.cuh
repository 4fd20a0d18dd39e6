// Plans a scan along one axis of any strided array. A column is the elements along that axis.
#pragma once

#include <gpuprim/algorithm/scan/plan.cuh>

namespace gpuprim::detail {

// Strides are the input's, and steps the output's.
struct scan_layout {
  dimension along;
  loop_nest across;

  scan_layout(const strided_shape& in, const strided_shape& out, int axis)
      : along{in.extent[axis], in.stride[axis], out.stride[axis]} {
    for (int d = in.rank - 1; d >= 0; --d) {
      if (d != axis) across.loop[across.count++] = {in.extent[d], out.stride[d], in.stride[d]};
    }
    // The loops follow the output's memory, since scattered writes cost more than scattered reads.
    across.simplify(true);
    for (dimension& loop : across.loop) std::swap(loop.stride, loop.step);
  }

  // Whether a column's elements lie closer together than neighbouring columns.
  bool reads_down() const {
    return across.loop[0].extent == 1 || along.stride < across.loop[0].stride;
  }
  bool writes_down() const {
    return across.loop[0].extent == 1 || along.step < across.loop[0].step;
  }

  // Whether a thread should take whole columns. If they lie along memory, only the shortest.
  bool is_thin(const tuning::for_scan& tune) const {
    return along.extent <= (writes_down() ? thin_batch : tune.thin_height);
  }

  // Whether the columns follow one another without gaps, on both sides.
  bool is_flat() const {
    const dimension& next = across.loop[0];
    return across.count == 1 && (along.extent == 1 || (along.stride == 1 && along.step == 1)) &&
           (next.extent == 1 || (next.stride == along.extent && next.step == along.extent));
  }
};

// A tile has some columns, and a team of 2^lane_bits lanes scans its part of each.
struct scan_columns_mapping {
  run_layout runs;
  chain_shape chain;
  int lane_bits;
  small_divisor columns;
  int column_pitch;  // in shared memory
  // Whether neighbouring threads move the elements of one column, rather than of one row.
  bool reads_down;
  bool writes_down;
  std::uint32_t eras;  // down a column
  std::uint32_t tiles;
  std::int64_t all_columns;
};

struct scan_columns_plan : mapped_plan<scan_columns_mapping> {
  std::int64_t tiles;
};

inline scan_columns_plan plan_scan_columns(const scan_layout& layout, const scan_traits& work,
                                           device_facts device, const tuning::for_scan& tune) {
  scan_columns_mapping map{};
  const std::int64_t height = layout.along.extent;
  map.all_columns = layout.across.volume();
  map.reads_down = layout.reads_down();
  map.writes_down = layout.writes_down();

  // Teams take as many lanes as leave the tile wide enough, and as their columns can keep busy.
  const int largest = work.fitting_threads(tune.threads, device);
  const std::int64_t spread_steps =
      height * map.all_columns /
      (std::int64_t{tune.spread_tiles} * device.multiprocessors * largest * work.step);
  const auto step_limit =
      static_cast<int>(clamped(spread_steps, 1, work.most_steps(largest, device, tune)));
  const bool goes_down = map.reads_down || map.writes_down;
  const std::int64_t width = map.writes_down ? 1 : min_of(map.all_columns, tune.strip_columns);
  const int busy_length = goes_down ? work.step : step_limit * work.step;
  while (1 << map.lane_bits < warp_size && busy_length << map.lane_bits < height) {
    // An era has up to the square of the lanes from each strip, and must keep the GPU busy.
    const std::int64_t era = divide_up(map.all_columns, largest >> map.lane_bits)
                             << 2 * map.lane_bits;
    if (width << (map.lane_bits + 1) > largest && 2 * era >= tune.era_tiles) break;
    ++map.lane_bits;
  }
  while (largest >> map.lane_bits > most_strands(work.state_bytes)) ++map.lane_bits;
  const int lanes = 1 << map.lane_bits;

  const std::int64_t strips = divide_up(map.all_columns, largest / lanes);
  const auto threads =
      static_cast<int>(round_up(divide_up(map.all_columns, strips) * lanes, warp_size));
  const std::int64_t depth = divide_up(height, lanes * step_limit * work.step);
  const auto length = static_cast<int>(round_up(divide_up(height, depth * lanes), work.step));
  map.columns = threads / lanes;
  map.runs = work.values.layout(length);
  map.column_pitch = lanes * map.runs.pitch | 16;
  map.chain = plan_chain({depth, strips, threads / lanes, lanes, work.state_bytes}, tune);

  const std::int64_t eras = divide_up(depth, 1 << map.chain.depth_bits());
  const std::int64_t tiles = divide_up(strips, map.chain.strips) * eras * map.chain.era_tiles();
  map.eras = static_cast<std::uint32_t>(eras);
  map.tiles = static_cast<std::uint32_t>(tiles);
  return {
      {map, work.launch(tiles, threads, map.columns.length * map.column_pitch, map.chain, device)},
      tiles};
}

}  // namespace gpuprim::detail
