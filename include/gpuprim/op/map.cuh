// op::map.
#pragma once

#include <gpuprim/op/adaptor.cuh>
#include <gpuprim/op/sum.cuh>

namespace gpuprim {
namespace detail {

template <class T, class F, class Inner>
struct mapped : adaptor<Inner> {
  static constexpr bool coherent_loads = has_coherent_loads<F> && has_coherent_loads<Inner>;
  static constexpr bool lean = is_lean<F> && is_lean<Inner>;
  using image = call_result_t<F, T>;

  F function;

  GPUPRIM_HOST_DEVICE mapped<T, F, estimate_t<Inner>> as_estimate() const {
    return {{estimate_of(this->inner)}, function};
  }

  template <class State>
  GPUPRIM_DEVICE void absorb(State& s, const T& x, std::int64_t index) const {
    absorb_one(this->inner, s, call_on<image>(function, x), index);
  }

  template <class State, int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(State& s, const batch<T, N>& xs, Indices index_of) const {
    const auto image_of = [&](int k) { return call_on<image>(function, xs[k]); };
    absorb_many(this->inner, s, batch_of<image, N>(image_of), index_of);
  }
};

template <class T, class F, class Op, bool = takes_element<F, T> && !hides_return_type<F>>
struct map_rule : type_is<mapped<T, F, bound_t<call_result_t<F, T>, Op>>> {};
template <class T, class F, class Op>
struct map_rule<T, F, Op, false> : type_is<rejected_operator> {
  static_assert(!hides_return_type<F>,
                "gpuprim: the host cannot see what this __device__ lambda returns; give it a "
                "trailing return type, as in [] __device__ (float x) -> float {...}.");
  static_assert(hides_return_type<F>,
                "gpuprim: the function of op::map must take one element, or one argument for each "
                "span of a zip.");
};

template <class F, class Op>
struct map_operator {
  F function;
  Op inner;

  template <class T, class Bound = typename map_rule<T, F, Op>::type>
  GPUPRIM_HOST_DEVICE Bound bind() const {
    if constexpr (std::is_same_v<Bound, rejected_operator>) {
      return {};
    } else {
      return {{bind_to<call_result_t<F, T>>(inner)}, function};
    }
  }
};

}  // namespace detail

namespace op {

// `inner` over f(x).
template <class F, class Op = sum>
GPUPRIM_HOST_DEVICE detail::map_operator<F, Op> map(F f, Op inner = {}) {
  return {f, inner};
}

}  // namespace op
}  // namespace gpuprim
