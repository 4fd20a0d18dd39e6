// The fast way into an exact sum: a whole batch of floats as two integers.
#pragma once

#include <gpuprim/op/exact/fixed_point.cuh>

namespace gpuprim::detail {

// Neighbouring elements mostly lie within a few binades of each other. Adding 1.5 * 2^e to such an
// element rounds it to a multiple of a known unit, and the bits of the sum count those units. Two
// such cuts take all of the element, in F's own arithmetic.
template <class F>
class split_batch {
  using format = float_format<F>;
  using bits = register_t<F>;
  static constexpr int digits = format::fraction_bits;

 public:
  template <int N>
  GPUPRIM_DEVICE explicit split_batch(const batch<F, N>& xs) {
    static_assert(N <= 128, "the units of a longer batch could overflow");
    const auto top_word = [&](int k) {
      return static_cast<std::uint32_t>(bits_of(xs[k]) >> (8 * sizeof(F) - 32));
    };
    // The largest magnitude is the greatest word, read either with or without a sign.
    const std::int32_t highest =
        tree<N>([&](int k) { return static_cast<std::int32_t>(top_word(k)); }, larger{});
    const std::uint32_t largest =
        max_of(static_cast<std::uint32_t>(highest) << 1U, tree<N>(top_word, larger{}) << 1U);
    all_negative_ = highest < 0;
    coarse_ = max_of(static_cast<int>(largest >> (32 - format::exponent_bits)) + 2, digits + 1);
    GPUPRIM_UNROLL
    for (int k = 0; k < N; ++k) {
      F rest = xs[k];
      GPUPRIM_UNROLL
      for (int cut = 0; cut < 2; ++cut) {
        const F anchor = from_bits<F>((2 * static_cast<bits>(exponent(cut)) + 1) << (digits - 1));
        const F shifted = add_ieee(rest, anchor);
        units_[cut] += bits_of(shifted) - bits_of(anchor);
        rest = subtract_ieee(rest, subtract_ieee(shifted, anchor));
      }
      left_over_ |= bits_of(rest);
    }
  }

  // False if the elements lie too far apart, or near or past the largest finite value.
  GPUPRIM_DEVICE bool is_exact() const {
    return (left_over_ & ~format::sign) == 0 && coarse_ < format::top_exponent - 1;
  }
  GPUPRIM_DEVICE bool all_negative() const { return all_negative_; }

  // The lowest `extra_bits` bits of the sum lie below F's smallest subnormal.
  template <class Sum>
  GPUPRIM_DEVICE void add_to(Sum& sum, int extra_bits) const {
    const auto add = [&](int cut, std::int64_t units) {
      const auto magnitude = static_cast<std::uint64_t>(units < 0 ? -units : units);
      sum.add(addend_at<64>(exponent(cut) - 1 + extra_bits, units < 0, magnitude));
    };
    const std::int64_t coarse = static_cast<std::make_signed_t<bits>>(units_[0]);
    const std::int64_t fine = static_cast<std::make_signed_t<bits>>(units_[1]);
    if constexpr (sizeof(F) == 4) {
      add(1, coarse * (1 << digits) + fine);
    } else {
      add(0, coarse);
      add(1, fine);
    }
  }

 private:
  GPUPRIM_DEVICE int exponent(int cut) const { return coarse_ - cut * digits; }

  int coarse_;
  bits units_[2] = {0, 0};
  bits left_over_ = 0;
  bool all_negative_;
};

}  // namespace gpuprim::detail
