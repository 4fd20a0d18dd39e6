// A block's reduction of a small state that commutes. Shuffles in every warp are what limits a
// kernel full of reductions, so the threads leave their states in shared memory, and one warp
// rakes them in and shuffles.
#pragma once

#include <gpuprim/collective/warp.cuh>
#include <gpuprim/core/numbers.cuh>

namespace gpu::detail {

template <class R>
inline constexpr bool can_rake = is_commutative<R> &&
                                 (sizeof(identity_t<R>) == 4 || sizeof(identity_t<R>) == 8);

template <class R>
inline constexpr bool merges_in_hardware = compiles<merge_warp_t, R>&& is_integer<identity_t<R>>;

template <class State, class Result>
struct rake_memory {
  batch<State, most_threads + 4> states;
  batch<Result, 1> result;
};

// Every thread gets the result. It may be called again at once.
template <class R, class State>
GPUPRIM_DEVICE finish_t<R> block_rake(const R& reducer, State state, team block) {
  constexpr int per_load = 16 / size_of<State>;
  constexpr int per_round = warp_size * per_load;
  auto& memory = shared<rake_memory<State, finish_t<R>>>();
  memory.states[block.rank] = state;
  if (block.rank < per_load - 1) memory.states[block.size + block.rank] = reducer.identity();
  sync_block();

  if (block.rank < warp_size) {
    const auto merge = [&](const State& left, const State& right) {
      return reducer.merge(left, right);
    };
    const auto round = [&](int k) {
      auto states = batch_of<State, per_load>([&](int) { return reducer.identity(); });
      if (block.rank * per_load < block.size - k * per_round) {
        states = from_bytes_of<decltype(states)>(
            reinterpret_cast<const uint4*>(&memory.states)[k * warp_size + block.rank]);
      }
      return tree<per_load>([&](int s) { return states[s]; }, merge);
    };
    constexpr int first_rounds = 256 / per_round;
    const State raked = tree<first_rounds>(round, merge);
    state = block.size > 1 ? raked : state;  // a lone thread cannot have padded its load
    // A few loads at a time, to spare the caller's registers.
    GPUPRIM_NO_UNROLL
    for (int k = first_rounds; k * per_round < block.size; k += 3) {
      state = merge(state, tree<3>([&](int more) { return round(k + more); }, merge));
    }

    if (merges_in_hardware<R> && block.size >= warp_size) {
      state = merge_lanes(reducer, state, {block.rank, warp_size}, all_lanes);
    } else {
      GPUPRIM_UNROLL
      for (int distance = warp_size / 2; distance > 0; distance /= 2) {
        const State right = shuffle_down(all_lanes, state, distance);
        if (block.rank + distance < block.size) state = merge(state, right);
      }
    }
    if (block.rank == 0) memory.result[0] = reducer.finish(state);
  }
  sync_block();
  return memory.result[0];
}

}  // namespace gpu::detail
