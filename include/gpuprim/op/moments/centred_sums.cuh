// The state of op::moments: sums of deviations from a centre that stays near the mean. Unlike means
// and variances, such sums merge without a division.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/core/thread.cuh>

namespace gpuprim::detail {

template <class T>
struct centred_sums {
  double count;  // negative if the rest describes the elements times `shrink`
  double centre;
  double deviations;  // the sum of x - centre
  double squares;     // the sum of their squares

  GPUPRIM_DEVICE static centred_sums merge(const centred_sums& left, const centred_sums& right) {
    return without_overflow(left.is_shrunk() || right.is_shrunk(), [&](bool shrinks) {
      return merge_two(shrinks ? left.shrunk() : left, shrinks ? right.shrunk() : right);
    });
  }

  GPUPRIM_DEVICE static centred_sums merge_warp(const centred_sums& mine) {
    return without_overflow(
        may_overflow && ballot(all_lanes, mine.is_shrunk()) != 0,
        [&](bool shrinks) { return merge_lanes(shrinks ? mine.shrunk() : mine); });
  }

  // Adds x(0) ... x(N - 1) about the present centre, which is cheaper than a merge. The sums must
  // have bits to spare, and be unable to overflow.
  template <int N, class Element>
  GPUPRIM_DEVICE void extend(const Element& x) {
    if (count == 0) centre = is_finite(x(0)) ? x(0) : 0;
    count += N;
    GPUPRIM_UNROLL
    for (int k = 0; k < N; ++k) {
      const double deviation = x(k) - centre;
      deviations += deviation;
      squares = fma(deviation, deviation, squares);
    }
    if (would_cancel()) *this = recentred(better_centre());
  }

  GPUPRIM_DEVICE double elements() const { return may_overflow ? fabs(count) : count; }

  GPUPRIM_DEVICE double mean() const {
    return grown(centre + deviations * reciprocal_of(elements()));
  }

  GPUPRIM_DEVICE double variance() const {
    const double reciprocal = reciprocal_of(elements());
    // Refined, so that equal elements give exactly zero even if no double equals them.
    double rest = deviations * reciprocal;
    rest += fma(-rest, elements(), deviations) * reciprocal;
    return grown(grown(fabs(fma(-rest, deviations, squares)) * reciprocal));
  }

 private:
  // Only the sums of doubles can overflow, and a part's may although the whole variance fits.
  static constexpr bool may_overflow = std::is_same_v<T, double>;
  // Keeps the squares of any 2^63 doubles finite, even times their count.
  static constexpr double shrink = 0x1p-600;
  // So many bits of `squares` may cancel in the variance: 2, or 16 if the result is only a float.
  static constexpr double most_cancelled = sizeof(real_t<T>) == 8 ? 1 - 0x1p-2 : 1 - 0x1p-16;

  GPUPRIM_DEVICE bool is_shrunk() const { return may_overflow && count < 0; }
  GPUPRIM_DEVICE double grown(double x) const { return is_shrunk() ? x * (1 / shrink) : x; }

  // With a positive count, for the plain merges.
  GPUPRIM_DEVICE centred_sums shrunk() const {
    const double scale = is_shrunk() ? 1 : shrink;
    return {elements(), centre * scale, deviations * scale, squares * scale * scale};
  }

  // merged(shrinks) merges some states, shrunk or as they are.
  template <class Merged>
  GPUPRIM_DEVICE static centred_sums without_overflow(bool any_is_shrunk, const Merged& merged) {
    if (!any_is_shrunk) {
      const centred_sums sums = merged(false);
      if (!may_overflow || is_finite(sums.count * sums.squares)) return sums;
    }
    centred_sums sums = merged(true);
    sums.count = -sums.count;
    return sums;
  }

  GPUPRIM_DEVICE static centred_sums merge_two(const centred_sums& left,
                                               const centred_sums& right) {
    const double guess = left.preference() >= right.preference() ? left.centre : right.centre;
    return near_mean(guess, [&](double about) {
      const centred_sums a = left.recentred(about);
      const centred_sums b = right.recentred(about);
      return centred_sums{a.count + b.count, about, a.deviations + b.deviations,
                          a.squares + b.squares};
    });
  }

  GPUPRIM_DEVICE static centred_sums merge_lanes(const centred_sums& mine) {
    const std::uint32_t best = warp_max(mine.preference());
    const int best_lane = trailing_ones(ballot(all_lanes, mine.preference() != best));
    const double total = butterfly(mine.count, plus{});
    return near_mean(shuffle(all_lanes, mine.centre, best_lane), [&](double about) {
      const centred_sums part = mine.recentred(about);
      return centred_sums{total, about, butterfly(part.deviations, plus{}),
                          butterfly(part.squares, plus{})};
    });
  }

  // The rounding of deviations grows with the centre, so a merge keeps the one nearest to zero.
  GPUPRIM_DEVICE std::uint32_t preference() const {
    const std::uint64_t exponent = bits_of(centre) & float_format<double>::infinity;
    return count == 0 ? 0 : ~static_cast<std::uint32_t>(exponent >> 32U);
  }

  GPUPRIM_DEVICE centred_sums recentred(double about) const {
    const double gap = centre - about;
    const double after = fma(count, gap, deviations);
    return {count, about, after, fma(gap, deviations + after, squares)};
  }

  GPUPRIM_DEVICE bool would_cancel() const {
    const double room = most_cancelled * count * squares - deviations * deviations;
    return !(room >= 0);
  }

  // Zero stands in for a mean that is not finite, so that an infinity keeps its sign.
  GPUPRIM_DEVICE double better_centre() const {
    const double better = fma(deviations, rough_reciprocal(count), centre);
    return is_finite(better) ? better : 0;
  }

  // sums_about(guess), unless those would cancel: then the sums about the mean.
  template <class SumsAbout>
  GPUPRIM_DEVICE static centred_sums near_mean(double guess, const SumsAbout& sums_about) {
    const centred_sums sums = sums_about(guess);
    return sums.would_cancel() ? sums_about(sums.better_centre()) : sums;
  }
};

}  // namespace gpuprim::detail
