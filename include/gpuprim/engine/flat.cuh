// Reduces one whole input in one launch.
#pragma once

#include <gpuprim/collective/grid.cuh>
#include <gpuprim/engine/limits.cuh>
#include <gpuprim/engine/range.cuh>

namespace gpu {
namespace detail {

// This block's share of an input that `blocks` reduce together.
template <class Input, class R, class State>
GPUPRIM_DEVICE void absorb_share(const Input& in, const R& reducer, State& state, team blocks) {
  const team block = linear_block();
  const team grid{blocks.rank * block.size + block.rank, blocks.size * block.size};
  if constexpr (is_commutative<R>) {
    absorb_range(in, reducer, state, 0, in.size, grid, {});
  } else {
    // Each warp takes one stretch, so that merging the threads in order keeps the elements' order.
    const std::int64_t stretch =
        round_up(divide_up(in.size, warp_of(grid.size)), warp_size * batch_size<reader<Input>>);
    const std::int64_t begin = lesser(warp_of(grid.rank) * stretch, in.size);
    absorb_range(in, reducer, state, begin, lesser(begin + stretch, in.size),
                 {lane_of(block.rank), warp_size}, {});
  }
  let_next_kernel_start();
}

// All the job's blocks call this. One thread of one of them calls done(state).
template <class Input, class R, class Done>
GPUPRIM_DEVICE void reduce_job(const Input& in, const R& reducer, const meeting<identity_t<R>>& job,
                               const Done& done) {
  const team block = linear_block();
  if constexpr (has_block_state<R>) {
    auto state = R::block_state::open(block);
    absorb_share(in, reducer, state, job.blocks);
    if (const std::int64_t* tally = grid_tally(state, block, job.blocks, job.counter)) {
      done(R::block_state::state_of(tally));
    }
  } else {
    identity_t<R> state = reducer.identity();
    absorb_share(in, reducer, state, job.blocks);
    if (grid_merge<warps::whole>(reducer, state, block, job)) done(state);
  }
}

// One block saves the meeting in scratch, so it takes all that it can load at once.
inline launch_shape plan_flat(std::int64_t size, work_traits work, device_shape device) {
  const std::int64_t batches = divide_up(size, work.batch);
  if (batches <= most_threads)
    return {1, round_up(greater(static_cast<int>(batches), 1), warp_size)};
  const std::int64_t most_blocks = lesser(work.most_partials(), resident_blocks(device));
  return {lesser(divide_up(batches, block_threads), most_blocks), block_threads};
}

template <class R>
std::size_t flat_scratch_bytes(std::int64_t blocks, work_traits work) {
  return blocks == 1 ? 0
                     : work.scratch_bytes(counters_per_job<R>(), has_block_state<R> ? 0 : blocks);
}

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace engine {

template <class Input, class R, class Output>
__global__ void GPUPRIM_LAUNCH_BOUNDS(detail::most_threads, 1)
    flat_kernel(const Input in, const R reducer, const Output out, const workspace_ref scratch,
                const bool one_wave) {
  using state = detail::identity_t<R>;
  detail::wait_for_previous_kernel();
  if (one_wave) detail::let_next_kernel_start();
  detail::reduce_job(in, reducer, detail::meeting_in<state>(scratch, detail::linear_grid()),
                     [&](const state& total) {
                       out.put(0, reducer.finish(total));
                       detail::post_receipt(scratch);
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
  const detail::launch_shape shape = detail::plan_flat(in.size, work, call.device());
  const runtime::scratch_lease lease =
      call.scratch(detail::flat_scratch_bytes<R>(shape.blocks, work), 1);
  const bool one_wave = shape.blocks < detail::resident_blocks(call.device());
  call.launch<flat_kernel<Input, R, Output>, Input, R, Output>(shape, in, reducer, out,
                                                               lease.scratch, one_wave);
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
