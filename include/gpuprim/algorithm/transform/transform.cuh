// Applies a function to every element, with a striped tile to each block.
#pragma once

#include <gpuprim/algorithm/common.cuh>
#include <gpuprim/tile/writer.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

template <class Input, class Output>
struct transform_job {
  using write = writer<sliced_t<Input>, Output>;
  using read = typename write::read;
  using T = typename Input::value_type;
  // Packs to a thread. Where the output is the wider, a full batch of stores would spread too far.
  static constexpr int packs = write::to::element_bytes > read::element_bytes
                                   ? power_of_two_below(batch_bytes / 2 /
                                                        (read::width * write::to::element_bytes))
                                   : packs_per_batch<read>;
  static constexpr int tile = block_threads * packs * read::width;

  Input in;
  Output out;

  // A block for each tile. But each takes its time even past a count, so those are fewer.
  std::int64_t blocks_on(device_facts device, const tuning::for_transform& tune) const {
    const std::int64_t tiles = divide_up(in.size, tile);
    return is_counted<Input> ? min_of(tiles, tune.counted_waves * device.resident_blocks()) : tiles;
  }

  // This block's share of out[i] = f(in[i]).
  template <class F>
  GPUPRIM_DEVICE void transform(const F& f, team blocks, previous_kernel_wait wait) const {
    const auto image_of = [&](const T& x, std::int64_t) {
      return call_on<call_result_t<F, T>>(f, x);
    };
    if constexpr (is_counted<Input>) {
      wait();
      const transform_job<sliced_t<Input>, Output> job{settled(in), out};
      const auto tiles = static_cast<int>(divide_up(job.in.size, tile));
      GPUPRIM_NO_UNROLL
      for (int next = blocks.rank; next < tiles; next += blocks.size) {
        job.transform_tile(image_of, {next, tiles}, no_wait{});
      }
    } else {
      transform_tile(image_of, blocks, wait);
    }
  }

  // One of the tiles that cover the input: out[i] = image_of(in[i], i).
  template <class Image, class Wait>
  GPUPRIM_DEVICE void transform_tile(const Image& image_of, team tiles, const Wait& wait) const {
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
      write::store(out, i, [&](int k) { return image_of(xs[k], i + k); });
    };
    visit_tile<read, packs>(in, first, block_threads * read::width, range.packs_end, store);

    GPUPRIM_NO_UNROLL
    while (peeled < range.peeled_count()) {
      out.put(range.peeled(peeled), image_of(x[0], range.peeled(peeled)));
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
    job.transform(f, linear_grid(), context.wait);
  }
};

template <class Input, class Output, class F>
void transform(const runtime::call& call, const Input& in, const Output& out, const F& f) {
  using task = transform_task<Input, Output, F>;
  if (in.size == 0) return;
  const typename task::job_type job{in, out};
  const device_facts device = device_for<task>(call);
  run(call, task{{}, job, f},
      {job.blocks_on(device, call.tuning().transform), block_threads, device.resident_blocks()});
}

GPUPRIM_END_PER_BUILD
