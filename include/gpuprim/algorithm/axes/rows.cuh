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

  struct job_range {
    std::int64_t first;
    std::int64_t end;
  };
  GPUPRIM_DEVICE job_range jobs_of_warp() const {
    const int count = (warp_size >> log2_of(map.job_threads)) * map.rounds;
    const auto warp = std::int64_t{linear_grid().rank} * block_warps + warp_of(linear_block().rank);
    return {warp * count, min_of(warp * count + count, map.jobs)};
  }

  GPUPRIM_DEVICE void prefetch() const {
    const job_range jobs = jobs_of_warp();
    const std::int64_t pitch = map.layout.kept.loop[0].stride;
    if (!IsMatrix || jobs.first >= jobs.end) return;
    reader<Input>::prefetch(in, jobs.first * pitch, (jobs.end - 1) * pitch + map.length,
                            lane_of(linear_block().rank));
  }

  GPUPRIM_DEVICE void operator()(const task_context<task_base::storage>&) const {
    const int lane = lane_of(linear_block().rank);
    const team lanes{lane & (map.job_threads - 1), map.job_threads};
    const int shift = log2_of(lanes.size);
    const job_range jobs = jobs_of_warp();
    const auto count = static_cast<int>(jobs.end - jobs.first);
    GPUPRIM_NO_UNROLL
    for (int done = 0; done < count; done += warp_size >> shift) {
      const int mine = done + (lane >> shift);
      const bool has_job = mine < count;
      std::int64_t position = jobs.first + (has_job ? mine : 0);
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
    }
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
