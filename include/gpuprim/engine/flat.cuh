// Reduces one whole input in one launch.
#pragma once

#include <gpuprim/collective/grid.cuh>
#include <gpuprim/engine/limits.cuh>
#include <gpuprim/engine/range.cuh>

namespace gpu {
namespace detail {

// This block's share of an input that `blocks` reduce together.
template <class Input, class R, class State>
GPUPRIM_DEVICE void absorb_share(const Input& in, const R& reducer, State& state, team blocks,
                                 bool starts_next_early) {
  const team block = linear_block();
  const kernel_wait wait{starts_next_early};
  if constexpr (is_commutative<R>) {
    absorb_interleaved<reuse::none>(in, reducer, state, std::int64_t{0}, in.size, {block, blocks},
                                    {}, wait);
  } else {
    // Each warp takes one stretch, so that merging the threads in order keeps the elements' order.
    const team grid{blocks.rank * block.size + block.rank, blocks.size * block.size};
    const std::int64_t stretch =
        round_up(divide_up(in.size, warp_of(grid.size)), warp_size * batch_size<reader<Input>>);
    const std::int64_t begin = lesser(warp_of(grid.rank) * stretch, in.size);
    wait();
    absorb_in_order<teams::together>(in, reducer, state, begin, lesser(begin + stretch, in.size),
                                     {lane_of(block.rank), warp_size}, {});
  }
  let_next_kernel_start();
}

// All the job's blocks call this, and it waits for the previous kernel. One thread of one of them
// calls done(state).
template <class Input, class R, class Done>
GPUPRIM_DEVICE void reduce_job(const Input& in, const R& reducer, const meeting<identity_t<R>>& job,
                               bool starts_next_early, const Done& done) {
  const team block = linear_block();
  if constexpr (has_block_state<R>) {
    auto state = R::block_state::open(block);
    absorb_share(in, reducer, state, job.blocks, starts_next_early);
    if (const std::int64_t* tally = grid_tally(state, block, job.blocks, job.counter)) {
      done(R::block_state::state_of(tally));
    }
  } else {
    identity_t<R> state = reducer.identity();
    absorb_share(in, reducer, state, job.blocks, starts_next_early);
    if (grid_merge<warps::whole>(reducer, state, block, job)) done(state);
  }
}

inline launch_shape plan_flat(std::int64_t size, work_traits work, device_shape device) {
  // One block saves the meeting in scratch, so it takes all that it can load at once.
  const std::int64_t batches = divide_up(size, work.batch);
  if (batches <= most_threads) {
    return {1, round_up(greater(static_cast<int>(batches), work.least_threads / 4), warp_size)};
  }
  // Otherwise: small blocks until every multiprocessor has one, then larger ones that fill the GPU.
  const int least = greater(work.least_threads, batches <= warp_size * 128 ? 128 : block_threads);
  const int threads = power_of_two_above(
      static_cast<int>(clamped(divide_up(batches, device.multiprocessors), least, most_threads)));
  std::int64_t most_blocks = lesser(work.most_partials(), device.resident_blocks(most_threads));
  if (device.resident_threads > most_threads) {
    // Two blocks to a multiprocessor cover each other's ends. Several waves then cost little, and
    // even out the multiprocessors' speeds.
    const std::int64_t in_a_slot = work.most_partials(runtime::scratch_pool::smallest_slot);
    const std::int64_t waves =
        lesser(in_a_slot, lesser(batches / (2 * most_threads), 8 * most_blocks));
    if (waves >= 4 * most_blocks) most_blocks = waves;
  }
  // A few blocks too many would double up on some multiprocessors, where a second round is quicker.
  if (2 * batches <= 3 * most_threads * device.multiprocessors) {
    most_blocks = lesser(most_blocks, device.multiprocessors);
  }
  return {lesser(divide_up(batches, threads), most_blocks), threads};
}

// A launch is quicker with one parameter than with several.
template <class Input, class R, class Output>
struct flat_task {
  Input in;
  R reducer;
  Output out;
  workspace_ref scratch;
  int prefetched_tiles;
  bool starts_next_early;
};

template <class R>
std::size_t flat_scratch_bytes(std::int64_t blocks, work_traits work) {
  return blocks == 1 ? 0
                     : work.scratch_bytes(counters_per_job<R>(), has_block_state<R> ? 0 : blocks);
}

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace engine {

template <class Input, class R, class Output>
__global__ void GPUPRIM_LAUNCH_BOUNDS(detail::most_threads, (detail::full_blocks<Input, R>))
    flat_kernel(const detail::flat_task<Input, R, Output> task) {
  using namespace detail;
  const team block = linear_block();
  const team blocks = linear_grid();
  if (is_commutative<R> && blocks.rank < task.prefetched_tiles) {
    prefetch_tile<reader<Input>>(task.in, blocks.rank, block.size * batch_size<reader<Input>>);
  }
  reduce_job(task.in, task.reducer, meeting_in<identity_t<R>>(task.scratch, blocks),
             task.starts_next_early, [&](const identity_t<R>& total) {
               task.out.put(0, task.reducer.finish(total));
               post_receipt(task.scratch);
             });
}

// Checks the operands of a reduction to one value, and returns its output.
template <class Result, class Input, class Out>
auto admit_single(const runtime::call& call, Input& in, const char* in_name, Out& out) {
  auto output = detail::describe_output<Result>(out);
  call.require_size(output.size, 1, "out", "it takes the one result");
  call.admit(in, in_name);
  call.admit(output, "out");
  call.require_apart(in, output, in_name, detail::in_place::allowed);
  if constexpr (detail::is_sink<decltype(output)>) {
    return output;
  } else {
    return detail::value_output<Result>{reinterpret_cast<Result*>(output.data), nullptr};
  }
}

template <class Input, class R, class Output>
void reduce_flat(const runtime::call& call, const Input& in, const R& reducer, const Output& out) {
  constexpr detail::work_traits work = detail::traits_of<Input, R>();
  constexpr auto kernel = flat_kernel<Input, R, Output>;
  const detail::device_shape device = call.device_for<kernel>();
  const detail::launch_shape shape = detail::plan_flat(in.size, work, device);
  const runtime::scratch_lease lease =
      call.scratch(detail::flat_scratch_bytes<R>(shape.blocks, work), 1);
  // Beside several waves, the next kernel's prefetches would only compete.
  const bool starts_next_early = shape.blocks <= device.resident_blocks(shape.threads);
  call.launch<kernel, Input, R, Output>(
      shape, detail::flat_task<Input, R, Output>{in, reducer, out, lease.scratch,
                                                 call.may_prefetch() ? device.multiprocessors : 0,
                                                 starts_next_early});
}

// Waits for the result.
template <class Input, class R>
detail::finish_t<R> reduce_flat(const runtime::call& call, const Input& in, const R& reducer) {
  return call.wait_for<detail::finish_t<R>>(
      [&](const auto& out) { reduce_flat(call, in, reducer, out); });
}

}  // namespace engine
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpu
