// Reduces very many jobs of a few elements each: short rows, a few short runs, or the columns of a
// few rows. A thread takes several whole jobs, to have enough loads in flight.
#pragma once

#include <gpuprim/algorithm/axes/layout.cuh>
#include <gpuprim/algorithm/common.cuh>
#include <gpuprim/tile/strided.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

// Up to two nested loops. Iteration i lies at i * inner.stride, plus `skip` for each round of the
// inner loop before it.
struct loop_pair {
  std::int64_t count;
  dimension inner;
  std::int64_t skip;

  explicit loop_pair(const loop_nest& nest)
      : count(nest.volume()),
        inner(nest.loop[0]),
        skip(nest.count == 1 ? 0 : nest.loop[1].stride - inner.extent * inner.stride) {}
};

template <class Input, class R, class Output>
struct thin_task : task_base {
  using T = typename Input::value_type;
  static constexpr launch_bounds bounds = bounds_for(block_threads, registers_for<R>);

  static constexpr bool defers_wait = true;
  // The members of a zip take a register each.
  static constexpr int element_bytes = max_of(size_of<T>, is_span<Input> ? 1 : 8);
  static constexpr int jobs_each = power_of_two_below(min_of(
      batch_bytes / thin_batch / element_bytes, batch_bytes / size_of<identity_t<R>>, thin_batch));

  Input in;
  R reducer;
  Output out;
  loop_pair jobs;
  loop_pair elements;

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    const std::int64_t first =
        std::int64_t{linear_grid().rank} * (jobs_each * block_threads) + linear_block().rank;
    if (first >= jobs.count) return;
    const auto mine =
        static_cast<int>(min_of(divide_up(jobs.count - first, block_threads), jobs_each));
    using through = walk_in<Input>;
    auto sources = batch_of<typename through::cursor, jobs_each>([&](int j) {
      // Past the last job, a thread loads its first one again.
      const std::int64_t job = first + (j < mine ? j * block_threads : 0);
      const std::int64_t start = job * jobs.inner.stride;
      return through::at(in,
                         jobs.skip == 0 ? start : start + jobs.inner.rounds_in(job) * jobs.skip);
    });
    const std::int64_t in_run = (elements.inner.extent - 1) * elements.inner.stride;
    const auto along_run = through::step_of(in, elements.inner.stride, 0);
    const auto to_next_run =
        through::step_of(in, in_run + elements.inner.stride + elements.skip, in_run);

    context.wait();
    const auto length = static_cast<int>(elements.count);
    const auto run_length = static_cast<int>(elements.inner.extent);
    int left_in_run = run_length;
    auto states = batch_of<identity_t<R>, jobs_each>([&](int) { return reducer.identity(); });
    GPUPRIM_NO_UNROLL
    for (int done = 0; done < length; done += thin_batch) {
      batch<batch<T, jobs_each>, thin_batch> rows;
      GPUPRIM_UNROLL
      for (int k = 0; k < thin_batch; ++k) {
        if (k > 0 && done + k >= length) break;
        const bool ends_run = --left_in_run == 0;
        if (ends_run) left_in_run = run_length;
        auto step = along_run;
        if (ends_run) step = to_next_run;
        rows[k] = batch_of<T, jobs_each>([&](int j) { return through::element(in, sources[j]); });
        GPUPRIM_UNROLL
        for (int j = 0; j < jobs_each; ++j) through::advance(sources[j], step);
      }
      absorb_some_rows<thin_batch>(reducer, states, mine, &rows[0], {length - done, 1, done, 1});
    }

    GPUPRIM_UNROLL
    for (int j = 0; j < jobs_each; ++j) {
      if (j < mine) out.put(first + j * block_threads, reducer.finish(states[j]));
    }
  }
};

template <class Input, class R, class Output>
void reduce_thin(const runtime::call& call, const Input& in, const R& reducer, const Output& out,
                 const axes_layout& layout) {
  using task = thin_task<Input, R, Output>;
  run(call, task{{}, in, reducer, out, loop_pair(layout.kept), loop_pair(layout.reduced)},
      {divide_up(out.size, task::jobs_each * block_threads)});
}

GPUPRIM_END_PER_BUILD
