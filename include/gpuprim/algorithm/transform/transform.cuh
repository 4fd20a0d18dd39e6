// Applies a function to every element, with a striped tile to each block.
#pragma once

#include <gpuprim/algorithm/common.cuh>
#include <gpuprim/tile/writer.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

template <class Input, class Output>
struct transform_job {
  using write = writer<Input, Output>;
  using read = typename write::read;
  // Packs to a thread. Where the output is the wider, a full batch of stores would spread too far.
  static constexpr int packs = write::element_bytes > read::element_bytes
                                   ? power_of_two_below(batch_bytes / 2 /
                                                        (read::width * write::element_bytes))
                                   : packs_per_batch<read>;
  static constexpr int tile = block_threads * packs * read::width;

  Input in;
  Output out;

  // One of the tiles that cover the input.
  template <class F>
  GPUPRIM_DEVICE void transform_tile(const F& f, team tiles, previous_kernel_wait wait) const {
    using T = typename Input::value_type;
    const auto image_of = [&](const T& x) { return call_on<call_result_t<F, T>>(f, x); };
    const int thread = linear_block().rank;
    const std::int64_t threads = std::int64_t{tiles.size} * block_threads;
    const auto range = write::packs_of(in, out, warp_size * size_of<uint4>);
    const std::int64_t first =
        range.packs_begin + thread * read::width + std::int64_t{tiles.rank} * tile;

    // The peeled elements go to the last threads, which have the fewest packs.
    std::int64_t peeled = threads - 1 - (std::int64_t{tiles.rank} * block_threads + thread);
    batch<T, 1> x;
    if (peeled < range.peeled_count()) {
      wait();
      x[0] = in.at(range.peeled(peeled));
    }

    if (first < range.packs_end) wait();
    const auto store = [&](const batch<T, read::width>& xs, std::int64_t i) {
      write::store(out, i, [&](int k) { return image_of(xs[k]); });
    };
    visit_tile<read, packs>(in, first, block_threads * read::width, range.packs_end, store);

    GPUPRIM_NO_UNROLL
    while (peeled < range.peeled_count()) {
      out.put(range.peeled(peeled), image_of(x[0]));
      peeled += threads;
      if (peeled < range.peeled_count()) x[0] = in.at(range.peeled(peeled));
    }
  }
};

template <class Input, class Output, class F>
struct transform_task : task_base {
  using job_type = transform_job<Input, Output>;
  static constexpr launch_bounds bounds = bounds_for(block_threads, usual_registers);
  static constexpr bool defers_wait = true;

  job_type job;
  F f;

  GPUPRIM_DEVICE void prefetch() const {
    prefetch_tile<typename job_type::read>(job.in, job_type::tile);
  }
  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    job.transform_tile(f, linear_grid(), context.wait);
  }
};

template <class Input, class Output, class F>
void transform(const runtime::call& call, const Input& in, const Output& out, const F& f) {
  using task = transform_task<Input, Output, F>;
  if (in.size == 0) return;
  launch_plan plan{divide_up(in.size, task::job_type::tile)};
  plan.prefetching_blocks = device_for<task>(call).resident_blocks();
  run(call, task{{}, {in, out}, f}, plan);
}

GPUPRIM_END_PER_BUILD
