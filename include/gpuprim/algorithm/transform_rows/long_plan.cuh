// Maps rows that are read twice onto blocks and scratch.
#pragma once

#include <gpuprim/algorithm/axes/rows_plan.cuh>
#include <gpuprim/algorithm/transform_rows/plan.cuh>

namespace gpuprim::detail {

// The rows go in groups whose results fit in scratch.
struct long_plan {
  int group_rows;
  int row_blocks;             // that reduce one row
  std::size_t result_offset;  // in bytes, after the partial states
  std::size_t scratch_bytes;
};

inline long_plan plan_long_rows(matrix_size size, work_traits work, int result_bytes,
                                device_facts device, const tuning::for_rows& tune) {
  // The states have half the scratch, and the results a quarter. The counters have an eighth.
  constexpr int eighth = most_scratch_bytes / 8;
  const std::int64_t most_states = work.most_partials(most_scratch_bytes / 2);
  const std::int64_t most_rows =
      min_of(most_states, 2 * eighth / result_bytes, eighth / 4 / work.counters_per_meeting());
  const std::int64_t rows = divide_up(size.rows, divide_up(size.rows, most_rows));
  const std::int64_t useful = divide_up(size.width, block_threads * work.batch);
  const std::int64_t blocks =
      clamped(blocks_per_job(rows, useful, device.resident_blocks(), tune), 1, most_states / rows);

  const auto offset =
      static_cast<std::size_t>(round_up(rows * blocks * work.state_bytes, line_bytes));
  const auto counters = static_cast<std::size_t>(rows * work.counters_per_meeting());
  const auto results = static_cast<std::size_t>(rows * result_bytes);
  return {static_cast<int>(rows), static_cast<int>(blocks), offset,
          workspace_ref::bytes_for(4 * counters, offset + results)};
}

}  // namespace gpuprim::detail
