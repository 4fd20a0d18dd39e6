// op::fold and commutative.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/op/adaptor.cuh>

namespace gpuprim {
namespace detail {

template <class T, class State, class F>
struct folded {
  static constexpr bool uses_index = false;
  static constexpr bool coherent_loads = has_coherent_loads<F>;

  State neutral;
  F function;

  GPUPRIM_DEVICE State identity() const { return neutral; }
  GPUPRIM_DEVICE void absorb(State& s, const T& x, std::int64_t) const {
    s = merge(s, convert<State>(x));
  }
  GPUPRIM_DEVICE State merge(const State& left, const State& right) const {
    return convert<State>(function(left, right));
  }
  GPUPRIM_DEVICE State finish(const State& s) const { return s; }
};

template <class F, class State>
using binary_call_t = returned_t<F, State, State>;

template <class T, class State, class F>
struct fold_rule {
  // fold(0, f) over floats would otherwise truncate each of them, as std::accumulate does.
  static constexpr bool narrows =
      is_real<T> && is_real<State> && !std::is_same_v<State, bool> &&
      (is_float<T> == is_float<State> ? sizeof(State) < sizeof(T) : is_float<T>);
  static constexpr bool holds_element =
      is_real<T> && is_real<State> ? !narrows : std::is_constructible_v<State, const T&>;
  static_assert(holds_element,
                "gpuprim: the identity of op::fold must have a type that holds an element (write "
                "0.0f, not 0, for floats); to convert elements, use gpu::op::map(f, fold).");
  static_assert(!holds_element || compiles<binary_call_t, F, State>,
                "gpuprim: the function of op::fold must take two values of the identity's type.");
  using type = accept_if<holds_element && compiles<binary_call_t, F, State>, folded<T, State, F>>;
};

template <class State, class F>
struct fold_operator {
  State neutral;
  F function;

  template <class T, class Bound = typename fold_rule<T, State, F>::type>
  GPUPRIM_HOST_DEVICE Bound bind() const {
    if constexpr (is_rejected<Bound>) {
      return {};
    } else {
      return {neutral, function};
    }
  }
};

template <class Inner>
struct commuting : adaptor<Inner> {
  static constexpr bool commutative = true;

  GPUPRIM_HOST_DEVICE commuting<estimate_t<Inner>> as_estimate() const {
    return {{estimate_of(this->inner)}};
  }
};

}  // namespace detail

namespace op {

// The associative function f over the elements, in index order. f(identity, x) and f(x, identity)
// must both be x.
template <class State, class F>
GPUPRIM_HOST_DEVICE detail::fold_operator<State, F> fold(State identity, F f) {
  return {identity, f};
}

// `inner`, free to take the elements in any order, which is faster.
template <class Op>
GPUPRIM_HOST_DEVICE detail::adapted_operator<detail::commuting, Op> commutative(Op inner) {
  return {inner};
}

}  // namespace op
}  // namespace gpuprim
