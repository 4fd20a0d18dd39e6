// exact_sum and exact_dot, against big integers.
#include <gpuprim/exact.cuh>

#include <cuda/std/complex>

#include "support/oracle.hpp"
#include "support/reference.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

// Finite values whose exponents spread over `spread` binades from a random one. Some cancel.
template <class T>
host_array<T> spread_values(rng& random, std::size_t size, std::size_t spread) {
  using format = gpu::detail::float_format<T>;
  using bits = typename format::bits;
  constexpr std::size_t top = format::top_exponent - 1;
  const std::size_t lowest = spread >= top ? 0 : pick(random, 0, top - spread);
  const bool cancel = random() % 2 == 0;
  host_array<T> xs(size);
  for (std::size_t i = 0; i < size; ++i) {
    const auto exponent = static_cast<bits>(pick(random, lowest, std::min(lowest + spread, top)));
    const bits value = (static_cast<bits>(random()) & (format::sign | format::fraction)) |
                       exponent << format::fraction_bits;
    const bool mirror = cancel && i > size / 2 + 1;
    xs[i] = gpu::detail::from_bits<T>(mirror ? gpu::detail::bits_of(xs[size - i]) ^ format::sign
                                             : value);
  }
  return xs;
}

// A block keeps the state in shared memory; under `fuse`, each thread keeps its own.
template <class Input, class Op, class F>
void check_both_paths(const Input& in, Op which, F expected) {
  const auto matches = [&](F got) {
    UNSCOPED_INFO(std::hexfloat << got << " for " << expected);
    return std::isnan(expected) ? std::isnan(got) : same_bits(got, expected);
  };
  CHECK(matches(gpu::reduce(in, which)));
  CHECK(matches(gpu::get<0>(gpu::reduce(in, op::fuse(which)))));
}

template <class F>
void check_sum(const host_array<F>& xs, F expected) {
  check_both_paths(on_device<F>(xs), op::exact_sum{}, expected);
  host_array<F> padded(200, F(-0.0));  // the same through whole batches
  std::copy(xs.begin(), xs.end(), padded.begin() + 63);
  check_both_paths(on_device<F>(padded), op::exact_sum{}, expected);
}

}  // namespace

TEMPLATE_TEST_CASE("exact operators round the true value once", "[exact]", GPUPRIM_TEST_FLOATS) {
  using T = TestType;
  using F = gpu::result_t<T, op::exact_sum>;
  rng random(8);
  for (const std::size_t spread : {0U, 10U, 22U, 60U, 5000U}) {
    for (int trial = 0; trial < (emulated ? 3 : 20); ++trial) {
      const std::size_t size = 4 + (trial > 0  ? pick_size(random, 1000)
                                    : emulated ? 17000
                                               : 1500000);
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
      if (emulated && size > 5000 && spread != 10) continue;  // shuffling such states is slow there
      const on_device<T> other(ys);
      check_both_paths(gpu::zip(in, other), op::exact_dot{}, dot.rounded<F>());
    }
  }
}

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
  const auto check = [](const on_device<F>& a, const on_device<F>& b, F expected) {
    check_both_paths(gpu::zip(a, b), op::exact_dot{}, expected);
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
