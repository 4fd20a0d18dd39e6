// op::fuse.
#pragma once

#include <gpuprim/core/estimate.cuh>
#include <gpuprim/core/operator.cuh>

namespace gpuprim {
namespace detail {

template <class T, class Indices, class... Parts>
struct fused;
template <class T, std::size_t... Part, class... Parts>
struct fused<T, std::index_sequence<Part...>, Parts...> {
  static constexpr bool commutative = (is_commutative<Parts> && ...);
  static constexpr bool uses_index = (detail::uses_index<Parts> || ...);
  static constexpr bool coherent_loads = (has_coherent_loads<Parts> && ...);
  using state = tuple<identity_t<Parts>...>;
  using result = tuple<finish_t<Parts>...>;

  tuple<Parts...> parts;

  GPUPRIM_HOST_DEVICE fused<T, std::index_sequence<Part...>, estimate_t<Parts>...> as_estimate()
      const {
    return {tuple<estimate_t<Parts>...>(estimate_of(gpuprim::get<Part>(parts))...)};
  }

  GPUPRIM_DEVICE state identity() const { return state(gpuprim::get<Part>(parts).identity()...); }
  GPUPRIM_DEVICE void absorb(state& s, const T& x, std::int64_t index) const {
    (absorb_one(gpuprim::get<Part>(parts), gpuprim::get<Part>(s), x, index), ...);
  }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    return state(
        gpuprim::get<Part>(parts).merge(gpuprim::get<Part>(left), gpuprim::get<Part>(right))...);
  }
  GPUPRIM_DEVICE result finish(const state& s) const {
    return result(gpuprim::get<Part>(parts).finish(gpuprim::get<Part>(s))...);
  }

  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(state& s, const batch<T, N>& xs, Indices index_of) const {
    (absorb_many(gpuprim::get<Part>(parts), gpuprim::get<Part>(s), xs, index_of), ...);
  }
};

template <class Indices, class... Ops>
struct fuse_operator;
template <std::size_t... Part, class... Ops>
struct fuse_operator<std::index_sequence<Part...>, Ops...> {
  tuple<Ops...> parts;

  template <class T>
  GPUPRIM_HOST_DEVICE fused<T, std::index_sequence<Part...>, bound_t<T, Ops>...> bind() const {
    return {tuple<bound_t<T, Ops>...>(bind_to<T>(gpuprim::get<Part>(parts))...)};
  }
};

}  // namespace detail

namespace op {

// Several operators in one pass over memory. The result is a gpu::tuple of theirs.
template <class... Ops>
GPUPRIM_HOST_DEVICE detail::fuse_operator<std::index_sequence_for<Ops...>, Ops...> fuse(
    Ops... parts) {
  static_assert(sizeof...(Ops) > 0, "gpuprim: op::fuse needs at least one operator.");
  return {tuple<Ops...>(parts...)};
}

}  // namespace op
}  // namespace gpuprim
