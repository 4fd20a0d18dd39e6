// Turns numbers into unsigned ranks, so that every min and max is one integer maximum.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/core/thread.cuh>

namespace gpuprim::detail {

enum class prefer { smallest, largest };

// Rank 0 belongs to the least preferred value, an infinity or the type's limit, so it is also the
// identity. -0.0 is below +0.0, and NaNs of either sign outrank every number.
template <class T, prefer Preference>
struct ranking {
  using rank = register_t<T>;

  GPUPRIM_DEVICE static rank of(T x) {
    // Unsigned subtraction wraps the NaNs beyond the losing infinity round to the top.
    return Preference == prefer::largest ? position(x) - lowest() : highest() - position(x);
  }

  // As `of`, with all NaNs equal.
  GPUPRIM_DEVICE static rank tied_of(T x) {
    if constexpr (is_float<T>) {
      return min_of(of(x), highest() - lowest() + 1);
    } else {
      return of(x);
    }
  }

  GPUPRIM_DEVICE static T value(rank r) {
    const rank at = Preference == prefer::largest ? r + lowest() : highest() - r;
    if constexpr (is_float<T>) {
      return r > highest() - lowest() ? not_a_number<T>() : from_bits<T>(flip_negative(at));
    } else {
      return static_cast<T>(at);
    }
  }

 private:
  static constexpr rank sign = rank{1} << (8 * sizeof(T) - 1);

  // Negative floats count down as their bits count up.
  GPUPRIM_DEVICE static rank flip_negative(rank bits) {
    using signed_rank = std::make_signed_t<rank>;
    const auto fill = static_cast<rank>(static_cast<signed_rank>(bits) >> (8 * sizeof(rank) - 1));
    return bits ^ (fill & (sign - 1));
  }

  // Where x lies on the number line, modulo the size of a rank.
  GPUPRIM_DEVICE static rank position(T x) {
    if constexpr (is_float<T>) {
      using signed_bits = std::make_signed_t<unsigned_of_size<sizeof(T)>>;
      return flip_negative(static_cast<rank>(from_bytes_of<signed_bits>(x)));
    } else {
      return static_cast<rank>(x);
    }
  }

  GPUPRIM_DEVICE static constexpr rank highest() {
    if constexpr (is_float<T>) {
      return float_format<T>::infinity;
    } else {
      return std::is_same_v<T, bool> ? 1 : is_signed_integer<T> ? sign - 1 : 2 * (sign - 1) + 1;
    }
  }
  GPUPRIM_DEVICE static constexpr rank lowest() {
    return is_float<T> || is_signed_integer<T> ? ~highest() : 0;
  }
};

// For 64 or 128 bits.
template <class Wide, class = std::enable_if_t<(sizeof(Wide) > 4)>>
GPUPRIM_DEVICE Wide warp_max(Wide x) {
  using half = unsigned_of_size<sizeof(Wide) / 2>;
  constexpr unsigned half_bits = 8 * sizeof(half);
  const auto high = static_cast<half>(x >> half_bits);
  const half top = warp_max(high);
  return Wide{top} << half_bits | warp_max(high == top ? static_cast<half>(x) : half{0});
}

}  // namespace gpuprim::detail
