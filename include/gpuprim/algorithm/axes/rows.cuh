// Reduces many jobs whose elements lie in contiguous runs: rows, or the channels of NCHW.
#pragma once

#include <gpuprim/algorithm/axes/rows_plan.cuh>
#include <gpuprim/algorithm/common.cuh>
#include <gpuprim/collective/grid.cuh>
#include <gpuprim/tile/range.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

// A job gets a few lanes of a warp, or else one or more blocks. Short rows are bound by
// instructions, so those of a plain matrix skip the loop nests.
enum class rows_by { lanes_in_matrix, lanes, blocks };

template <auto By, class Input, class R, class Output>
struct rows_task : task_base {
  using state_type = identity_t<R>;
  using storage =
      std::conditional_t<By == rows_by::blocks, block_storage<state_type>, task_base::storage>;
  static constexpr launch_bounds bounds = bounds_for(block_threads, registers_for<R>);
  static constexpr bool defers_wait = true;

  Input in;
  R reducer;
  Output out;
  rows_mapping map;

  GPUPRIM_DEVICE std::int64_t job_of(int thread) const {
    if (By == rows_by::blocks) return linear_grid().rank / map.job_blocks;
    return (std::int64_t{linear_grid().rank} * block_threads + thread) >> log2_of(map.job_threads);
  }

  // A warp fetches all its rows, or else its first tile.
  GPUPRIM_DEVICE void prefetch_rows(int rank) const {
    const std::int64_t job = job_of(linear_block().rank & -warp_size);
    const std::int64_t begin = warp_of(rank) * map.piece;
    if (By == rows_by::lanes_in_matrix && job < map.jobs) {
      const auto last = min_of(job_of(linear_block().rank | (warp_size - 1)), map.jobs - 1);
      const std::int64_t pitch = map.layout.kept.loop[0].stride;
      source<Input>::prefetch(in, job * pitch, last * pitch + map.length);
    } else if (By == rows_by::blocks && begin < map.length) {
      const auto at = map.layout.kept.locate(job).offset + map.layout.reduced.locate(begin).offset;
      source<Input>::prefetch(
          in, at, min_of(at + warp_size * batch_size<reader<sliced_t<Input>>>, in.size));
    }
  }

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    const std::int64_t job = job_of(linear_block().rank);
    const bool has_job = By == rows_by::blocks || job < map.jobs;
    const team lanes{linear_block().rank & (map.job_threads - 1), map.job_threads};
    const int first_block = By == rows_by::blocks ? static_cast<int>(job) * map.job_blocks : 0;
    const team blocks{By == rows_by::blocks ? linear_grid().rank - first_block : 0, map.job_blocks};
    const int rank = blocks.rank * block_threads + lanes.rank;  // among all the job's threads
    if (context.prefetches) prefetch_rows(rank);
    context.wait();

    std::int64_t position = has_job ? job : 0;
    state_type state = reducer.identity();
    if constexpr (By == rows_by::lanes_in_matrix) {
      const int length = has_job ? static_cast<int>(map.length) : 0;
      const auto row = slice(in, position * map.layout.kept.loop[0].stride, length);
      state = reduce_range(row, reducer, 0, length, lanes, {});
    } else if (has_job) {
      position = absorb_piece(state, job, rank);
    }
    context.input_is_read();

    const auto put = [&](const state_type& total) { out.put(position, reducer.finish(total)); };
    if constexpr (By == rows_by::blocks) {
      const meeting<state_type> of_job(context.scratch, blocks,
                                       {static_cast<int>(job), first_block});
      grid_merge(reducer, state, linear_block(), of_job, context.storage, put);
    } else {
      if (By == rows_by::lanes) state = merge_teams(reducer, state, lanes);
      if (has_job && lanes.rank == 0) put(state);
    }
  }

  // The job's threads form teams, which each absorb a piece of it. Returns where its result goes.
  GPUPRIM_DEVICE std::int64_t absorb_piece(state_type& state, std::int64_t job, int rank) const {
    constexpr reuse lines = By == rows_by::blocks ? reuse::none : reuse::possible;
    const team lanes{rank & (map.run_lanes - 1), map.run_lanes};
    const std::int64_t begin = (rank >> log2_of(lanes.size)) * map.piece;
    const place start = map.layout.kept.locate(job);
    const std::int64_t step = map.layout.reduced.loop[0].step;
    const auto absorb_run = [&](place run, std::int64_t from, std::int64_t to) {
      if (from >= to) return;
      const auto piece = slice(in, start.offset + run.offset + from, to - from);
      absorb_range<teams::apart, lines>(piece, reducer, state, 0, static_cast<int>(piece.size),
                                        lanes, {run.position + from * step, step});
    };
    map.layout.reduced.for_each_run(begin, min_of(begin + map.piece, map.length), absorb_run);
    return start.position;
  }
};

template <class Input, class R, class Output>
void run_rows(const runtime::call& call, const Input& in, const R& reducer, const Output& out,
              const axes_layout& layout) {
  using by_blocks = rows_task<rows_by::blocks, Input, R, Output>;
  using by_lanes = rows_task<rows_by::lanes, Input, R, Output>;
  using in_matrix = rows_task<rows_by::lanes_in_matrix, Input, R, Output>;
  const auto [map, launch] =
      plan_rows(layout, traits_of<Input, R>(), device_for<by_blocks>(call), call.tuning().rows);
  if (map.job_threads > warp_size) return run(call, by_blocks{{}, in, reducer, out, map}, launch);
  if (is_matrix(layout)) return run(call, in_matrix{{}, in, reducer, out, map}, launch);
  run(call, by_lanes{{}, in, reducer, out, map}, launch);
}

template <class Input, class R, class Output>
void reduce_rows(const runtime::call& call, const Input& in, const R& reducer, const Output& out,
                 const axes_layout& layout) {
  if constexpr (!std::is_same_v<decltype(as_runs(in)), Input>) {
    // Strided memory is read as spans if its runs cover the layout's.
    const std::int64_t length = max_of(layout.reduced.loop[0].extent, 1);
    const auto covers = [&](const void*, span<const dimension> loops) {
      return loops[0].stride == 1 && loops[0].extent % length == 0;
    };
    if (all_memory(in, covers)) return run_rows(call, as_runs(in), reducer, out, layout);
  }
  run_rows(call, in, reducer, out, layout);
}

GPUPRIM_END_PER_BUILD
