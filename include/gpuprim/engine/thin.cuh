// Reduces very many jobs of a few elements each: short rows, a few short runs, or the columns of a
// few rows. A thread takes several whole jobs, to have enough loads in flight.
#pragma once

#include <gpuprim/engine/axes_layout.cuh>
#include <gpuprim/engine/limits.cuh>

namespace gpuprim {
namespace detail {

// The longest column that a thread had better take alone. The other way, as columns, pays only once
// each load there is wide, and a warp's loads lie together.
inline int longest_thin_column(const axes_layout& layout, work_traits work, int column_width) {
  if (layout.kept.count > 1 && layout.kept.loop[0].extent * work.element_bytes < 128) {
    return work.element_bytes < 4 ? 96 : 48;
  }
  if (work.state_bytes > 8) return 48;
  const int load_bytes = column_width * work.element_bytes;
  return load_bytes >= 16 ? 16 : load_bytes >= 4 ? 24 : 128;
}

// Jobs so short that a thread needs several, and enough of them to go round.
inline bool is_thin(const axes_layout& layout, work_traits work, int column_width) {
  const dimension& run = layout.reduced.loop[0];
  const dimension& inner = layout.kept.loop[0];
  const std::int64_t length = layout.reduced.volume();
  const std::int64_t jobs = layout.kept.volume();
  if (layout.reduced.count > 2 || layout.kept.count > 2 || inner.step != 1) return false;

  if (layout.reduced.count == 2) {
    const bool is_costly = work.state_bytes > 8 || work.element_bytes < 4;
    const bool is_in_order = run.step <= 1;
    return is_in_order && run.extent <= clamped(44 / work.element_bytes, 3, 31) &&
           length <= (is_costly ? 384 : 192) && jobs >= 1024 * (length - 4);
  }

  // Along a longer run, a warp's loads would scatter over too many cache lines.
  const int longest_row = clamped((work.element_bytes < 4 ? 30 : 44) / work.element_bytes, 3, 23);
  const int longest =
      inner.stride == 1 ? longest_thin_column(layout, work, column_width) : longest_row;
  const bool is_narrow = inner.stride == 1 && inner.extent * work.element_bytes <= 16;
  return length <= longest && jobs >= (is_narrow ? 1024 : 2560) * (length - 4);
}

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

struct thin_plan {
  loop_pair jobs;
  loop_pair elements;
};

template <class T, class R>
inline constexpr int thin_jobs =
    power_of_two_below(min_of(min_of(16 / size_of<T>, 64 / size_of<identity_t<R>>), 4));

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace engine {

template <class T, class R, class Output>
__global__ void GPUPRIM_LAUNCH_BOUNDS(detail::block_threads, detail::blocks_per_multiprocessor)
    thin_kernel(const T* data, const R reducer, const Output out, const detail::thin_plan plan) {
  using namespace detail;
  constexpr int jobs = thin_jobs<T, R>;
  constexpr int at_once = 4;
  const std::int64_t first =
      std::int64_t{linear_grid().rank} * (jobs * block_threads) + linear_block().rank;
  if (first >= plan.jobs.count) return;
  const auto my_jobs =
      static_cast<int>(min_of(divide_up(plan.jobs.count - first, block_threads), jobs));
  auto states = batch_of<identity_t<R>, jobs>([&](int) { return reducer.identity(); });
  auto sources = batch_of<const T*, jobs>([&](int j) {
    // Past the last job, a thread loads its first one again.
    const std::int64_t job = first + (j < my_jobs ? j * block_threads : 0);
    const T* source = data + job * plan.jobs.inner.stride;
    return plan.jobs.skip == 0 ? source : source + plan.jobs.inner.rounds_in(job) * plan.jobs.skip;
  });

  kernel_wait{/*starts_next_early=*/true}();
  const auto length = static_cast<int>(plan.elements.count);
  const auto run = static_cast<int>(plan.elements.inner.extent);
  int left_in_run = run;
  GPUPRIM_NO_UNROLL
  for (int done = 0; done < length; done += at_once) {
    batch<batch<T, jobs>, at_once> xs;
    GPUPRIM_UNROLL
    for (int k = 0; k < at_once; ++k) {
      if (k > 0 && done + k >= length) break;
      const bool ends_run = --left_in_run == 0;
      if (ends_run) left_in_run = run;
      const std::int64_t step = plan.elements.inner.stride + (ends_run ? plan.elements.skip : 0);
      GPUPRIM_UNROLL
      for (int j = 0; j < jobs; ++j) {
        xs[k][j] = load_element(sources[j]);
        sources[j] += step;
      }
    }
    if (done + at_once <= length) {
      GPUPRIM_UNROLL
      for (int j = 0; j < jobs; ++j) {
        const auto column = batch_of<T, at_once>([&](int k) { return xs[k][j]; });
        if (j < my_jobs) {
          absorb_many(reducer, states[j], column, [&](int k) { return std::int64_t{done + k}; });
        }
      }
      continue;
    }
    GPUPRIM_UNROLL
    for (int k = 0; k < at_once - 1; ++k) {
      if (k > 0 && done + k >= length) break;
      GPUPRIM_UNROLL
      for (int j = 0; j < jobs; ++j) {
        if (j < my_jobs) absorb_one(reducer, states[j], xs[k][j], done + k);
      }
    }
  }

  GPUPRIM_UNROLL
  for (int j = 0; j < jobs; ++j) {
    if (j < my_jobs) out.put(first + j * block_threads, reducer.finish(states[j]));
  }
}

template <class T, class R, class Output>
GPUPRIM_LAUNCHER void reduce_thin(const runtime::call& call, const T* data, const R& reducer,
                                  const Output& out, const detail::axes_layout& layout) {
  const std::int64_t blocks =
      detail::divide_up(out.size, detail::thin_jobs<T, R> * detail::block_threads);
  call.launch<thin_kernel<T, R, Output>, R, Output>(
      {blocks, detail::block_threads}, data, reducer, out,
      detail::thin_plan{detail::loop_pair(layout.kept), detail::loop_pair(layout.reduced)});
}

}  // namespace engine
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim
