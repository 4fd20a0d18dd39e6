// The operator interface. An operator for elements of type T has
//
//   State  identity() const;
//   void   absorb(State& state, T x, std::int64_t index) const;
//   State  merge(State left, State right) const;
//   Result finish(State state) const;
//
// One that serves many types has `template <class T> Bound bind() const` instead, which returns
// such an operator. hooks.cuh lists the optional members.
#pragma once

#include <gpuprim/core/hooks.cuh>
#include <gpuprim/core/tuple.cuh>
#include <gpuprim/platform/arithmetic.cuh>

namespace gpuprim {
namespace detail {

template <class Op, class T>
using bind_call_t = decltype(std::declval<const Op&>().template bind<T>());
template <class Op, class T>
using bind_result_t = evaluated_t<bind_call_t, Op, T>;
template <class Op>
using identity_call_t = bare_t<decltype(std::declval<const Op&>().identity())>;
template <class Op>
using identity_t = evaluated_t<identity_call_t, Op>;
template <class Op>
using finish_call_t =
    bare_t<decltype(std::declval<const Op&>().finish(std::declval<identity_t<Op>>()))>;
template <class Op>
using finish_t = evaluated_t<finish_call_t, Op>;
template <class Op>
using merge_t = decltype(std::declval<const Op&>().merge(std::declval<identity_t<Op>>(),
                                                         std::declval<identity_t<Op>>()));
template <class Op, class... Ts>
using absorb_t = decltype(std::declval<const Op&>().absorb(
    std::declval<identity_t<Op>&>(), std::declval<const Ts&>()..., std::int64_t{}));

template <class Op, class T>
inline constexpr bool absorbs_members = false;
template <class Op, class... Ts>
inline constexpr bool absorbs_members<Op, zipped<Ts...>> = compiles<absorb_t, Op, Ts...>;

template <class Op, class T>
inline constexpr bool is_operator_for = compiles<merge_t, Op> && compiles<finish_t, Op> &&
                                        (compiles<absorb_t, Op, T> || absorbs_members<Op, T>);

// Stands in after a failed static_assert, so that its sentence is the only error.
struct rejected_operator {
  template <class State, class T>
  GPUPRIM_DEVICE void absorb(State&, const T&, std::int64_t) const {}
  GPUPRIM_DEVICE int identity() const { return 0; }
  GPUPRIM_DEVICE int merge(int, int) const { return 0; }
  GPUPRIM_DEVICE int finish(int) const { return 0; }
};
template <class Op>
inline constexpr bool is_rejected = std::is_base_of_v<rejected_operator, Op>;

template <class Op, class T, class = void>
struct binding {
  static constexpr bool valid = is_operator_for<Op, T>;
  static_assert(valid,
                "gpuprim: this is not an operator for these elements; pass one from gpu::op, wrap "
                "a binary function in gpu::op::fold(identity, f), or give your type identity(), "
                "absorb(state, x, index), merge(left, right) and finish(state).");
  using type = std::conditional_t<valid, Op, rejected_operator>;
};
template <class Op, class T>
struct binding<Op, T, std::void_t<bind_result_t<Op, T>>> {
  using type = bind_result_t<Op, T>;
};

// Op, made specific to elements of type T. The layers below call such an operator a reducer.
template <class T, class Op>
using bound_t = typename binding<bare_t<Op>, bare_t<T>>::type;

template <class T, class Op>
GPUPRIM_HOST_DEVICE bound_t<T, Op> bind_to([[maybe_unused]] const Op& op) {
  static_assert(copies_as_bytes<identity_t<bound_t<T, Op>>>,
                "gpuprim: an operator's state must be trivially copyable.");
  if constexpr (compiles<bind_result_t, Op, T>) {
    return op.template bind<T>();
  } else if constexpr (is_rejected<bound_t<T, Op>>) {
    return {};
  } else {
    return op;
  }
}

// The base of a built-in operator. Rule<T> names its reducer, and asserts that T makes sense.
template <template <class> class Rule>
struct built_in {
  template <class T>
  GPUPRIM_HOST_DEVICE typename Rule<T>::type bind() const {
    return {};
  }
};
template <bool Accepted, class Reducer>
using accept_if = std::conditional_t<Accepted, Reducer, rejected_operator>;

// The base of a built-in reducer that cares for neither order nor indices.
struct orderless {
  static constexpr bool commutative = true;
  static constexpr bool uses_index = false;
  static constexpr bool coherent_loads = true;
};

template <class R, class State, class... Ts, std::size_t... Index>
GPUPRIM_DEVICE void absorb_members(const R& reducer, State& state, const zipped<Ts...>& xs,
                                   std::int64_t index, std::index_sequence<Index...>) {
  reducer.absorb(state, gpuprim::get<Index>(xs)..., index);
}

template <class R, class State, class T>
GPUPRIM_DEVICE void absorb_one(const R& reducer, State& state, const T& x, std::int64_t index) {
  reducer.absorb(state, x, index);
}
template <class R, class State, class... Ts>
GPUPRIM_DEVICE void absorb_one(const R& reducer, State& state, const zipped<Ts...>& xs,
                               std::int64_t index) {
  if constexpr (compiles<absorb_t, R, zipped<Ts...>>) {
    reducer.absorb(state, xs, index);
  } else {
    absorb_members(reducer, state, xs, index, std::index_sequence_for<Ts...>{});
  }
}

// xs[k] has the index index_of(k), which ascends with k.
template <class R, class State, class T, int N, class Indices>
GPUPRIM_DEVICE void absorb_many(const R& reducer, State& state, const batch<T, N>& xs,
                                const Indices& index_of) {
  if constexpr (N > longest_batch<R> && N % 2 == 0) {
    const auto halves = from_bytes_of<batch<batch<T, N / 2>, 2>>(xs);
    absorb_many(reducer, state, halves[0], index_of);
    absorb_many(reducer, state, halves[1], [&](int k) { return index_of(N / 2 + k); });
  } else if constexpr (N > 1 && compiles<absorb_batch_t, R, State, batch<T, N>, Indices>) {
    reducer.absorb_batch(state, xs, index_of);
  } else {
    GPUPRIM_UNROLL
    for (int k = 0; k < N; ++k) absorb_one(reducer, state, xs[k], index_of(k));
  }
}

// state(0) ... state(N - 1), merged in order as a balanced tree.
template <int N, class R, class States>
GPUPRIM_DEVICE identity_t<R> merge_all(const R& reducer, const States& state) {
  using state_type = identity_t<R>;
  return tree<N>(
      [&](int k) -> state_type { return state(k); },
      [&](const state_type& left, const state_type& right) { return reducer.merge(left, right); });
}

// For a batch hook's rare way out: calls visit(x) in a loop that stays small. The loop shifts the
// batch along, because indexing it would move it out of registers on the common path too.
// Narrow elements stay packed in words, to spare that path's registers too.
template <class T, int N, class Visit>
GPUPRIM_DEVICE void for_each_slowly(const batch<T, N>& xs, const Visit& visit) {
  using unit = std::conditional_t<sizeof(T) <= 4, std::uint32_t, T>;
  constexpr int count = divide_up(N * size_of<T>, size_of<unit>);
  auto units = from_bytes_of<batch<unit, count>>(xs);
  GPUPRIM_NO_UNROLL
  for (int left = N; left > 0; --left) {
    visit(from_bytes_of<T>(units[0]));
    GPUPRIM_UNROLL
    for (int k = 0; k < count; ++k) {
      const unit next = units[min_of(k + 1, count - 1)];
      if constexpr (sizeof(T) < 4) {
        units[k] = funnel_right(units[k], next, 8 * sizeof(T));
      } else {
        units[k] = next;
      }
    }
  }
}

}  // namespace detail

using detail::batch;

// What Op carries while it reduces elements of type T, and what it finally gives.
template <class T, class Op>
using state_t = detail::identity_t<detail::bound_t<T, Op>>;
template <class T, class Op>
using result_t = detail::finish_t<detail::bound_t<T, Op>>;

}  // namespace gpuprim
