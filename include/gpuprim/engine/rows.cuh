// Reduces many jobs whose elements lie in contiguous runs: rows, or the channels of NCHW.
#pragma once

#include <gpuprim/collective/grid.cuh>
#include <gpuprim/engine/range.cuh>
#include <gpuprim/engine/rows_plan.cuh>

namespace gpuprim {
namespace detail {

// The job's threads form teams, and each team absorbs one piece of it. `thread` counts through all
// the job's blocks. Returns where the job's result goes.
template <reuse Reuse = reuse::possible, class T, class R, class State>
GPUPRIM_DEVICE std::int64_t absorb_piece(const span_input<T>& in, const R& reducer, State& state,
                                         const rows_plan& plan, std::int64_t job, int thread) {
  const team lanes{thread & (plan.run_lanes - 1), plan.run_lanes};
  const std::int64_t begin = (thread >> log2_of(lanes.size)) * plan.piece;
  const place start = plan.layout.kept.locate(job);
  const std::int64_t step = plan.layout.reduced.loop[0].step;
  const auto absorb_run = [&](place run, std::int64_t from, std::int64_t to) {
    if (from >= to) return;
    absorb_range<teams::apart, Reuse>(slice(in, start.offset + run.offset + from, to - from),
                                      reducer, state, 0, static_cast<int>(to - from), lanes,
                                      {run.position + from * step, step});
  };
  plan.layout.reduced.for_each_run(begin, min_of(begin + plan.piece, plan.length), absorb_run);
  return start.position;
}

// The first batch of a warp's piece.
template <class T>
GPUPRIM_DEVICE void prefetch_piece(const span_input<T>& in, const rows_plan& plan, std::int64_t job,
                                   int thread) {
  using read = reader<span_input<T>>;
  const std::int64_t begin = warp_of(thread) * plan.piece;
  if (plan.run_lanes < warp_size || begin >= plan.length) return;
  const std::int64_t first =
      plan.layout.kept.locate(job).offset + plan.layout.reduced.locate(begin).offset;
  read::prefetch(in, first, min_of(first + warp_size * batch_size<read>, in.size), lane_of(thread));
}

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace engine {

// A job for each few lanes of a warp. Short rows are bound by instructions, so a plain matrix
// skips the loop nests.
template <bool Matrix, class T, class R, class Output>
__global__ void GPUPRIM_LAUNCH_BOUNDS(detail::block_threads, detail::blocks_per_multiprocessor)
    short_rows_kernel(const detail::span_input<T> in, const R reducer, const Output out,
                      const GPUPRIM_GRID_CONSTANT detail::rows_plan plan) {
  using namespace detail;
  const int thread = linear_block().rank;
  const team lanes{thread & (plan.job_threads - 1), plan.job_threads};
  const int shift = log2_of(plan.job_threads);
  const int jobs_per_round = warp_size >> shift;
  const std::int64_t warp = std::int64_t{linear_grid().rank} * block_warps + warp_of(thread);
  const std::int64_t first = warp * (jobs_per_round * plan.rounds);
  const std::int64_t end = min_of(first + jobs_per_round * plan.rounds, plan.jobs);
  if (Matrix && plan.prefetch && first < end) {
    const std::int64_t pitch = plan.layout.kept.loop[0].stride;
    reader<span_input<T>>::prefetch(in, first * pitch, (end - 1) * pitch + plan.length,
                                    lane_of(thread));
  }
  wait_for_previous_kernel();

  GPUPRIM_NO_UNROLL
  for (int done = 0, jobs = static_cast<int>(end - first); done < jobs; done += jobs_per_round) {
    const int mine = done + (lane_of(thread) >> shift);
    const bool has_job = mine < jobs;
    std::int64_t position = first + (has_job ? mine : 0);
    identity_t<R> state = reducer.identity();
    if constexpr (Matrix) {
      const int length = has_job ? static_cast<int>(plan.length) : 0;
      state = reduce_range(slice(in, position * plan.layout.kept.loop[0].stride, length), reducer,
                           0, length, lanes, {});
    } else {
      if (has_job) position = absorb_piece(in, reducer, state, plan, position, lanes.rank);
      state = merge_teams(reducer, state, lanes);
    }
    if (has_job && lanes.rank == 0) out.put(position, reducer.finish(state));
  }
  let_next_kernel_start();
}

// One or more blocks for each job.
template <class T, class R, class Output>
__global__ void GPUPRIM_LAUNCH_BOUNDS(detail::block_threads, detail::blocks_per_multiprocessor)
    long_rows_kernel(const detail::span_input<T> in, const R reducer, const Output out,
                     const GPUPRIM_GRID_CONSTANT detail::rows_plan plan,
                     const workspace_ref scratch) {
  using namespace detail;
  const team block = linear_block();
  const int job = linear_grid().rank / plan.job_blocks;
  const team blocks{linear_grid().rank - job * plan.job_blocks, plan.job_blocks};
  if (plan.prefetch) prefetch_piece(in, plan, job, blocks.rank * block.size + block.rank);
  wait_for_previous_kernel();

  identity_t<R> state = reducer.identity();
  const std::int64_t position = absorb_piece<reuse::none>(in, reducer, state, plan, job,
                                                          blocks.rank * block.size + block.rank);
  let_next_kernel_start();
  if (grid_merge<warps::whole>(
          reducer, state, block,
          meeting_in<identity_t<R>>(scratch, blocks, job, job * blocks.size))) {
    out.put(position, reducer.finish(state));
    post_receipt(scratch);
  }
}

template <class T, class R, class Output>
GPUPRIM_LAUNCHER void reduce_rows(const runtime::call& call, detail::span_input<T> in,
                                  const R& reducer, const Output& out,
                                  const detail::axes_layout& layout) {
  detail::rows_plan plan = detail::plan_rows(layout, detail::traits_of<detail::span_input<T>, R>(),
                                             call.device_for<long_rows_kernel<T, R, Output>>());
  plan.prefetch = plan.prefetch && call.may_prefetch();
  const detail::launch_shape shape{plan.blocks, detail::block_threads};
  if (plan.job_threads <= detail::warp_size && detail::is_matrix(layout)) {
    call.launch<short_rows_kernel<true, T, R, Output>, R, Output>(shape, in, reducer, out, plan);
  } else if (plan.job_threads <= detail::warp_size) {
    call.launch<short_rows_kernel<false, T, R, Output>, R, Output>(shape, in, reducer, out, plan);
  } else {
    const runtime::scratch_lease lease = call.scratch(plan.scratch_bytes, plan.jobs);
    call.launch<long_rows_kernel<T, R, Output>, R, Output>(shape, in, reducer, out, plan,
                                                           lease.scratch);
  }
}

}  // namespace engine
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim
