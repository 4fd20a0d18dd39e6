// exact_sum and exact_dot on random data, against big integers.
#include "support/exact.cuh"
#include "support/oracle.hpp"

using namespace test;
namespace op = gpu::op;

TEMPLATE_TEST_CASE("exact operators round the true value once", "[exact_oracle]",
                   GPUPRIM_TEST_FLOATS) {
  using T = TestType;
  using F = gpu::result_t<T, op::exact_sum>;
  rng random(8);
  for (const std::size_t spread : {0U, 10U, 22U, 60U, 5000U}) {
    for (int trial = 0; trial < (quick ? 3 : 20); ++trial) {
      const std::size_t size = 4 + (trial > 0 ? pick_size(random, 1000) : quick ? 17000 : 1500000);
      INFO("spread " << spread << ", size " << size);
      const host_array<T> xs = spread_values<T>(random, size, spread);
      const host_array<T> ys = spread_values<T>(random, size, std::min<std::size_t>(spread, 30));
      exact_number sum;
      exact_number dot;
      for (std::size_t i = 0; i < size; ++i) {
        sum.add(static_cast<double>(widen(xs[i])));
        dot.add(static_cast<double>(widen(xs[i])), static_cast<double>(widen(ys[i])));
      }
      const on_device<T> in(xs, pick(random, 0, 7));
      check_both_paths(in, op::exact_sum{}, sum.rounded<F>());
      if (quick && size > 5000 && spread != 10) continue;  // shuffling such states is slow
      const on_device<T> other(ys);
      check_both_paths(gpu::zip(in, other), op::exact_dot{}, dot.rounded<F>());
    }
  }
}
