// What the adaptors of one operator share.
#pragma once

#include <gpuprim/core/estimate.cuh>
#include <gpuprim/core/operator.cuh>

namespace gpuprim::detail {

template <class Inner, bool = has_block_state<Inner>>
struct with_block_state_of {};
template <class Inner>
struct with_block_state_of<Inner, true> {
  using block_state = block_state_t<Inner>;
};

// A reducer that passes everything on to another; an adaptor derives from it and replaces what
// differs. It holds the other, which may be final. `State` is left open for a block state.
template <class Inner>
struct adaptor : with_block_state_of<Inner> {
  static constexpr bool commutative = is_commutative<Inner>;
  static constexpr bool uses_index = detail::uses_index<Inner>;
  static constexpr bool coherent_loads = has_coherent_loads<Inner>;
  static constexpr bool lean = is_lean<Inner>;
  static constexpr int longest_batch = detail::longest_batch<Inner>;
  using state = identity_t<Inner>;

  Inner inner;

  adaptor() = default;
  GPUPRIM_HOST_DEVICE adaptor(const Inner& reducer) : inner(reducer) {}

  GPUPRIM_DEVICE state identity() const { return inner.identity(); }
  template <class State, class T>
  GPUPRIM_DEVICE void absorb(State& s, const T& x, std::int64_t index) const {
    absorb_one(inner, s, x, index);
  }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    return inner.merge(left, right);
  }
  GPUPRIM_DEVICE finish_t<Inner> finish(const state& s) const { return inner.finish(s); }

  template <class State, class T, int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(State& s, const batch<T, N>& xs, Indices index_of) const {
    absorb_many(inner, s, xs, index_of);
  }
  template <class R = Inner>
  GPUPRIM_DEVICE evaluated_t<merge_warp_t, R> merge_warp(const state& s) const {
    return inner.merge_warp(s);
  }
};

// An operator whose reducer is Adaptor<the reducer of Op>.
template <template <class> class Adaptor, class Op>
struct adapted_operator {
  Op inner;

  template <class T>
  GPUPRIM_HOST_DEVICE Adaptor<bound_t<T, Op>> bind() const {
    return {{bind_to<T>(inner)}};
  }
};

}  // namespace gpuprim::detail
