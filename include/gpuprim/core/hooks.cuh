// Every optional member of an operator. Each has a default that is always right, and
// docs/operators.md describes them for users.
#pragma once

#include <gpuprim/core/utility.cuh>

namespace gpuprim::detail {

// `commutative`: elements may come in any order.
template <class R, class = void>
inline constexpr bool is_commutative = false;
template <class R>
inline constexpr bool is_commutative<R, std::enable_if_t<R::commutative>> = true;

// `uses_index`: absorb looks at its index.
template <class R, class = void>
inline constexpr bool uses_index = true;
template <class R>
inline constexpr bool uses_index<R, std::enable_if_t<!R::uses_index>> = false;

// `coherent_loads`: the code has no non-coherent load, so its launch may overlap another.
template <class R, class = void>
inline constexpr bool has_coherent_loads = false;
template <class R>
inline constexpr bool has_coherent_loads<R, std::enable_if_t<R::coherent_loads>> = true;

// `lean`: a batch and the state fit in 32 registers, which doubles the threads that a GPU holds.
template <class R, class = void>
inline constexpr bool is_lean = false;
template <class R>
inline constexpr bool is_lean<R, std::enable_if_t<R::lean>> = true;

// `absorb_batch`: takes several elements at once.
template <class R, class State, class Batch, class Indices>
using absorb_batch_t = decltype(std::declval<const R&>().absorb_batch(
    std::declval<State&>(), std::declval<const Batch&>(), std::declval<const Indices&>()));

// `longest_batch`: the most elements that absorb_batch takes, if more would not fit in registers.
template <class R, class = void>
inline constexpr int longest_batch = INT32_MAX;
template <class R>
inline constexpr int longest_batch<R, std::void_t<decltype(R::longest_batch)>> = R::longest_batch;

// `merge_warp`: gives all 32 lanes their merged state.
template <class R>
using merge_warp_t =
    decltype(std::declval<const R&>().merge_warp(std::declval<const R&>().identity()));

// `block_state`: stands in for a state too large for registers, once per block, in shared memory.
// collective/tally.cuh says what it must have.
template <class R>
using block_state_t = typename R::block_state;
template <class R>
inline constexpr bool has_block_state = compiles<block_state_t, R>;

// `as_estimate`: gives a cheaper reducer to try first, as core/estimate.cuh describes.
template <class R>
using estimate_call_t = decltype(std::declval<const R&>().as_estimate());

}  // namespace gpuprim::detail
