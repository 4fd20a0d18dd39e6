// The host planners, for a GPU of the H100's size.
#include <gpuprim/gpuprim.cuh>

#include <numeric>

#include "support/data.cuh"

using namespace gpu::detail;

namespace {

constexpr device_facts h100{132, 1024};
constexpr tuning tune;
constexpr work_traits float_work = gpu::algorithm::traits_of<span_input<float>, float_sum<float>>();
const strided_shape nchw{4, {64, 32, 56, 56}, {32 * 3136, 3136, 56, 1}};

axes_layout matrix_layout(std::int64_t rows, std::int64_t columns, int axis) {
  return split_axes({2, {rows, columns}, {columns, 1}}, 1U << axis, true, false);
}

}  // namespace

TEST_CASE("dimensions that walk as one are joined", "[planners]") {
  const axes_layout channels = split_axes(nchw, 0b1101, true, true);
  CHECK(channels.kept.count == 1);
  REQUIRE(channels.reduced.count == 2);
  CHECK(channels.reduced.loop[0].extent == 3136);
  CHECK(channels.reduced.loop[1].step == 3136);
  CHECK(has_runs(channels));

  const axes_layout pixels = split_axes(nchw, 0b0011, true, true);
  CHECK(pixels.reduced.count == 1);
  CHECK(pixels.kept.loop[0].extent == 3136);
  CHECK(!has_runs(pixels));
  CHECK(has_column_packs(pixels, 4));
  CHECK(!has_column_packs(matrix_layout(10, 6, 0), 4));
}

TEST_CASE("only an operator that allows it has its loops reordered", "[planners]") {
  const strided_shape column_major{2, {100, 7}, {1, 100}};
  CHECK(split_axes(column_major, 0b11, true, false).reduced.count == 1);
  CHECK(split_axes(column_major, 0b11, true, true).reduced.loop[0].step == 7);
  CHECK(split_axes(column_major, 0b11, false, false).reduced.loop[0].stride == 100);
}

TEST_CASE("a row gets as many threads as it can use", "[planners]") {
  CHECK(plan_rows(matrix_layout(1 << 24, 3, 1), float_work, h100, tune.rows).map.job_threads == 1);
  CHECK(plan_rows(matrix_layout(1 << 16, 1000, 1), float_work, h100, tune.rows).map.job_threads ==
        32);
  CHECK(plan_rows(matrix_layout(32, 128256, 1), float_work, h100, tune.rows).launch.blocks > 400);
}

TEST_CASE("plans cover their input, and scratch stays within a default workspace", "[planners]") {
  test::rng random(22);
  for (int trial = 0; trial < 5000; ++trial) {
    work_traits work = float_work;
    work.state_bytes = 4 + static_cast<int>(test::pick_size(random, 4093));
    work.commutative = trial % 2 == 0;
    const auto rows = 1 + static_cast<std::int64_t>(test::pick_size(random, std::size_t{1} << 34U));
    const auto columns = 1 + static_cast<std::int64_t>(test::pick_size(
                                 random, (std::size_t{1} << 35U) / static_cast<std::size_t>(rows)));
    INFO(rows << " by " << columns << ", state of " << work.state_bytes);

    const auto [by_row, rows_launch] =
        plan_rows(matrix_layout(rows, columns, 1), work, h100, tune.rows);
    REQUIRE(by_row.piece * by_row.job_blocks * (by_row.job_threads / by_row.run_lanes) >= columns);
    const auto [by_column, columns_launch] =
        plan_columns(matrix_layout(rows, columns, 0), {1, 1, 0}, 1, work, h100, tune.columns);
    REQUIRE(by_column.across * by_column.down <= columns_launch.threads);
    REQUIRE(by_column.tiles * by_column.across >= columns);
    REQUIRE(by_column.share * by_column.tile_blocks * (work.commutative ? 1 : by_column.down) >=
            rows);

    const std::size_t flat = most_flat_scratch_bytes(work, h100.multiprocessors);
    const device_facts devices[] = {h100, {132, 2048}, {132, 2048, 256}, {132, 256, 256}};
    for (const device_facts device : devices) {
      REQUIRE(plan_flat(rows * columns, work, device, tune.flat).scratch.bytes <= flat);
    }
    std::size_t segments = 0;
    for (const auto method :
         {segment_method::tiles, segment_method::teams, segment_method::blocks}) {
      const segments_shape shape{rows * columns, std::min(rows, most_segments_at_once)};
      const auto [map, launch] = plan_segments(method, shape, work, h100, tune.segments);
      const std::int64_t moved = map.cuts.snap + (std::int64_t{map.cuts.drift} << map.step_bits);
      REQUIRE(rows * columns / launch.blocks + 2 * moved < longest_range);
      segments = std::max(segments, launch.scratch.bytes);
    }
    REQUIRE(std::max({flat, segments, rows_launch.scratch.bytes, columns_launch.scratch.bytes}) <=
            gpu::workspace::default_bytes);
  }
}

