// op::per_component.
#pragma once

#include <gpuprim/core/components.cuh>
#include <gpuprim/core/elements.cuh>
#include <gpuprim/core/estimate.cuh>
#include <gpuprim/op/sum.cuh>

namespace gpuprim {
namespace detail {

template <class T, class Inner>
struct by_components {
  static constexpr bool commutative = is_commutative<Inner>;
  static constexpr bool uses_index = detail::uses_index<Inner>;
  static constexpr bool coherent_loads = has_coherent_loads<Inner>;
  static constexpr int count = component_count<T>;
  using part = identity_t<Inner>;
  using state = batch<part, count>;
  using result = cuda::std::array<finish_t<Inner>, std::size_t{count}>;

  Inner inner;

  GPUPRIM_HOST_DEVICE by_components<T, estimate_t<Inner>> as_estimate() const {
    return {estimate_of(inner)};
  }

  GPUPRIM_DEVICE state identity() const {
    return batch_of<part, count>([&](int) { return inner.identity(); });
  }
  GPUPRIM_DEVICE void absorb(state& s, const T& x, std::int64_t index) const {
    absorb_batch(s, batch_of<T, 1>([&](int) { return x; }), [index](int) { return index; });
  }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    return batch_of<part, count>([&](int c) { return inner.merge(left[c], right[c]); });
  }
  GPUPRIM_DEVICE result finish(const state& s) const {
    return from_bytes_of<result>(
        batch_of<finish_t<Inner>, count>([&](int c) { return inner.finish(s[c]); }));
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<T, N>& xs, Indices index_of) const {
    const auto all = elements_in<component_t<T>, N * count>(xs);
    GPUPRIM_UNROLL
    for (int c = 0; c < count; ++c) {
      const auto value = [&](int k) { return all[k * count + c]; };
      absorb_many(inner, s[c], batch_of<component_t<T>, N>(value), index_of);
    }
  }
};

template <class Part, std::size_t N>
struct verdict<cuda::std::array<Part, N>> {
  using parts = cuda::std::array<Part, N>;
  using value = typename verdict<Part>::result;
  using result = cuda::std::array<value, N>;
  static constexpr int count = static_cast<int>(N);

  GPUPRIM_DEVICE static bool is_certain(const parts& first) {
    return tree<count>([&](int c) { return verdict<Part>::is_certain(components_of(first)[c]); },
                       [](bool left, bool right) { return left && right; });
  }
  GPUPRIM_DEVICE static result accepted(const parts& first) {
    return from_bytes_of<result>(batch_of<value, count>(
        [&](int c) { return verdict<Part>::accepted(components_of(first)[c]); }));
  }
  GPUPRIM_DEVICE static result mended(const parts& first, const result& redone) {
    return from_bytes_of<result>(batch_of<value, count>([&](int c) {
      return verdict<Part>::mended(components_of(first)[c], components_of(redone)[c]);
    }));
  }
};

template <class T, class Op, bool = (component_count<T> > 0)>
struct per_component_rule : type_is<by_components<T, bound_t<component_t<T>, Op>>> {};
template <class T, class Op>
struct per_component_rule<T, Op, false> : type_is<rejected_operator> {
  static_assert(sizeof(T) == 0,
                "gpuprim: op::per_component takes CUDA's vectors, such as float3, int4 or __half2, "
                "or a cuda::std::array; for single numbers, pass the operator itself.");
};

template <class Op>
struct per_component_operator {
  Op inner;

  template <class T, class Bound = typename per_component_rule<T, Op>::type>
  GPUPRIM_HOST_DEVICE Bound bind() const {
    if constexpr (is_rejected<Bound>) {
      return {};
    } else {
      return {bind_to<component_t<T>>(inner)};
    }
  }
};

}  // namespace detail

namespace op {

// `inner` on each component of a vector or array. The result is a cuda::std::array of its results.
template <class Op = sum>
GPUPRIM_HOST_DEVICE detail::per_component_operator<Op> per_component(Op inner = {}) {
  return {inner};
}

}  // namespace op
}  // namespace gpuprim
