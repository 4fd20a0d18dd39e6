// exp(x - level) for an x not far above `level`, quick enough to keep up with memory. A result that
// is negligible beside 1 may be any such number.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/platform/intrinsics.cuh>

namespace gpuprim::detail {

GPUPRIM_DEVICE float exp_of_difference(float x, float level) {
  return fast_exp2(multiply_ieee(subtract_ieee(x, level), 1.44269504F));
}

// The terms of exp's series from r^Power / Power! on, divided by r^Power.
template <int Power>
GPUPRIM_DEVICE double exp_series(double r, double coefficient) {
  if constexpr (Power == 12) {
    return coefficient;
  } else {
    return fma(exp_series<Power + 1>(r, coefficient / (Power + 1)), r, coefficient);
  }
}

// std::exp branches for its special cases, which keeps a batch's calls from overlapping.
GPUPRIM_DEVICE double exp_of_difference(double x, double level) {
  // Among negative doubles, larger bits are further from zero. This stops near -700.
  const std::uint64_t bits = bits_of(x - level);
  const std::uint64_t high = min_of(static_cast<std::uint32_t>(bits >> 32U), 0xc085e000U);
  const auto power = from_bits<double>(high << 32U | static_cast<std::uint32_t>(bits));

  // power = n ln 2 + r. Adding 1.5 * 2^52 rounds n, and leaves it in the low bits.
  const double shifted = fma(power, 0x1.71547652b82fep0, 0x1.8p52);
  const double n = shifted - 0x1.8p52;
  const double r = fma(n, -0x1.abc9e3b39803fp-56, fma(n, -0x1.62e42fefa39efp-1, power));
  return from_bits<double>(bits_of(exp_series<0>(r, 1)) + (bits_of(shifted) << 52U));
}

// Integers differ by whole numbers, so a table serves. Here x is at most `level`.
template <class Integer>
GPUPRIM_DEVICE double exp_of_difference(Integer x, Integer level) {
  // Literals, because nvcc leaves a table that a constexpr constructor fills as zeros.
  static const double exp_of_minus[64] = {1.0,
                                          0.36787944117144233,
                                          0.1353352832366127,
                                          0.049787068367863944,
                                          0.01831563888873418,
                                          0.006737946999085467,
                                          0.0024787521766663585,
                                          0.0009118819655545162,
                                          0.00033546262790251185,
                                          0.00012340980408667956,
                                          4.5399929762484854e-05,
                                          1.670170079024566e-05,
                                          6.14421235332821e-06,
                                          2.2603294069810542e-06,
                                          8.315287191035679e-07,
                                          3.059023205018258e-07,
                                          1.1253517471925912e-07,
                                          4.139937718785167e-08,
                                          1.522997974471263e-08,
                                          5.602796437537268e-09,
                                          2.061153622438558e-09,
                                          7.582560427911907e-10,
                                          2.7894680928689246e-10,
                                          1.026187963170189e-10,
                                          3.775134544279098e-11,
                                          1.3887943864964021e-11,
                                          5.109089028063325e-12,
                                          1.8795288165390832e-12,
                                          6.914400106940203e-13,
                                          2.543665647376923e-13,
                                          9.357622968840175e-14,
                                          3.442477108469977e-14,
                                          1.2664165549094176e-14,
                                          4.658886145103398e-15,
                                          1.713908431542013e-15,
                                          6.305116760146989e-16,
                                          2.3195228302435696e-16,
                                          8.533047625744066e-17,
                                          3.1391327920480296e-17,
                                          1.1548224173015786e-17,
                                          4.248354255291589e-18,
                                          1.5628821893349888e-18,
                                          5.74952226429356e-19,
                                          2.1151310375910805e-19,
                                          7.781132241133797e-20,
                                          2.8625185805493937e-20,
                                          1.0530617357553812e-20,
                                          3.873997628687187e-21,
                                          1.4251640827409352e-21,
                                          5.242885663363464e-22,
                                          1.9287498479639178e-22,
                                          7.095474162284704e-23,
                                          2.6102790696677047e-23,
                                          9.602680054508676e-24,
                                          3.532628572200807e-24,
                                          1.2995814250075031e-24,
                                          4.780892883885469e-25,
                                          1.7587922024243116e-25,
                                          6.47023492564546e-26,
                                          2.3802664086944007e-26,
                                          8.75651076269652e-27,
                                          3.221340285992516e-27,
                                          1.185064864233981e-27,
                                          4.359610000063081e-28};
  using distance = std::make_unsigned_t<Integer>;
  return exp_of_minus[min_of(static_cast<distance>(level) - static_cast<distance>(x), 63)];
}

// log(sum) for a sum that is NaN or at least 1, with the absolute error of one Real.
template <class Real>
GPUPRIM_DEVICE double log_of_sum(double sum) {
  if constexpr (std::is_same_v<Real, double>) {
    return log(sum);
  } else {
    using format = float_format<double>;
    const int exponent = static_cast<int>(bits_of(sum) >> format::fraction_bits) - format::bias;
    const auto fraction = from_bits<double>((bits_of(sum) & format::fraction) | bits_of(1.0));
    const auto rest = convert<double>(fast_log2(convert<float>(fraction)));
    return sum >= 1 ? (exponent + rest) * 0x1.62e42fefa39efp-1 : sum;
  }
}

}  // namespace gpuprim::detail
