// Reduces very many jobs of a few elements each: short rows, or the columns of a few rows. A thread
// takes several whole jobs, to have enough loads in flight.
#pragma once

#include <gpuprim/engine/axes_layout.cuh>
#include <gpuprim/engine/limits.cuh>

namespace gpu {
namespace detail {

// Jobs so short that a thread needs several, and enough of them to go round. Along a longer row, a
// warp's loads would scatter over too many cache lines.
inline bool is_thin(const axes_layout& layout, work_traits work) {
  const dimension& reduced = layout.reduced.loop[0];
  const dimension& kept = layout.kept.loop[0];
  const int longest_row = clamped((work.element_bytes < 4 ? 30 : 44) / work.element_bytes, 3, 23);
  const int longest_column = work.state_bytes <= 8 ? 16 : 64;
  return is_matrix(layout) && reduced.extent <= (kept.stride == 1 ? longest_column : longest_row) &&
         kept.extent >= 2560 * (reduced.extent - 4);
}

template <class T, class R>
inline constexpr int thin_jobs = sizeof(identity_t<R>) <= 16 && sizeof(T) <= 8 ? 4 : 1;

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace engine {

template <class T, class R, class Output>
__global__ void GPUPRIM_LAUNCH_BOUNDS(detail::block_threads, detail::blocks_per_multiprocessor)
    thin_kernel(const T* data, const R reducer, const Output out, const detail::dimension kept,
                const detail::dimension reduced) {
  using namespace detail;
  constexpr int jobs = thin_jobs<T, R>;
  constexpr int at_once = 4;
  wait_for_previous_kernel();
  let_next_kernel_start();
  const std::int64_t first =
      std::int64_t{linear_grid().rank} * (jobs * block_threads) + linear_block().rank;
  if (first >= kept.extent) return;
  const auto my_jobs =
      static_cast<int>(lesser(divide_up(kept.extent - first, block_threads), jobs));
  auto states = batch_of<identity_t<R>, jobs>([&](int) { return reducer.identity(); });

  const T* element = data + first * kept.stride;
  const std::int64_t next_job = block_threads * kept.stride;
  const auto length = static_cast<int>(reduced.extent);
  GPUPRIM_NO_UNROLL
  for (int done = 0; done < length; done += at_once) {
    batch<batch<T, jobs>, at_once> xs;
    GPUPRIM_UNROLL
    for (int k = 0; k < at_once; ++k) {
      if (k > 0 && done + k >= length) break;
      const T* source = element;
      GPUPRIM_UNROLL
      for (int j = 0; j < jobs; ++j) {
        // Past the last job, a thread loads its previous one again.
        if (j > 0 && j < my_jobs) source += next_job;
        xs[k][j] = *source;
      }
      element += reduced.stride;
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
void reduce_thin(const runtime::call& call, const T* data, const R& reducer, const Output& out,
                 const detail::axes_layout& layout) {
  const std::int64_t blocks =
      detail::divide_up(out.size, detail::thin_jobs<T, R> * detail::block_threads);
  call.launch<thin_kernel<T, R, Output>, R, Output>({blocks, detail::block_threads}, data, reducer,
                                                    out, layout.kept.loop[0],
                                                    layout.reduced.loop[0]);
}

}  // namespace engine
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpu
