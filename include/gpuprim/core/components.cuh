// Values that are several numbers side by side: CUDA's vectors and pairs, and cuda::std::array.
#pragma once

#include <gpuprim/core/numbers.cuh>

#include <cuda/std/array>

namespace gpuprim::detail {

// Vectors are recognised by their members, since CUDA's versions disagree on their names.
template <class T>
using first_component_t = decltype(T::x);
template <class T, class Member>
using if_like_first = std::enable_if_t<std::is_same_v<Member, first_component_t<T>>>;
template <class T>
using if_has_y = if_like_first<T, decltype(T::y)>;
template <class T>
using if_has_z = if_like_first<T, decltype(T::z)>;
template <class T>
using if_has_w = if_like_first<T, decltype(T::w)>;

// `count` is 0 for any other type.
template <class T, class = void>
struct components {
  static constexpr int count = 0;
};
template <class T>
struct components<T, std::void_t<first_component_t<T>>> {
  using type = first_component_t<T>;
  static constexpr int named =
      1 + int{compiles<if_has_y, T>} + int{compiles<if_has_z, T>} + int{compiles<if_has_w, T>};
  static constexpr int count = named * size_of<type> == size_of<T> ? named : 0;
};
template <class T, std::size_t N>
struct components<cuda::std::array<T, N>> {
  using type = T;
  static constexpr int count = static_cast<int>(N);
};

template <class T>
using component_t = typename components<T>::type;
template <class T>
inline constexpr int component_count = components<T>::count;

template <class T>
GPUPRIM_DEVICE batch<component_t<T>, component_count<T>> components_of(const T& value) {
  return from_bytes_of<batch<component_t<T>, component_count<T>>>(value);
}

// ---- Conversions of any value

template <class To, class From>
inline constexpr bool converts_by_components =
    !std::is_constructible_v<To, const From&> && component_count<To> > 0 &&
    component_count<To> == component_count<From>;

template <class To, class From>
GPUPRIM_HOST_DEVICE constexpr bool can_convert() {
  if constexpr (converts_by_components<To, From>) {
    return can_convert<component_t<To>, component_t<From>>();
  } else {
    return (is_real<To> && is_real<From>) || std::is_constructible_v<To, const From&>;
  }
}
template <class To, class From>
inline constexpr bool is_convertible = can_convert<To, From>();

template <class To, class From>
GPUPRIM_DEVICE To converted(const From& value) {
  if constexpr (converts_by_components<To, From>) {
    const auto each = [&](int c) { return converted<component_t<To>>(components_of(value)[c]); };
    return from_bytes_of<To>(batch_of<component_t<To>, component_count<To>>(each));
  } else {
    return convert<To>(value);
  }
}

// value(0) ... value(N - 1), each called once and in that order. One instruction rounds two floats.
template <class To, int N, class Values>
GPUPRIM_DEVICE batch<To, N> converted_batch(const Values& value) {
  if constexpr (is_short_float<To> && std::is_same_v<bare_t<decltype(value(0))>, float> &&
                N % 2 == 0) {
    using pair = unsigned_of_size<2 * sizeof(To)>;
    return from_bytes_of<batch<To, N>>(batch_of<pair, N / 2>([&](int k) {
      const float first = value(2 * k);
      return static_cast<pair>(round_pair<To>(first, value(2 * k + 1)));
    }));
  } else {
    return batch_of<To, N>([&](int k) { return converted<To>(value(k)); });
  }
}

}  // namespace gpuprim::detail
