// A block's reduction in a user's kernel, whose result goes to every thread. All kinds share one
// storage: states are written before a barrier and read before the next, and the result is read
// after that. So any call may follow any other at once.
#pragma once

#include <gpuprim/collective/block.cuh>

namespace gpuprim::detail {

// A word for each thread. With 512 bytes, float sums take up to a fifth longer.
struct user_storage {
  batch<uint4, most_threads / 4> states;
  batch<uint4, 1> result;
};

template <class View>
GPUPRIM_DEVICE View& user_states() {
  return reinterpret_cast<View&>(static_shared_memory<user_storage>().states);
}
template <class View>
GPUPRIM_DEVICE View& user_result() {
  return reinterpret_cast<View&>(static_shared_memory<user_storage>().result);
}

// Every thread gets what make() gives thread 0.
template <class T, class Make>
GPUPRIM_DEVICE T broadcast(team block, const Make& make) {
  auto& slot = user_result<exchange_slots<T, 1, size_of<uint4>>>();
  if (block.size <= warp_size) sync_block();  // a larger block has met one since the last read
  batch<T, 1> value;
  if (block.rank == 0) value[0] = make();
  return exchange(value[0], slot, {block.rank == 0, 0}, {true, 0}, block_barrier{});
}

template <class R, class State = identity_t<R>>
inline constexpr bool can_rake = is_commutative<R> && (sizeof(State) == 4 || sizeof(State) == 8);
template <class R>
inline constexpr bool merges_in_hardware =
    compiles<merge_warp_t, R> && std::is_integral_v<identity_t<R>>;

// The warp merges its states, or each half of it does unless the hardware is quicker. Three
// shuffles at a time take little longer than one.
template <bool Whole, class R, class State>
GPUPRIM_DEVICE State merge_raked(const R& reducer, State state) {
  if constexpr (merges_in_hardware<R>) {
    return reducer.merge_warp(state);
  } else {
    GPUPRIM_UNROLL
    for (int bits = 1; bits < warp_size / 2; bits *= 4) {
      const auto neighbour = [&](int k) { return k == 0 ? state : shuffle_xor(state, k * bits); };
      state = merge_all<4>(reducer, neighbour);
    }
    return Whole ? reducer.merge(state, shuffle_xor(state, warp_size / 2)) : state;
  }
}

// The first one or two warps merge the states of up to so many threads into two halves.
template <int Warps, int Threads, class R, class State>
GPUPRIM_DEVICE void rake_words(const R& reducer, batch<State, 2>& halves, team block) {
  constexpr int per_word = size_of<uint4> / size_of<State>;
  const auto& words = static_shared_memory<user_storage>().states;
  State state = merge_all<Threads / (4 * Warps * warp_size)>(reducer, [&](int round) {
    const int word = round * Warps * warp_size + block.rank;
    auto loaded = batch_of<State, per_word>([&](int) { return reducer.identity(); });
    if (4 * word < block.size) loaded = from_bytes_of<decltype(loaded)>(words[word]);
    return merge_all<per_word>(reducer, [&](int k) { return loaded[k]; });
  });
  state = merge_raked<Warps == 2>(reducer, state);
  if (merges_in_hardware<R> && Warps == 1 && block.rank > 0) state = reducer.identity();
  constexpr unsigned half = Warps * warp_size / 2;
  const auto rank = static_cast<unsigned>(block.rank);
  if (rank % half == 0) halves[static_cast<int>(rank / half)] = state;
}

// Shuffles in every warp are what limits a kernel full of reductions, so the threads leave their
// states in the storage, and one or two warps rake them in. A branch that all warps pass would cost
// a fifth of the time, so only those look at the block's size.
template <class R, class State>
GPUPRIM_DEVICE State block_rake(const R& reducer, State state, team block) {
  constexpr int sharing = size_of<State> / 4;  // threads to a state in the storage
  State* states = &user_states<State>();
  auto& halves = user_result<batch<State, 2>>();
  const State right = sharing == 2 ? shuffle_down(all_lanes, state, 1) : state;
  const bool has_right = sharing == 2 && block.rank + 1 < block.size;
  const State stored = has_right ? reducer.merge(state, right) : state;
  if (block.rank % sharing == 0) states[block.rank / sharing] = stored;
  sync_block();

  const bool is_regular = block.size > warp_size && block.size % 4 == 0;
  if (block.rank < (is_regular && block.size > 256 ? 2 : 1) * warp_size) {
    if (is_regular && block.size <= 256) {
      rake_words<1, 256>(reducer, halves, block);
    } else if (is_regular && block.size <= 512) {
      rake_words<2, 512>(reducer, halves, block);
    } else if (is_regular) {
      rake_words<2, most_threads>(reducer, halves, block);
    } else if (block.size == warp_size) {
      state = merge_raked<true>(reducer, state);
      return is_symmetric<R> ? state : shuffle(all_lanes, state, 0);
    } else {
      state = reducer.identity();
      GPUPRIM_NO_UNROLL
      for (int k = block.rank; k * sharing < block.size; k += warp_size) {
        state = reducer.merge(state, states[k]);
      }
      GPUPRIM_NO_UNROLL
      for (int distance = warp_size / 2; distance > 0; distance /= 2) {
        const State other = shuffle_down(all_lanes, state, distance);
        if (block.rank + distance < block.size) state = reducer.merge(state, other);
      }
      if (block.rank == 0) halves[0] = state;
      if (block.rank == 0) halves[1] = reducer.identity();
    }
  }
  sync_block();
  return reducer.merge(halves[0], halves[1]);
}

}  // namespace gpuprim::detail
