// Calls a function for each index. That may be any amount of work, so a thread takes more than one
// only once the GPU is full.
#pragma once

#include <gpuprim/algorithm/common.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

template <class F>
struct for_each_task : task_base {
  static constexpr launch_bounds bounds = bounds_for(block_threads, most_registers);

  F f;
  std::int64_t size;
  int tile;

  GPUPRIM_DEVICE void operator()(const task_context<storage>&) const {
    const std::int64_t first = std::int64_t{linear_grid().rank} * tile;
    const auto count = static_cast<int>(min_of(size - first, tile));
    GPUPRIM_NO_UNROLL
    for (int k = linear_block().rank; k < count; k += block_threads) {
      static_cast<void>(f(first + k));
    }
  }
};

template <class F>
void for_each(const runtime::call& call, std::int64_t size, const F& f) {
  if (size == 0) return;
  const std::int64_t threads = block_threads * device_for<for_each_task<F>>(call).resident_blocks();
  const auto each =
      static_cast<int>(min_of(divide_up(size, threads), call.tuning().transform.most_indices));
  const int tile = each * block_threads;
  run(call, for_each_task<F>{{}, f, size, tile}, {divide_up(size, tile)});
}

GPUPRIM_END_PER_BUILD
