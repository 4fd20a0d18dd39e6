// op::partial and merge, which carry a reduction across arrays, streams and ranks.
#pragma once

#include <gpuprim/op/adaptor.cuh>

namespace gpuprim {
namespace detail {

template <class Inner>
struct unfinished : adaptor<Inner> {
  GPUPRIM_DEVICE identity_t<Inner> finish(const identity_t<Inner>& s) const { return s; }
};

// Its elements are states of Inner.
template <class Inner>
struct merging {
  static constexpr bool commutative = is_commutative<Inner>;
  static constexpr bool uses_index = false;
  static constexpr bool coherent_loads = has_coherent_loads<Inner>;
  using state = identity_t<Inner>;

  Inner inner;

  GPUPRIM_DEVICE state identity() const { return inner.identity(); }
  GPUPRIM_DEVICE void absorb(state& s, const state& x, std::int64_t) const { s = merge(s, x); }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    return inner.merge(left, right);
  }
  GPUPRIM_DEVICE finish_t<Inner> finish(const state& s) const { return inner.finish(s); }
};

template <class T, class Op>
struct merge_operator {
  Op inner;

  template <class State>
  GPUPRIM_HOST_DEVICE accept_if<std::is_same_v<State, state_t<T, Op>>, merging<bound_t<T, Op>>>
  bind() const {
    static_assert(std::is_same_v<State, state_t<T, Op>>,
                  "gpuprim: the input of op::merge<T>(op) must hold gpu::state_t<T, Op>, as "
                  "op::partial(op) gives it.");
    if constexpr (std::is_same_v<State, state_t<T, Op>>) {
      return {bind_to<T>(inner)};
    } else {
      return {};
    }
  }
};

// The unfinished reduction of one piece of a longer input, with the whole input's indices.
// The piece starts at first + *first_on_device; the pointer may be null.
template <class T, class Inner>
struct piece_of : unfinished<Inner> {
  std::int64_t first;
  const std::int64_t* first_on_device;

  template <class State>
  GPUPRIM_DEVICE void absorb(State& s, const T& x, std::int64_t index) const {
    absorb_one(this->inner, s, x, start() + index);
  }

  template <class State, int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(State& s, const batch<T, N>& xs, Indices index_of) const {
    const std::int64_t shift = start();
    absorb_many(this->inner, s, xs, [&](int k) { return shift + index_of(k); });
  }

  GPUPRIM_DEVICE std::int64_t start() const {
    return first_on_device == nullptr ? first : first + *first_on_device;
  }
};

}  // namespace detail

namespace op {

// The unfinished gpu::state_t<T, Op> of `inner`.
template <class Op>
GPUPRIM_HOST_DEVICE detail::adapted_operator<detail::unfinished, Op> partial(Op inner) {
  return {inner};
}

// Finishes `inner` over an input of its states, which came from elements of type T.
template <class T, class Op>
GPUPRIM_HOST_DEVICE detail::merge_operator<T, Op> merge(Op inner) {
  return {inner};
}

}  // namespace op
}  // namespace gpuprim
