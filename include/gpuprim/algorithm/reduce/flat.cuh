// Reduces one whole input in one launch.
#pragma once

#include <gpuprim/algorithm/common.cuh>
#include <gpuprim/algorithm/estimates.cuh>
#include <gpuprim/algorithm/reduce/plan.cuh>
#include <gpuprim/collective/grid.cuh>
#include <gpuprim/collective/tally.cuh>
#include <gpuprim/op/sum.cuh>
#include <gpuprim/tile/range.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

// This block's share of an input that `blocks` read together.
template <class Input, class R, class State, class Context>
GPUPRIM_DEVICE void absorb_share(const Input& in, const R& reducer, State& state, team blocks,
                                 const Context& context) {
  const team block = linear_block();
  if constexpr (is_commutative<R>) {
    absorb_tiles<reuse::none>(in, reducer, state, std::int64_t{0}, in.size, {block, blocks}, {},
                              context.wait);
  } else {
    // Each warp takes one range, so that merging the threads in order keeps the elements' order.
    const team grid{blocks.rank * block.size + block.rank, blocks.size * block.size};
    const std::int64_t length =
        round_up(divide_up(in.size, warp_of(grid.size)), warp_size * batch_size<reader<Input>>);
    const std::int64_t begin = min_of(warp_of(grid.rank) * length, in.size);
    context.wait();
    absorb_in_order<teams::together>(in, reducer, state, begin, min_of(begin + length, in.size),
                                     {lane_of(block.rank), warp_size}, {});
  }
  context.input_is_read();
}

// The base of a task whose blocks share whole inputs.
template <class R, bool = has_block_state<R>>
struct whole_input_task : task_base {
  using storage = block_storage<identity_t<R>>;
  static constexpr int registers = registers_for<R>;
  static constexpr int tally_size = 0;
};
template <class R>
struct whole_input_task<R, true> : task_base {
  using storage = tally_storage<block_state_t<R>>;
  static constexpr int registers = usual_registers;
  static constexpr int tally_size = block_state_t<R>::tally_size;
};

// All the meeting's blocks call this, and one thread of one of them puts result i.
template <class Input, class R, class Output, class Context>
GPUPRIM_DEVICE void reduce_input(const Input& whole, const R& reducer, const Output& out,
                                 std::int64_t i, meeting<identity_t<R>> job,
                                 const Context& context) {
  if (is_counted<Input>) context.wait();
  const sliced_t<Input> in = settled(whole);
  if constexpr (is_counted<Input>) {
    // The blocks that would have nothing to read stay away.
    const int tile = linear_block().size * batch_size<reader<sliced_t<Input>>>;
    job.blocks.size = static_cast<int>(clamped(divide_up(in.size, tile), 1, job.blocks.size));
    if (job.blocks.rank >= job.blocks.size) return;
  }
  const auto put = [&](const identity_t<R>& total) { out.put(i, reducer.finish(total)); };
  if constexpr (has_block_state<R>) {
    auto state = R::block_state::open(context.storage.of_state, linear_block());
    absorb_share(in, reducer, state, job.blocks, context);
    grid_tally(state, linear_block(), job, context.storage, put);
  } else {
    identity_t<R> state = reducer.identity();
    absorb_share(in, reducer, state, job.blocks, context);
    grid_merge(reducer, state, linear_block(), job, context.storage, put);
  }
}

template <class Input, class R, class Output>
struct flat_task : whole_input_task<R> {
  static constexpr launch_bounds bounds = bounds_for(
      most_threads, is_lean_kernel<Input, R> ? lean_registers : whole_input_task<R>::registers);
  static constexpr bool defers_wait = true;

  Input in;
  R reducer;
  Output out;

  GPUPRIM_DEVICE void prefetch() const {
    using read = reader<sliced_t<Input>>;
    prefetch_tile<read>(in, linear_block().size * batch_size<read>);
  }
  template <class Context>
  GPUPRIM_DEVICE void operator()(const Context& context) const {
    reduce_input(in, reducer, out, 0, {context.scratch, linear_grid()}, context);
  }
};

template <class Input, class R, class Output>
void run_flat(const runtime::call& call, const Input& in, const R& reducer, const Output& out) {
  using task = flat_task<Input, R, Output>;
  constexpr work_traits work = traits_of<Input, R>(task::tally_size);
  tuning::for_flat tune = call.tuning().flat;
  if (is_counted<Input>) tune.most_waves = 1;  // each takes its time, however small the count
  run(call, task{{}, in, reducer, out}, plan_flat(in.size, work, device_for<task>(call), tune));
}

template <class Input, class R, class Output>
void reduce_flat(const runtime::call& call, const Input& in, const R& reducer, const Output& out) {
  // One block would redo the whole input, so an estimate is the last resort.
  if constexpr (whole_input_task<R>::registers < most_registers) {
    run_flat(call, in, reducer, out);
  } else {
    reduce_by_estimate(
        reducer, out, [&] { return one_job<Input>{in}; },
        [&](const auto& chosen, const auto& to) { run_flat(call, in, chosen, to); });
  }
}

// Waits for the result.
template <class Input, class R>
finish_t<R> reduce_flat(const runtime::call& call, const Input& in, const R& reducer) {
  return call.wait_for<finish_t<R>>([&](const auto& out) { reduce_flat(call, in, reducer, out); });
}

// Waits only for a counted input.
template <class Input>
std::int64_t size_now(const runtime::call& call, const Input& in) {
  if constexpr (is_counted<Input>) {
    return reduce_flat(call, size_as_input(in), integer_sum<std::int64_t>{});
  } else {
    return in.size;
  }
}

GPUPRIM_END_PER_BUILD
