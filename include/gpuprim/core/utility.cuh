// Small tools that work on both host and device.
#pragma once

#include <gpuprim/platform/config.cuh>

struct __half2;
struct __nv_bfloat162;

namespace gpuprim::detail {

template <class T>
using bare_t = std::remove_cv_t<std::remove_reference_t<T>>;

template <class T>
struct type_is {
  using type = T;
};

// Even inside decltype, clang lets a host function call only host functions, and a device function
// only device ones. A class belongs to neither side, so expressions are evaluated in this.
template <class Void, template <class...> class Expression, class... Ts>
struct evaluation {
  static constexpr bool compiles = false;
};
template <template <class...> class Expression, class... Ts>
struct evaluation<std::void_t<Expression<Ts...>>, Expression, Ts...> {
  static constexpr bool compiles = true;
  using type = Expression<Ts...>;
};

// Whether Expression<Ts...> is well formed, and what it is.
template <template <class...> class Expression, class... Ts>
inline constexpr bool compiles = evaluation<void, Expression, Ts...>::compiles;
template <template <class...> class Expression, class... Ts>
using evaluated_t = typename evaluation<void, Expression, Ts...>::type;

template <class F, class... Arguments>
using call_t = decltype(std::declval<std::conditional_t<is_device_lambda<F>, F&, const F&>>()(
    std::declval<const Arguments&>()...));
// What a user's function returns for these arguments.
template <class F, class... Arguments>
using returned_t = evaluated_t<call_t, F, Arguments...>;

// Not named min and max, which some programs define as macros.
template <class T>
GPUPRIM_HOST_DEVICE constexpr T min_of(T a, typename type_is<T>::type b) {
  return b < a ? b : a;
}
template <class T>
GPUPRIM_HOST_DEVICE constexpr T min_of(T a, typename type_is<T>::type b,
                                       typename type_is<T>::type c) {
  return min_of(min_of(a, b), c);
}
template <class T>
GPUPRIM_HOST_DEVICE constexpr T max_of(T a, typename type_is<T>::type b) {
  return a < b ? b : a;
}
template <class T>
GPUPRIM_HOST_DEVICE constexpr T clamped(T x, typename type_is<T>::type low,
                                        typename type_is<T>::type high) {
  return min_of(max_of(x, low), high);
}
template <class T>
GPUPRIM_HOST_DEVICE constexpr T divide_up(T x, typename type_is<T>::type by) {
  return (x + by - 1) / by;
}
template <class T>
GPUPRIM_HOST_DEVICE constexpr T round_up(T x, typename type_is<T>::type multiple) {
  return divide_up(x, multiple) * multiple;
}
template <class T>
GPUPRIM_HOST_DEVICE constexpr T power_of_two_above(T x) {
  T power = 1;
  while (power < x) power *= 2;
  return power;
}

GPUPRIM_HOST_DEVICE constexpr int lowest_bit(int x) { return x & -x; }

// The largest power of two that is at most x, and at least 1.
GPUPRIM_HOST_DEVICE constexpr int power_of_two_below(int x) {
  return power_of_two_above(x / 2 + 1);
}

template <class T>
inline constexpr int size_of = static_cast<int>(sizeof(T));

// Whether a copy of its bytes is a copy of a T. CUDA's pairs of short floats have copy constructors
// that do just that, which keep them and any struct that holds one from being trivially copyable.
template <class T>
inline constexpr bool is_float_pair =
    std::is_same_v<T, __half2> || std::is_same_v<T, __nv_bfloat162>;
template <class T>
inline constexpr bool copies_as_bytes =
    std::is_trivially_copyable_v<T> || is_float_pair<T> ||
    (std::is_aggregate_v<T> && std::is_trivially_destructible_v<T>);

template <class T, std::size_t N, bool = std::is_trivially_copyable_v<T>>
struct uninitialised {
  union {
    T items[N];
  };
  GPUPRIM_HOST_DEVICE uninitialised() {}  // NOLINT(modernize-use-equals-default): would be deleted
};
template <class T, std::size_t N>
struct uninitialised<T, N, false> {
  union {
    T items[N];
  };
  GPUPRIM_HOST_DEVICE uninitialised() {}  // NOLINT(modernize-use-equals-default)
  GPUPRIM_HOST_DEVICE uninitialised(const uninitialised& other) { *this = other; }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  GPUPRIM_HOST_DEVICE uninitialised& operator=(const uninitialised& other) {
    GPUPRIM_UNROLL
    for (std::size_t k = 0; k < N; ++k) items[k] = other.items[k];
    return *this;
  }
};

// N values in registers, uninitialised; T needs no default constructor.
template <class T, int N>
struct batch : uninitialised<T, static_cast<std::size_t>(N)> {
  GPUPRIM_HOST_DEVICE batch() {}  // NOLINT(modernize-use-equals-default): {} would clear it
  GPUPRIM_HOST_DEVICE T& operator[](int k) { return this->items[k]; }
  GPUPRIM_HOST_DEVICE const T& operator[](int k) const { return this->items[k]; }
};

// item(0) ... item(N - 1).
template <class T, int N, class Item>
GPUPRIM_DEVICE batch<T, N> batch_of(const Item& item) {
  batch<T, N> xs;
  GPUPRIM_UNROLL
  for (int k = 0; k < N; ++k) xs[k] = item(k);
  return xs;
}

// The first sizeof(To) bytes of `from`, or all of them followed by unspecified ones.
template <class To, class From>
GPUPRIM_HOST_DEVICE To from_bytes_of(const From& from) {
  batch<To, 1> to;
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from),
         sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to[0];
}

template <class T, int Inner, int Outer>
GPUPRIM_DEVICE batch<T, Inner * Outer> flattened(const batch<batch<T, Inner>, Outer>& groups) {
  return from_bytes_of<batch<T, Inner * Outer>>(groups);
}

template <class T>
inline constexpr int word_count = (size_of<T> + 3) / 4;

// Any value as 32-bit words, the unit that shuffles and mailboxes carry.
template <class T>
struct words_of {
  std::uint32_t word[static_cast<std::size_t>(word_count<T>)] = {};

  words_of() = default;
  GPUPRIM_HOST_DEVICE explicit words_of(const T& value) {
    memcpy(word, static_cast<const void*>(&value), sizeof(T));
  }
  GPUPRIM_HOST_DEVICE T value() const { return from_bytes_of<T>(word); }
};

// Joins term(First) ... term(First + N - 1) as a balanced tree: short chains of dependent
// instructions, and a rounding error that grows with log N.
template <int N, int First = 0, class Term, class Join>
GPUPRIM_DEVICE auto tree(const Term& term, const Join& join) -> decltype(term(0)) {
  if constexpr (N == 1) {
    return term(First);
  } else {
    return join(tree<N / 2, First>(term, join), tree<N - N / 2, First + N / 2>(term, join));
  }
}

struct larger {
  template <class T>
  GPUPRIM_DEVICE T operator()(const T& a, const T& b) const {
    return max_of(a, b);
  }
};

}  // namespace gpuprim::detail
