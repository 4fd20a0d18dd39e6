// op::dot.
#pragma once

#include <gpuprim/op/dot/floating.cuh>
#include <gpuprim/op/map.cuh>

namespace gpuprim {
namespace detail {

// a * b, exactly if they are narrow, and otherwise wrapped to the type of the result.
template <class A, class B>
struct integer_term {
  static constexpr bool coherent_loads = true;
  static constexpr bool is_signed = std::is_signed_v<total_t<A>> || std::is_signed_v<total_t<B>>;
  using word = unsigned_of_size<std::is_same_v<A, B> && sizeof(A) <= 2 ? 4 : 8>;
  using type = std::conditional_t<is_signed, std::make_signed_t<word>, word>;

  GPUPRIM_DEVICE type operator()(A a, B b) const {
    return static_cast<type>(static_cast<word>(a) * static_cast<word>(b));
  }
};

template <class A, class B>
using integer_dot = typename map_rule<zipped<A, B>, integer_term<A, B>, op::sum>::type;

// A pair of T for a plain T, so that result_t<float, op::dot> has a meaning.
template <class T>
using as_pair_t = std::conditional_t<is_zipped<T>, T, zipped<T, T>>;

template <class T>
inline constexpr bool is_number_pair = false;
template <class A, class B>
inline constexpr bool is_number_pair<zipped<A, B>> =
    (is_real<A> && is_real<B>) || (is_complex<A> && std::is_same_v<A, B>);

// Has a reducer's types, and keeps a static_assert the only error.
template <class Reducer>
struct unpaired : Reducer {
  template <class State, class T>
  GPUPRIM_DEVICE void absorb(State&, const T&, std::int64_t) const {}
};

// As built_in, and names the mistake if a single span was passed.
template <template <class> class Rule>
struct built_in_for_pairs {
  template <class T, class Pair = as_pair_t<T>, class Reducer = typename Rule<Pair>::type>
  GPUPRIM_HOST_DEVICE std::conditional_t<is_zipped<T>, Reducer, unpaired<Reducer>> bind() const {
    static_assert(is_zipped<T>, "gpuprim: a dot product needs two inputs; pass gpu::zip(a, b).");
    return {};
  }
};

// One instruction multiplies and adds four pairs of bytes.
template <class T>
struct byte_dot : integer_dot<T, T> {
  template <int N, class Indices>
  GPUPRIM_DEVICE void absorb_batch(std::uint64_t& sum, const batch<zipped<T, T>, N>& pairs,
                                   Indices) const {
    sum += static_cast<std::uint64_t>(narrow_products(factors_of<0>(pairs), factors_of<1>(pairs)));
  }
};

template <class Pair, class = void>
struct number_dot;
template <class A, class B>
struct number_dot<zipped<A, B>, std::enable_if_t<is_integer<A> && is_integer<B>>>
    : std::conditional<std::is_same_v<A, B> && sizeof(A) == 1, byte_dot<A>, integer_dot<A, B>> {};
template <class A, class B>
struct number_dot<zipped<A, B>, std::enable_if_t<is_float<A> || is_float<B>>>
    : type_is<real_dot<A, B>> {};
template <class A, class B>
struct number_dot<zipped<A, B>, std::enable_if_t<is_complex<A>>> : type_is<complex_dot<A>> {};

template <class Pair>
struct dot_rule
    : std::conditional_t<is_number_pair<Pair>, number_dot<Pair>, type_is<rejected_operator>> {
  static_assert(is_number_pair<Pair>,
                "gpuprim: op::dot needs gpu::zip(a, b) of two spans of real numbers, or of two of "
                "the same complex type.");
};

}  // namespace detail

namespace op {

// The sum of a * b over gpu::zip(a, b), with a conjugated if complex. Typed as `sum`.
struct dot : detail::built_in_for_pairs<detail::dot_rule> {};

}  // namespace op
}  // namespace gpuprim
