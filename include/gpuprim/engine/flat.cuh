// Reduces one whole input in one launch.
#pragma once

#include <gpuprim/engine/flat_plan.cuh>
#include <gpuprim/engine/range.cuh>

namespace gpuprim {
namespace detail {

// Some blocks that read a range of the input together.
struct shared_range {
  team blocks;
  std::int64_t begin;
  std::int64_t end;
};

// This block's share of the range, which is the whole input unless the reducer commutes.
template <class Input, class R, class State>
GPUPRIM_DEVICE void absorb_share(const Input& in, const R& reducer, State& state,
                                 const shared_range& range, kernel_wait wait) {
  const team block = linear_block();
  const team blocks = range.blocks;
  if constexpr (is_commutative<R>) {
    absorb_interleaved<reuse::none>(in, reducer, state, range.begin, range.end, {block, blocks}, {},
                                    wait);
  } else {
    // Each warp takes one stretch, so that merging the threads in order keeps the elements' order.
    const team grid{blocks.rank * block.size + block.rank, blocks.size * block.size};
    const std::int64_t stretch =
        round_up(divide_up(in.size, warp_of(grid.size)), warp_size * batch_size<reader<Input>>);
    const std::int64_t begin = min_of(warp_of(grid.rank) * stretch, in.size);
    wait();
    absorb_in_order<teams::together>(in, reducer, state, begin, min_of(begin + stretch, in.size),
                                     {lane_of(block.rank), warp_size}, {});
  }
  let_next_kernel_start();
}

// All the job's blocks call this, and it waits for the previous kernel. One thread of one of them
// calls done(state).
template <class Input, class R, class Done>
GPUPRIM_DEVICE void reduce_job(const Input& in, const R& reducer, const meeting<identity_t<R>>& job,
                               const shared_range& range, kernel_wait wait, const Done& done) {
  const team block = linear_block();
  if constexpr (has_block_state<R>) {
    auto state = R::block_state::template open<Done>(block);
    absorb_share(in, reducer, state, range, wait);
    if (const std::int64_t* tally = grid_tally<Done>(state, block, job.blocks, job.counter)) {
      done(R::block_state::state_of(tally));
    }
  } else {
    identity_t<R> state = reducer.identity();
    absorb_share(in, reducer, state, range, wait);
    if (grid_merge<warps::whole>(reducer, state, block, job)) done(state);
  }
}

// A launch is quicker with one parameter than with several.
template <class Input, class R, class Output>
struct flat_task {
  Input in;
  R reducer;
  Output out;
  workspace_ref scratch;
  first_wave first;
  int prefetched_tiles;
  bool starts_next_early;
};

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
  shared_range range{blocks, 0, task.in.size};
  if constexpr (takes_second_wave<Input, R>) {
    const first_wave first = task.first;
    range =
        blocks.rank < first.blocks
            ? shared_range{{blocks.rank, first.blocks}, 0, first.size}
            : shared_range{{blocks.rank - first.blocks, first.blocks}, first.size, task.in.size};
  }
  reduce_job(task.in, task.reducer, meeting_in<identity_t<R>>(task.scratch, blocks), range,
             {task.starts_next_early}, [&](const identity_t<R>& total) {
               task.out.put(0, task.reducer.finish(total));
               post_receipt(task.scratch);
             });
}

// Checks the operands of a reduction to one value, and returns its output.
template <class Result, class Input, class Out>
auto admit_single(const runtime::call& call, Input& in, const char* in_name, Out& out) {
  auto output = detail::describe_output<Result>(out, call.name());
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
GPUPRIM_LAUNCHER void reduce_flat(const runtime::call& call, const Input& in, const R& reducer,
                                  const Output& out) {
  constexpr detail::work_traits work = detail::traits_of<Input, R>();
  constexpr auto kernel = flat_kernel<Input, R, Output>;
  const detail::device_shape device = call.device_for<kernel>();
  const auto [shape, first] =
      detail::plan_flat(in.size, work, device, detail::takes_second_wave<Input, R>);
  const runtime::scratch_lease lease =
      call.scratch(detail::flat_scratch_bytes<R>(shape.blocks, work), 1);
  // Beside several waves, the next kernel's prefetches would only compete.
  const bool starts_next_early = shape.blocks <= device.resident_blocks(shape.threads);
  call.launch<kernel, Input, R, Output>(
      shape, detail::flat_task<Input, R, Output>{in, reducer, out, lease.scratch, first,
                                                 call.may_prefetch() ? device.multiprocessors : 0,
                                                 starts_next_early});
}

// CUDA may wait for the whole device when it first loads a kernel. This gets that over with.
template <class Input, class R, class Output>
void load_flat(const runtime::call& call, const Input&, const R&, const Output&) {
  call.device_for<flat_kernel<Input, R, Output>>();
}

// Waits for the result.
template <class Input, class R>
detail::finish_t<R> reduce_flat(const runtime::call& call, const Input& in, const R& reducer) {
  return call.wait_for<detail::finish_t<R>>(
      [&](const auto& out) { reduce_flat(call, in, reducer, out); });
}

}  // namespace engine
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim
