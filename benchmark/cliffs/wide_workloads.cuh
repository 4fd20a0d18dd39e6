// Work with a wide state, which gpuprim and CUB both get.
#pragma once

#include <cstdint>

namespace bench {

// The sums of x, x^2 ... x^N.
template <int N>
struct power_sums {
  float of[static_cast<std::size_t>(N)];

  __host__ __device__ static power_sums of_one(float x) {
    power_sums powers;
    float power = 1;
    for (float& sum : powers.of) sum = power *= x;
    return powers;
  }
  __host__ __device__ friend power_sums operator+(power_sums left, const power_sums& right) {
    for (int k = 0; k < N; ++k) left.of[k] += right.of[k];
    return left;
  }
};

// The columns that TPC-H's first query reads, one after another. All hold random bits or numbers.
struct line_items {
  static constexpr int groups = 6;
  static constexpr int aggregates = 6;
  static constexpr std::size_t row_bytes = 4 * sizeof(double) + 2 * sizeof(std::uint32_t);

  const double* quantity;
  const double* price;
  const double* discount;
  const double* tax;
  const std::uint32_t* flags;
  const std::uint32_t* date;

  line_items(const void* memory, std::size_t rows)
      : quantity(static_cast<const double*>(memory)),
        price(quantity + rows),
        discount(price + rows),
        tax(discount + rows),
        flags(reinterpret_cast<const std::uint32_t*>(tax + rows)),
        date(flags + rows) {}

  // Negative for the few rows that were shipped too late.
  __host__ __device__ static int group_of(std::uint32_t flag_bits, std::uint32_t day) {
    return day % 64 == 1 ? -1 : static_cast<int>((flag_bits >> 12U) % groups);
  }
  __host__ __device__ static double term(int aggregate, double items, double cost, double off,
                                         double rate) {
    switch (aggregate) {
      case 0: return items;
      case 1: return cost;
      case 2: return cost * (1 - off);
      case 3: return cost * (1 - off) * (1 + rate);
      case 4: return off;
      default: return 1;
    }
  }
};

struct pricing_summary {
  double of[line_items::groups][line_items::aggregates];

  __device__ static pricing_summary of_one(const line_items& table, std::int64_t i) {
    const int group = line_items::group_of(table.flags[i], table.date[i]);
    pricing_summary one;
    for (int a = 0; a < line_items::aggregates; ++a) {
      const double term =
          line_items::term(a, table.quantity[i], table.price[i], table.discount[i], table.tax[i]);
      for (int g = 0; g < line_items::groups; ++g) one.of[g][a] = g == group ? term : 0;
    }
    return one;
  }
  __host__ __device__ friend pricing_summary operator+(pricing_summary left,
                                                       const pricing_summary& right) {
    for (int g = 0; g < line_items::groups; ++g) {
      for (int a = 0; a < line_items::aggregates; ++a) left.of[g][a] += right.of[g][a];
    }
    return left;
  }
};

}  // namespace bench
