// op::filter and skip_nan.
#pragma once

#include <gpuprim/op/adaptor.cuh>
#include <gpuprim/op/sum.cuh>

namespace gpuprim {
namespace detail {

template <class T, class Predicate, class Inner>
struct filtered : adaptor<Inner> {
  static constexpr bool coherent_loads = has_coherent_loads<Predicate> && has_coherent_loads<Inner>;
  static constexpr bool lean = is_lean<Predicate> && is_lean<Inner>;

  Predicate predicate;

  GPUPRIM_HOST_DEVICE filtered<T, Predicate, estimate_t<Inner>> as_estimate() const {
    return {{estimate_of(this->inner)}, predicate};
  }

  template <class State>
  GPUPRIM_DEVICE void absorb(State& s, const T& x, std::int64_t index) const {
    if (call_on<bool>(predicate, x)) absorb_one(this->inner, s, x, index);
  }

  // A batch that passes whole, as most do under skip_nan, keeps the inner reducer's fast path. A
  // pair passes too often by chance, and a warp would then take both ways.
  template <class State, int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(State& s, const batch<T, N>& xs, Indices index_of) const {
    const auto passes = batch_of<bool, N>([&](int k) { return call_on<bool>(predicate, xs[k]); });
    const auto both = [](bool a, bool b) { return a && b; };
    if (N > 2 && tree<N>([&](int k) { return passes[k]; }, both)) {
      absorb_many(this->inner, s, xs, index_of);
      return;
    }
    GPUPRIM_UNROLL
    for (int k = 0; k < N; ++k) {
      if (passes[k]) absorb_one(this->inner, s, xs[k], index_of(k));
    }
  }
};

template <class Predicate, class Op>
struct filter_operator {
  Predicate predicate;
  Op inner;

  template <class T, class Bound = accept_if<takes_element<Predicate, T>,
                                             filtered<T, Predicate, bound_t<T, Op>>>>
  GPUPRIM_HOST_DEVICE Bound bind() const {
    static_assert(takes_element<Predicate, T>,
                  "gpuprim: the predicate of op::filter must take one element, or one argument for "
                  "each span of a zip.");
    if constexpr (takes_element<Predicate, T>) {
      return {{bind_to<T>(inner)}, predicate};
    } else {
      return {};
    }
  }
};

struct has_no_nan {
  static constexpr bool coherent_loads = true;
  static constexpr bool lean = true;

  template <class... Ts>
  GPUPRIM_DEVICE bool operator()(const Ts&... xs) const {
    return !(is_nan(xs) || ...);
  }
};

}  // namespace detail

namespace op {

// `inner` over the elements that pass. Indices stay those of the input.
template <class Predicate, class Op = sum>
GPUPRIM_HOST_DEVICE detail::filter_operator<Predicate, Op> filter(Predicate predicate,
                                                                  Op inner = {}) {
  return {predicate, inner};
}

// `inner` over the elements that are not NaN; in a zip, over those with no NaN member.
template <class Op = sum>
GPUPRIM_HOST_DEVICE detail::filter_operator<detail::has_no_nan, Op> skip_nan(Op inner = {}) {
  return {{}, inner};
}

}  // namespace op
}  // namespace gpuprim
