// exact_sum and exact_dot on chosen values.
#include <gpuprim/exact.cuh>

#include <cuda/std/complex>

#include "support/exact.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

template <class F>
void check_sum(const host_array<F>& xs, F expected) {
  check_both_paths(on_device<F>(xs), op::exact_sum{}, expected);
  host_array<F> padded(200, F(-0.0));  // the same through whole batches
  std::copy(xs.begin(), xs.end(), padded.begin() + 63);
  check_both_paths(on_device<F>(padded), op::exact_sum{}, expected);
}

}  // namespace

TEMPLATE_TEST_CASE("exact_sum at the edges of the format", "[exact]", float, double) {
  using F = TestType;
  using limits = std::numeric_limits<F>;
  const F tiny = limits::denorm_min();
  const F huge = limits::max();
  const F half_ulp = limits::epsilon() / 2;
  const F last_half_ulp = std::ldexp(half_ulp, limits::max_exponent - 1);
  check_sum<F>({tiny, tiny, tiny, tiny}, 4 * tiny);
  check_sum<F>({limits::min(), -tiny}, limits::min() - tiny);
  check_sum<F>({huge, huge, -huge}, huge);
  check_sum<F>({huge, last_half_ulp}, inf);
  check_sum<F>({-huge, -last_half_ulp, tiny}, -huge);
  check_sum<F>({1, half_ulp}, 1);
  check_sum<F>({1, half_ulp, tiny}, 1 + 2 * half_ulp);
  check_sum<F>({-1, -3 * half_ulp}, -1 - 4 * half_ulp);
  check_sum<F>({-F(0x1p43)}, -F(0x1p43));
  check_sum<F>({F(-0.0), F(-0.0)}, F(-0.0));
  check_sum<F>({F(-0.0), 0}, 0);
  check_sum<F>({-1, 1}, 0);
  check_sum<F>({inf, -huge}, inf);
  check_sum<F>({-inf, -inf}, -inf);
  check_sum<F>({inf, -inf}, test::nan);
  check_sum<F>({1, test::nan}, test::nan);
  check_both_paths(gpu::span<const F>{}, op::exact_sum{}, F{0});
}

TEMPLATE_TEST_CASE("exact_dot at the edges of the format", "[exact]", float, double) {
  using F = TestType;
  const F tiny = std::numeric_limits<F>::denorm_min();
  const F huge = std::numeric_limits<F>::max();
  const auto check = [](host_array<F> a, host_array<F> b, F expected) {
    check_both_paths(gpu::zip(on_device<F>(a), on_device<F>(b)), op::exact_dot{}, expected);
    while (a.size() < 200) {  // the same through whole batches
      a.push_back(F(-0.0));
      b.push_back(1);
    }
    check_both_paths(gpu::zip(on_device<F>(a), on_device<F>(b)), op::exact_dot{}, expected);
  };
  check({huge, huge, 3}, {huge, -huge, 5}, 15);
  check({tiny, tiny}, {0.5, tiny}, tiny);
  check({tiny}, {0.5}, 0);
  check({tiny}, {-tiny}, F(-0.0));
  check({inf}, {0}, test::nan);
  check({inf, huge}, {-tiny, huge}, -inf);
}

TEST_CASE("exact states give the same bits for any order and split", "[exact]") {
  rng random(9);
  host_array<double> xs = spread_values<double>(random, 9000, 200);
  const double whole = gpu::reduce(on_device<double>(xs), op::exact_sum{});
  std::shuffle(xs.begin(), xs.end(), random);
  const on_device<double> in(xs);
  host_array<gpu::state_t<double, op::exact_sum>> states;
  for (std::size_t first = 0, count = 0; first < xs.size(); first += count) {
    count = std::min(pick(random, 0, 3000), xs.size() - first);
    states.push_back(gpu::reduce(in.view().subspan(first, count), op::partial(op::exact_sum{})));
  }
  const on_device<gpu::state_t<double, op::exact_sum>> saved(states);
  CHECK(same_bits(gpu::reduce(saved, op::merge<double>(op::exact_sum{})), whole));
}

TEST_CASE("exact_sum takes adaptors, integers and complex numbers", "[exact]") {
  CHECK(gpu::reduce(on_device<float>{1e30F, test::nan, 1, -1e30F}, op::skip_nan(op::exact_sum{})) ==
        1);
  CHECK(gpu::reduce(on_device<int>{1 << 30, 1 << 30}, op::exact_sum{}) == std::int64_t{1} << 31);
  using complex = cuda::std::complex<float>;
  const complex sum =
      gpu::reduce(on_device<complex>{{1e30F, 2}, {1, 1e30F}, {-1e30F, -1e30F}}, op::exact_sum{});
  CHECK(sum.real() == 1);
  CHECK(sum.imag() == 2);
}
