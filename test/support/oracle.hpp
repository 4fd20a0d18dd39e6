// Exact sums and dot products in GMP's big integers, which share nothing with the library.
#pragma once

#include <gmp.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace test {

class exact_number {
 public:
  exact_number() { mpz_inits(sum_, term_, factor_, nullptr); }
  exact_number(const exact_number&) = delete;
  exact_number& operator=(const exact_number&) = delete;
  ~exact_number() { mpz_clears(sum_, term_, factor_, nullptr); }

  // Adds a * b, both finite.
  void add(double a, double b = 1) {
    const int exponent = split(a, term_) + split(b, factor_);
    mpz_mul(term_, term_, factor_);
    mpz_mul_2exp(term_, term_, static_cast<unsigned>(exponent + scale));
    mpz_add(sum_, sum_, term_);
  }

  // To nearest, ties to even.
  template <class F>
  F rounded() {
    using limits = std::numeric_limits<F>;
    mpz_abs(term_, sum_);
    const auto dropped = static_cast<mp_bitcnt_t>(
        std::max(static_cast<int>(mpz_sizeinbase(term_, 2)), scale + limits::min_exponent) -
        limits::digits);
    const bool half = mpz_tstbit(term_, dropped - 1) != 0;
    const bool more = mpz_scan1(term_, 0) < dropped - 1;
    mpz_fdiv_q_2exp(term_, term_, dropped);
    if (half && (more || mpz_odd_p(term_))) mpz_add_ui(term_, term_, 1);
    const F magnitude =
        std::ldexp(static_cast<F>(mpz_get_d(term_)), static_cast<int>(dropped) - scale);
    return mpz_sgn(sum_) < 0 ? -magnitude : magnitude;
  }

 private:
  static constexpr int scale = 2400;  // the sum counts units of 2^-scale

  // x = integer * 2^(the result)
  static int split(double x, mpz_t integer) {
    int exponent = 0;
    mpz_set_d(integer, std::ldexp(std::frexp(x, &exponent), 53));
    return exponent - 53;
  }

  mpz_t sum_;
  mpz_t term_;
  mpz_t factor_;
};

}  // namespace test
