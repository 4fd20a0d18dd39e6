// A block's reduction in a user's kernel, whose result goes to every thread. All kinds share one
// storage: states are written before a barrier and read before the next, and the result is read
// after that. So any call may follow any other at once.
#pragma once

#include <gpuprim/collective/block.cuh>

namespace gpuprim::detail {

using user_result = batch<uint4, 1>;
using user_states = batch<uint4, most_warps - 1>;
template <class State>
using user_block_storage = block_storage<State, size_of<uint4>>;

// The block's one Memory, as a View.
template <class Memory, class View>
GPUPRIM_DEVICE View& user_storage() {
  static_assert(sizeof(View) <= sizeof(Memory));
  return reinterpret_cast<View&>(static_shared_memory<Memory>());
}

// Every thread gets what make() gives thread 0.
template <class T, class Make>
GPUPRIM_DEVICE T broadcast(team block, const Make& make) {
  auto& slot = user_storage<user_result, exchange_slots<T, 1, size_of<user_result>>>();
  if (block.size <= warp_size) sync_block();  // a larger block has met one since the last read
  batch<T, 1> value;
  if (block.rank == 0) value[0] = make();
  return exchange(value[0], slot, {block.rank == 0, 0}, {true, 0}, block_barrier{});
}

template <class R, class State = identity_t<R>>
inline constexpr bool can_rake = is_commutative<R> && (sizeof(State) == 4 || sizeof(State) == 8);

// Shuffles in every warp are what limits a kernel full of reductions. So threads merge only until
// their states fit in the storage, and the first warp rakes those in. For two or more whole warps.
template <class R, class State>
GPUPRIM_DEVICE State block_rake(const R& reducer, State state, team block) {
  constexpr int per_lane = size_of<uint4> / size_of<State>;
  constexpr int half = warp_size / 2;
  auto& states = user_storage<user_states, batch<State, (most_warps - 1) * per_lane>>();
  auto& halves = user_storage<user_result, batch<State, 2>>();
  const int levels = bit_width((block.size - 1) / (warp_size * per_lane));
  State folded = state;
  GPUPRIM_UNROLL
  for (int level = 0; per_lane << level < warp_size; ++level) {
    if (level >= levels) break;
    folded = reducer.merge(folded, shuffle_xor(folded, 1 << level));
  }
  const bool leads = (block.rank & ((1 << levels) - 1)) == 0;
  if (leads && block.rank >= warp_size) states[(block.rank - warp_size) >> levels] = folded;
  sync_block();

  if (block.rank < warp_size) {
    auto loaded = batch_of<State, per_lane>([&](int) { return reducer.identity(); });
    if ((block.rank * per_lane) << levels < block.size - warp_size) {
      loaded = from_bytes_of<decltype(loaded)>(static_shared_memory<user_states>()[block.rank]);
    }
    state = reducer.merge(state, merge_all<per_lane>(reducer, [&](int k) { return loaded[k]; }));
    // Three shuffles at a time take little longer than one.
    GPUPRIM_UNROLL
    for (int bits = 1; bits < half; bits *= 4) {
      state = merge_all<4>(reducer,
                           [&](int k) { return k == 0 ? state : shuffle_xor(state, k * bits); });
    }
    if (block.rank % half == 0) halves[block.rank == 0 ? 0 : 1] = state;
  }
  sync_block();
  return reducer.merge(halves[0], halves[1]);
}

// Any branch that all warps pass costs the rake a tenth of its time, and so does code that takes
// its registers. Other blocks therefore share one branch, and small loops.
template <class R, class State>
GPUPRIM_DEVICE State block_all_merge(const R& reducer, State state, team block) {
  const bool has_whole_warps = block.size % warp_size == 0 && block.size != warp_size;
  if (__builtin_expect(has_whole_warps, true)) return block_rake(reducer, state, block);
  if (block.size == warp_size) return warp_merge<warp_size>(reducer, state, {0, warp_size});

  const auto fold = [&](int count) {
    GPUPRIM_NO_UNROLL
    for (int distance = 1; distance < min_of(count, warp_size); distance *= 2) {
      const State right = shuffle_down(all_lanes, state, distance);
      if (block.rank + distance < count) state = reducer.merge(state, right);
    }
  };
  fold(block.size);
  state = gather_warps(state, block, user_storage<user_states, user_block_storage<State>>());
  fold(warps_in(block));
  return broadcast<State>(block, [&] { return state; });
}

}  // namespace gpuprim::detail
