// Rows that are too long to hold are read twice: one launch leaves their results in scratch, and
// the next transforms them.
#pragma once

#include <gpuprim/algorithm/reduce/flat.cuh>
#include <gpuprim/algorithm/transform/transform.cuh>
#include <gpuprim/algorithm/transform_rows/function.cuh>
#include <gpuprim/algorithm/transform_rows/long_plan.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

template <class Input, class R>
struct reduce_long_rows_task : whole_input_task<R> {
  static constexpr launch_bounds bounds = bounds_for(block_threads, whole_input_task<R>::registers);
  static constexpr bool defers_wait = true;
  static constexpr work_traits work = traits_of<Input, R>(whole_input_task<R>::tally_size);
  static constexpr int counters = work.counters_per_meeting();

  Input in;
  R reducer;
  span_output<finish_t<R>> results;
  std::int64_t width;
  int row_blocks;

  template <class Context>
  GPUPRIM_DEVICE void operator()(const Context& context) const {
    const int row = linear_grid().rank / row_blocks;
    const team blocks{linear_grid().rank - row * row_blocks, row_blocks};
    reduce_input(slice(in, row * width, width), reducer, results, row,
                 {context.scratch, blocks, {row * counters, row * row_blocks}}, context);
  }
};

template <class Input, class Result, class Output, class F>
struct transform_long_rows_task : task_base {
  using job_type = transform_job<Input, Output>;
  static constexpr launch_bounds bounds = bounds_for(block_threads, usual_registers);

  Input in;
  Output out;
  F f;
  const Result* results;
  std::int64_t first_row;
  std::int64_t width;
  int row_tiles;

  GPUPRIM_DEVICE void operator()(const task_context<storage>&) const {
    // From the end, which was read last and may still be in L2.
    const int tile = linear_grid().size - 1 - linear_grid().rank;
    const int row = tile / row_tiles;
    const Result result = results[row];
    const auto image_of = [&](const typename Input::value_type& x, std::int64_t column) {
      return image_in_row(f, x, result, first_row + row, column);
    };
    const job_type job{slice(in, row * width, width), slice(out, row * width, width)};
    job.transform_tile(image_of, {tile - row * row_tiles, row_tiles}, no_wait{});
  }
};

template <class Input, class R, class Output, class F>
void transform_long_rows(const runtime::call& call, const Input& in, const R& reducer,
                         const Output& out, const F& f, matrix_size size) {
  using result = finish_t<R>;
  using first_pass = reduce_long_rows_task<Input, R>;
  using second_pass = transform_long_rows_task<Input, result, Output, F>;
  const long_plan plan = plan_long_rows(size, first_pass::work, size_of<result>,
                                        device_for<first_pass>(call), call.tuning().rows);
  const auto row_tiles = static_cast<int>(divide_up(size.width, second_pass::job_type::tile));

  runtime::with_scratch(call, plan.scratch_bytes, [&](const workspace_ref& scratch) {
    auto* results =
        reinterpret_cast<result*>(scratch.partials<unsigned char>() + plan.result_offset);
    for (std::int64_t row = 0; row < size.rows; row += plan.group_rows) {
      const std::int64_t rows = min_of(size.rows - row, plan.group_rows);
      const Input from = slice(in, row * size.width, rows * size.width);
      const Output to = slice(out, row * size.width, rows * size.width);
      run(call, first_pass{{}, from, reducer, {results, rows}, size.width, plan.row_blocks},
          {rows * plan.row_blocks}, scratch);
      run(call, second_pass{{}, from, to, f, results, row, size.width, row_tiles},
          {rows * row_tiles}, scratch);
    }
  });
}

GPUPRIM_END_PER_BUILD
