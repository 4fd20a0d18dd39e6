// The state of op::moments: sums of deviations from a centre that stays near the mean. Unlike means
// and variances, such sums merge without a division.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/core/thread.cuh>

namespace gpu::detail {

template <class T>
struct centred_sums {
  double count;
  double centre;
  double deviations;  // the sum of x - centre, times scale(count)
  double squares;     // the sum of their squares, likewise

  // From sums that are not yet scaled.
  GPUPRIM_DEVICE static centred_sums of(centred_sums plain) {
    plain.deviations *= scale(plain.count);
    plain.squares *= scale(plain.count);
    return plain;
  }

  GPUPRIM_DEVICE static centred_sums merge(const centred_sums& left, const centred_sums& right) {
    const double total = left.count + right.count;
    const double guess = left.preference() >= right.preference() ? left.centre : right.centre;
    return near_mean(guess, [&](double about) {
      const centred_sums a = left.as_part_of(total, about);
      const centred_sums b = right.as_part_of(total, about);
      return centred_sums{total, about, a.deviations + b.deviations, a.squares + b.squares};
    });
  }

  GPUPRIM_DEVICE static centred_sums merge_warp(const centred_sums& mine) {
    const std::uint32_t best = warp_max(mine.preference());
    const int best_lane = trailing_ones(ballot(all_lanes, mine.preference() != best));
    const double total = butterfly(mine.count, plus{});
    return near_mean(shuffle(all_lanes, mine.centre, best_lane), [&](double about) {
      const centred_sums part = mine.as_part_of(total, about);
      return centred_sums{total, about, butterfly(part.deviations, plus{}),
                          butterfly(part.squares, plus{})};
    });
  }

  GPUPRIM_DEVICE double mean() const { return centre + deviations * reciprocal_of(weight()); }

  GPUPRIM_DEVICE double variance() const {
    const double reciprocal = reciprocal_of(weight());
    // Refined, so that equal elements give exactly zero even if no double equals them.
    double rest = deviations * reciprocal;
    rest += std::fma(-rest, weight(), deviations) * reciprocal;
    const double spread = std::fabs(std::fma(-rest, deviations, squares)) * reciprocal;
    if (is_finite(spread)) return spread;
    return is_finite(mean()) ? infinity<double>() : not_a_number<double>();
  }

 private:
  // Only the sums of doubles could overflow where the variance does not.
  static constexpr bool is_scaled = std::is_same_v<T, double>;
  // So many bits of `squares` may cancel in the variance: 2, or 16 if the result is only a float.
  static constexpr double most_cancelled = sizeof(real_t<T>) == 8 ? 1 - 0x1p-2 : 1 - 0x1p-16;

  GPUPRIM_DEVICE static std::uint64_t exponent_bits(double x) {
    return bits_of(x) & float_format<double>::infinity;
  }
  // For doubles, the power of two that brings a count between 1/2 and 1.
  GPUPRIM_DEVICE static double scale(double elements) {
    return is_scaled ? from_bits<double>(bits_of(0x1p1022) - exponent_bits(elements)) : 1;
  }
  GPUPRIM_DEVICE double weight() const { return count * scale(count); }

  // The rounding of deviations grows with the centre, so a merge keeps the one nearest to zero.
  GPUPRIM_DEVICE std::uint32_t preference() const {
    return count == 0 ? 0 : ~static_cast<std::uint32_t>(exponent_bits(centre) >> 32U);
  }

  // What these elements add to the sums of `total` elements about another centre.
  GPUPRIM_DEVICE centred_sums as_part_of(double total, double about) const {
    const double rescale =
        is_scaled ? from_bits<double>(exponent_bits(2 * count)) * scale(total) : 1;
    const double gap = centre - about;
    const double before = deviations * rescale;
    const double after = std::fma(count * scale(total), gap, before);
    return {count, about, after, std::fma(gap, before + after, squares * rescale)};
  }

  // sums_about(guess), unless those overflow or would cancel: then the sums about the mean. Zero
  // stands in for a mean that is not finite, so that an infinity keeps its sign.
  template <class SumsAbout>
  GPUPRIM_DEVICE static centred_sums near_mean(double guess, const SumsAbout& sums_about) {
    const centred_sums sums = sums_about(guess);
    const double room =
        most_cancelled * sums.weight() * sums.squares - sums.deviations * sums.deviations;
    if (room >= 0 && (!is_scaled || is_finite(room))) return sums;
    const double better = std::fma(sums.deviations, rough_reciprocal(sums.weight()), guess);
    return sums_about(is_finite(better) ? better : 0);
  }
};

}  // namespace gpu::detail
