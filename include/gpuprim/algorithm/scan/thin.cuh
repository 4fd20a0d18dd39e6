// Scans short columns: a thread takes a few, in registers.
#pragma once

#include <gpuprim/algorithm/common.cuh>
#include <gpuprim/algorithm/scan/columns_plan.cuh>
#include <gpuprim/algorithm/scan/run.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

template <scan_kind Kind, class Input, class R, class Output>
struct scan_thin_task : task_base {
  using T = typename Input::value_type;
  using state_type = identity_t<R>;
  static constexpr int rows = clamped(batch_bytes / size_of<T>, 1, thin_batch);  // at once
  static constexpr int jobs =
      clamped(min_of(batch_bytes / (rows * size_of<T>), small_state_bytes / size_of<state_type>), 1,
              thin_batch);
  static constexpr launch_bounds bounds = bounds_for(block_threads, registers_for<R>);

  Input in;
  Output out;
  R reducer;
  std::int64_t all_columns;
  scan_layout layout;

  GPUPRIM_DEVICE void operator()(const task_context<storage>&) const {
    const std::int64_t first =
        std::int64_t{linear_grid().rank} * jobs * block_threads + linear_block().rank;
    const auto exists = [&](int job, int row) {
      return first + job * block_threads < all_columns && row < layout.along.extent;
    };
    const auto places = batch_of<place, jobs>(
        [&](int job) { return layout.across.locate(first + job * block_threads); });
    auto states = batch_of<state_type, jobs>([&](int) { return reducer.identity(); });
    GPUPRIM_NO_UNROLL
    for (int top = 0; top < layout.along.extent; top += rows) {
      batch<T, rows * jobs> xs;
      GPUPRIM_UNROLL
      for (int k = 0; k < rows * jobs; ++k) {
        const int row = top + k / jobs;
        if (exists(k % jobs, row)) {
          xs[k] = in.at(places[k % jobs].offset + row * layout.along.stride);
        }
      }
      GPUPRIM_UNROLL
      for (int k = 0; k < rows * jobs; ++k) {
        const int row = top + k / jobs;
        if (!exists(k % jobs, row)) continue;
        out.put(places[k % jobs].position + row * layout.along.step,
                scan_one<Kind>(reducer, states[k % jobs], xs[k], row));
      }
    }
  }
};

template <scan_kind Kind, class Input, class R, class Output>
void scan_thin(const runtime::call& call, const Input& in, const scan_layout& layout,
               const R& reducer, const Output& out) {
  using task = scan_thin_task<Kind, Input, R, Output>;
  const std::int64_t all_columns = layout.across.volume();
  run(call, task{{}, in, out, reducer, all_columns, layout},
      {divide_up(all_columns, task::jobs * block_threads)});
}

GPUPRIM_END_PER_BUILD