namespace {

// About 2^26 elements along up to eight axes, of which most are short, in any order and padded.
strided_shape large_shape(test::rng& random) {
  strided_shape shape{static_cast<int>(test::pick(random, 1, most_dimensions)), {}, {}};
  std::vector<int> outwards(static_cast<std::size_t>(shape.rank));
  std::iota(outwards.rbegin(), outwards.rend(), 0);
  std::shuffle(outwards.begin(), outwards.end(), random);
  std::size_t left = std::size_t{1} << 26U;
  for (const int d : outwards) {
    std::size_t extent =
        random() % 3 == 0 ? 1 + test::pick_size(random, left + 1) : test::pick(random, 1, 5);
    extent = d == outwards.back() ? left : std::min(extent, left);
    left /= extent;
    shape.extent[d] = static_cast<std::int64_t>(extent);
  }
  if (random() % 2 == 0) std::sort(outwards.rbegin(), outwards.rend());
  std::int64_t reach = 1;
  for (const int d : outwards) {
    shape.stride[d] = reach + (random() % 8 == 0 ? static_cast<std::int64_t>(random() % 4) : 0);
    reach = shape.stride[d] * shape.extent[d];
  }
  return shape;
}

// How many threads have loads to make, if all the plan's blocks ran at once.
std::int64_t busy_threads(axes_layout layout, work_traits work) {
  switch (choose_method(layout, work, 1, true, tune)) {
    case axes_method::thin: return layout.kept.volume() / thin_batch;
    case axes_method::rows: {
      const rows_mapping map = plan_rows(layout, work, h100, tune.rows).map;
      return map.jobs * divide_up(map.length, map.piece) * map.run_lanes;
    }
    case axes_method::columns: {
      const dimension run = has_runs(layout) ? layout.reduced.loop[0] : dimension{1, 1, 0};
      if (has_runs(layout)) layout = runs_as_columns(layout);
      const columns_mapping map = plan_columns(layout, run, 1, work, h100, tune.columns).map;
      return map.packs * min_of<std::int64_t>(map.down * map.tile_blocks, map.rows);
    }
    case axes_method::boxes: break;
  }
  const auto [map, launch] = plan_boxes(layout, 0, 4, work, {132, 1280, block_threads}, tune.boxes);
  REQUIRE(launch.scratch.bytes <= gpu::workspace::default_bytes);
  return launch.blocks * min_of(map.across * map.down, block_threads);
}

}  // namespace

TEST_CASE("an order against the memory's is read in long lines, under broadcast too",
          "[planners]") {
  const work_traits ordered{16, 4, 8, false};
  for (const std::int64_t copies : {1, 2}) {
    const axes_layout layout =
        split_axes({3, {copies, 563, 80000}, {0, 1, 563}}, 0b110, false, false);
    CHECK(line_bytes_of(
              plan_boxes(layout, 0, 8, ordered, {132, 1280, block_threads}, tune.boxes)) >= 64);
  }
}

TEST_CASE("on any large shape, a plan keeps much of the device busy", "[planners]") {
  test::rng random(39);
  for (int trial = 0; trial < 20000; ++trial) {
    const strided_shape shape = large_shape(random);
    const auto axes = static_cast<unsigned>(random() % (1U << shape.rank));
    const int element_bytes = 1 << (trial % 4);
    const work_traits work{batch_bytes / element_bytes, element_bytes, 8 << (random() % 3),
                           random() % 3 != 0};
    const bool uses_index = random() % 2 == 0;
    const std::vector<std::int64_t> extents(shape.extent, shape.extent + shape.rank);
    const std::vector<std::int64_t> strides(shape.stride, shape.stride + shape.rank);
    CAPTURE(extents, strides, axes, element_bytes, work.state_bytes, work.commutative, uses_index);
    const axes_layout layout = split_axes(shape, axes, work.commutative, uses_index);
    REQUIRE(busy_threads(layout, work) >= h100.multiprocessors * h100.resident_threads / 4);
  }
}

TEST_CASE("the plans of transform_rows cover each row, and fit the GPU", "[planners]") {
  test::rng random(16);
  for (int trial = 0; trial < 20000; ++trial) {
    const auto draw = [&](std::size_t limit) {
      return static_cast<int>(1 + test::pick_size(random, limit));
    };
    const device_facts device{132, 1024, 256 << random() % 3, trial % 4 == 0 ? 1 : 8, 220 << 10};
    const int element_bytes = draw(40);
    const held_traits work{power_of_two_below(draw(16)), element_bytes, draw(64), draw(4096)};
    const matrix_size size{draw(1 << 20), draw(1 << 22)};
    CAPTURE(trial, size.rows, size.width);
    const auto covers = [&](const row_teams& teams, const launch_plan& launch, std::int64_t each) {
      const int threads = std::min(1 << teams.team_bits, launch.threads);
      return launch.threads % warp_size == 0 && launch.threads <= device.largest_block &&
             launch.cluster_blocks <= device.largest_cluster && threads * each >= teams.share &&
             std::int64_t{teams.share} * launch.cluster_blocks >= size.width &&
             launch.blocks / launch.cluster_blocks * teams.block_rows >= size.rows;
    };

    const held_rows_planner planner(size, work, device, tune.held_rows);
    const teams_plan in_registers = planner.in_registers(4, {0, 0}, trial % 2 == 0);
    if (in_registers.launch.blocks > 0) {
      REQUIRE(covers(in_registers.map, in_registers.launch, 4 * work.pack));
    }
    const auto [map, launch] = planner.in_shared();
    if (launch.blocks > 0) {
      REQUIRE(covers(map.teams, launch, map.piece));
      // A multiplication then finds each element's row.
      const std::int64_t held = std::int64_t{map.teams.block_rows} * map.teams.share;
      REQUIRE((map.teams.block_rows == 1 || (held + 1024) * size.width < UINT32_MAX));
    }
    // A row that fits is read once, unless most of the GPU would stand idle.
    const bool fits = size.width * element_bytes <= device.largest_cluster * (200 << 10);
    REQUIRE((launch.blocks > 0 || !fits || size.rows * device.largest_cluster <= 66));

    const work_traits twice{16, element_bytes, work.state_bytes, true, trial % 2 * 70};
    REQUIRE(plan_long_rows(size, twice, work.result_bytes, h100, tune.rows).scratch_bytes <=
            most_scratch_bytes);
  }
}
