// exp(x - level) for an x not far above `level`, quick enough to keep up with memory. A result that
// is negligible beside 1 may be any such number.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/platform/intrinsics.cuh>

namespace gpu::detail {

GPUPRIM_DEVICE float exp_of_difference(float x, float level) {
  return fast_exp2((x - level) * 1.44269504F);
}

// The terms of exp's series from r^Power / Power! on, divided by r^Power.
template <int Power>
GPUPRIM_DEVICE double exp_series(double r, double coefficient) {
  if constexpr (Power == 12) {
    return coefficient;
  } else {
    return std::fma(exp_series<Power + 1>(r, coefficient / (Power + 1)), r, coefficient);
  }
}

// std::exp branches for its special cases, which keeps a batch's calls from overlapping.
GPUPRIM_DEVICE double exp_of_difference(double x, double level) {
  // Among negative doubles, larger bits are further from zero. This stops near -700.
  const std::uint64_t bits = bits_of(x - level);
  const std::uint64_t high = lesser(static_cast<std::uint32_t>(bits >> 32U), 0xc085e000U);
  const auto power = from_bits<double>(high << 32U | static_cast<std::uint32_t>(bits));

  // power = n ln 2 + r. Adding 1.5 * 2^52 rounds n, and leaves it in the low bits.
  const double shifted = std::fma(power, 0x1.71547652b82fep0, 0x1.8p52);
  const double n = shifted - 0x1.8p52;
  const double r = std::fma(n, -0x1.abc9e3b39803fp-56, std::fma(n, -0x1.62e42fefa39efp-1, power));
  return from_bits<double>(bits_of(exp_series<0>(r, 1)) + (bits_of(shifted) << 52U));
}

struct negative_powers_of_e {
  double of[64] = {1};

  GPUPRIM_HOST_DEVICE constexpr negative_powers_of_e() {
    for (int k = 1; k < 64; ++k) of[k] = of[k - 1] / 2.718281828459045;
  }
};

// Integers differ by whole numbers, so a table serves. Here x is at most `level`.
template <class Integer>
GPUPRIM_DEVICE double exp_of_difference(Integer x, Integer level) {
  static constexpr negative_powers_of_e table;
  using distance = std::make_unsigned_t<Integer>;
  return table.of[lesser(static_cast<distance>(level) - static_cast<distance>(x), 63)];
}

}  // namespace gpu::detail
