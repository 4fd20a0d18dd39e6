// Many arrays in one launch. Their table travels in the kernel's parameters, so a call copies
// nothing to the device and can be captured as it is.
#pragma once

#include <gpuprim/engine/flat.cuh>
#include <gpuprim/engine/transform.cuh>

namespace gpuprim {
namespace detail {

template <class Entry, int MostEntries = 512>
struct job_table {
  // Larger parameters would slow the launch more than a second one does.
  static constexpr int capacity = min_of(MostEntries, 12288 / size_of<Entry>);

  int count = 0;
  batch<int, capacity + 1> first_block;
  batch<Entry, capacity> entry;

  job_table() { first_block[0] = 0; }

  int blocks() const { return first_block[count]; }
  bool has_room(std::int64_t more_blocks) const {
    return count < capacity && blocks() + more_blocks <= INT32_MAX;
  }
  void push(const Entry& job, std::int64_t job_blocks) {
    first_block[count + 1] = blocks() + static_cast<int>(job_blocks);
    entry[count++] = job;
  }

  GPUPRIM_DEVICE int job_of(int block) const {
    int low = 0;
    for (int high = count; high - low > 1;) {
      const int middle = (low + high) / 2;
      (first_block[middle] <= block ? low : high) = middle;
    }
    return low;
  }
  GPUPRIM_DEVICE team blocks_of(int job, int block) const {
    return {block - first_block[job], first_block[job + 1] - first_block[job]};
  }
};

// As many arrays as a default workspace has counters for.
template <class Input, class R>
using reduce_table =
    job_table<Input,
              min_of(512, static_cast<int>(workspace::default_bytes / 32) / counters_per_job<R>())>;

template <class Input, class Output>
struct transform_job {
  Input in;
  Output out;
};

// Elements to a block: enough blocks for several waves, and at least a few batches for each thread.
inline std::int64_t plan_batch_share(std::int64_t elements, int arrays, work_traits work,
                                     device_shape device) {
  const std::int64_t resident = device.resident_blocks();
  const std::int64_t blocks = clamped(work.most_partials() - arrays, 1, 8 * resident);
  const std::int64_t tile = block_threads * work.batch;
  return round_up(
      max_of(divide_up(elements, blocks), clamped(elements / resident, tile, 4 * tile)), tile);
}

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace engine {

template <class Table, class R, class Output>
__global__ void GPUPRIM_LAUNCH_BOUNDS(detail::block_threads, detail::blocks_per_multiprocessor)
    reduce_batch_kernel(const GPUPRIM_GRID_CONSTANT Table table, const R reducer, const Output out,
                        const std::int64_t first_result, const workspace_ref scratch) {
  using namespace detail;
  const int job = table.job_of(linear_grid().rank);
  const auto in = table.entry[job];
  const team blocks = table.blocks_of(job, linear_grid().rank);
  reduce_job(in, reducer,
             meeting_in<identity_t<R>>(scratch, blocks, job * counters_per_job<R>(),
                                       has_block_state<R> ? 0 : table.first_block[job]),
             {blocks, 0, in.size}, {/*starts_next_early=*/true}, [&](const identity_t<R>& total) {
               out.put(first_result + job, reducer.finish(total));
               post_receipt(scratch);
             });
}

template <class Table, class F>
__global__ void GPUPRIM_LAUNCH_BOUNDS(detail::block_threads, detail::blocks_per_multiprocessor)
    transform_batch_kernel(const GPUPRIM_GRID_CONSTANT Table table, const F f) {
  const int block = detail::linear_grid().rank;
  const int job = table.job_of(block);
  const auto arrays = table.entry[job];
  detail::transform_tile_at(arrays.in, arrays.out, f, table.blocks_of(job, block));
}

template <class Input, class R, class Output>
GPUPRIM_LAUNCHER void reduce_batch(const runtime::call& call, const std::vector<Input>& ins,
                                   const R& reducer, const Output& out) {
  using table_type = detail::reduce_table<Input, R>;
  constexpr auto kernel = reduce_batch_kernel<table_type, R, Output>;
  constexpr detail::work_traits work = detail::traits_of<Input, R>();

  // Everything is planned first, so that a workspace that is too small is refused before any
  // launch.
  std::vector<table_type> tables;
  std::size_t scratch_bytes = 0;
  for (std::size_t first = 0; first < ins.size(); first += table_type::capacity) {
    const span<const Input> group{&ins[first],
                                  detail::min_of(ins.size() - first, table_type::capacity)};
    std::int64_t elements = 0;
    for (const Input& in : group) elements += in.size;
    const std::int64_t share =
        detail::plan_batch_share(elements, table_type::capacity, work, call.device_for<kernel>());
    table_type& table = tables.emplace_back();
    for (const Input& in : group) {
      table.push(in, detail::max_of(detail::divide_up(in.size, share), 1));
    }
    if (table.blocks() > table.count) {
      scratch_bytes = detail::max_of(
          scratch_bytes, work.scratch_bytes(table.count * detail::counters_per_job<R>(),
                                            detail::has_block_state<R> ? 0 : table.blocks()));
    }
  }

  const runtime::scratch_lease lease = call.scratch(scratch_bytes, out.size);
  std::int64_t first_result = 0;
  for (const table_type& table : tables) {
    call.launch<kernel, Input, R, Output>({table.blocks(), detail::block_threads}, table, reducer,
                                          out, first_result, lease.scratch);
    first_result += table.count;
  }
}

template <class Input, class Output, class F>
GPUPRIM_LAUNCHER void transform_batch(const runtime::call& call,
                                      const std::vector<detail::transform_job<Input, Output>>& jobs,
                                      const F& f) {
  using table_type = detail::job_table<detail::transform_job<Input, Output>>;
  table_type table;
  const auto flush = [&] {
    if (table.count == 0) return;
    call.launch<transform_batch_kernel<table_type, F>, Input, Output, F>(
        {table.blocks(), detail::block_threads}, table, f);
    table.count = 0;
  };
  for (const auto& job : jobs) {
    const std::int64_t tiles =
        detail::divide_up(job.in.size, detail::transform_tile<Input, Output>);
    if (!table.has_room(tiles)) flush();
    if (tiles > 0) table.push(job, tiles);
  }
  flush();
}

}  // namespace engine
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim
