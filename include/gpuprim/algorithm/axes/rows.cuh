// Reduces many jobs whose elements lie in contiguous runs: rows, or the channels of NCHW.
#pragma once

#include <gpuprim/algorithm/axes/rows_plan.cuh>
#include <gpuprim/algorithm/common.cuh>
#include <gpuprim/collective/grid.cuh>
#include <gpuprim/tile/range.cuh>

namespace gpuprim {
inline namespace GPUPRIM_PER_BUILD {
namespace algorithm {

template <class Input, class R, class Output>
struct rows_task : task_base {
  static constexpr launch_bounds bounds = bounds_for(block_threads, registers_for<R>);

  Input in;
  R reducer;
  Output out;
  rows_mapping map;

  // The job's threads form teams, and each team absorbs one piece of it. `thread` counts through
  // all the job's blocks. Returns where the job's result goes.
  template <reuse Reuse>
  GPUPRIM_DEVICE std::int64_t absorb_piece(identity_t<R>& state, std::int64_t job,
                                           int thread) const {
    const team lanes{thread & (map.run_lanes - 1), map.run_lanes};
    const std::int64_t begin = (thread >> log2_of(lanes.size)) * map.piece;
    const place start = map.layout.kept.locate(job);
    const std::int64_t step = map.layout.reduced.loop[0].step;
    const auto absorb_run = [&](place run, std::int64_t from, std::int64_t to) {
      if (from >= to) return;
      absorb_range<teams::apart, Reuse>(slice(in, start.offset + run.offset + from, to - from),
                                        reducer, state, 0, static_cast<int>(to - from), lanes,
                                        {run.position + from * step, step});
    };
    map.layout.reduced.for_each_run(begin, min_of(begin + map.piece, map.length), absorb_run);
    return start.position;
  }
};

// A job for each few lanes of a warp. Short rows are bound by instructions, so a plain matrix
// skips the loop nests.
template <auto IsMatrix, class Input, class R, class Output>
struct short_rows_task : rows_task<Input, R, Output> {
  using base = rows_task<Input, R, Output>;
  using base::in, base::reducer, base::out, base::map;

  // The job of one of this block's threads.
  GPUPRIM_DEVICE std::int64_t job_of(int thread) const {
    return (std::int64_t{linear_grid().rank} * block_threads + thread) >> log2_of(map.job_threads);
  }

  GPUPRIM_DEVICE void prefetch() const {
    const int lane = lane_of(linear_block().rank);
    const std::int64_t first = job_of(linear_block().rank - lane);
    const std::int64_t last = min_of(job_of(linear_block().rank | (warp_size - 1)), map.jobs - 1);
    const std::int64_t pitch = map.layout.kept.loop[0].stride;
    if (IsMatrix && first <= last)
      reader<Input>::prefetch(in, first * pitch, last * pitch + map.length, lane);
  }

  GPUPRIM_DEVICE void operator()(const task_context<task_base::storage>& context) const {
    const team lanes{linear_block().rank & (map.job_threads - 1), map.job_threads};
    const bool has_job = job_of(linear_block().rank) < map.jobs;
    std::int64_t position = has_job ? job_of(linear_block().rank) : 0;
    identity_t<R> state = reducer.identity();
    if constexpr (IsMatrix) {
      const int length = has_job ? static_cast<int>(map.length) : 0;
      const Input row = slice(in, position * map.layout.kept.loop[0].stride, length);
      state = reduce_range(row, reducer, 0, length, lanes, {});
    } else {
      if (has_job)
        position = this->template absorb_piece<reuse::possible>(state, position, lanes.rank);
      state = merge_teams(reducer, state, lanes);
    }
    if (has_job && lanes.rank == 0) out.put(position, reducer.finish(state));
    context.input_is_read();
  }
};

// One or more blocks for each job.
template <class Input, class R, class Output>
struct long_rows_task : rows_task<Input, R, Output> {
  using base = rows_task<Input, R, Output>;
  using base::in, base::reducer, base::out, base::map;
  using storage = block_storage<identity_t<R>>;

  GPUPRIM_DEVICE int job() const { return linear_grid().rank / map.job_blocks; }
  GPUPRIM_DEVICE team blocks() const {
    return {linear_grid().rank - job() * map.job_blocks, map.job_blocks};
  }
  GPUPRIM_DEVICE int thread() const { return blocks().rank * block_threads + linear_block().rank; }

  // The first tile of each warp's piece.
  GPUPRIM_DEVICE void prefetch() const {
    const std::int64_t begin = warp_of(thread()) * map.piece;
    if (begin >= map.length) return;
    const auto first =
        map.layout.kept.locate(job()).offset + map.layout.reduced.locate(begin).offset;
    const auto last = min_of(first + warp_size * batch_size<reader<Input>>, in.size);
    reader<Input>::prefetch(in, first, last, lane_of(thread()));
  }

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    identity_t<R> state = reducer.identity();
    const std::int64_t position = this->template absorb_piece<reuse::none>(state, job(), thread());
    context.input_is_read();
    const meeting<identity_t<R>> of_job(context.scratch, blocks(), {job(), job() * map.job_blocks});
    grid_merge(reducer, state, linear_block(), of_job, context.storage,
               [&](const identity_t<R>& total) { out.put(position, reducer.finish(total)); });
  }
};

template <class Input, class R, class Output>
void reduce_rows(const runtime::call& call, const Input& in, const R& reducer, const Output& out,
                 const axes_layout& layout) {
  using long_rows = long_rows_task<Input, R, Output>;
  const rows_plan plan =
      plan_rows(layout, traits_of<Input, R>(), device_for<long_rows>(call), call.tuning().rows);
  const rows_task<Input, R, Output> rows{{}, in, reducer, out, plan.map};
  if (plan.map.job_threads > warp_size) {
    run(call, long_rows{rows}, plan.launch);
  } else if (is_matrix(layout)) {
    run(call, short_rows_task<true, Input, R, Output>{rows}, plan.launch);
  } else {
    run(call, short_rows_task<false, Input, R, Output>{rows}, plan.launch);
  }
}

}  // namespace algorithm
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim
