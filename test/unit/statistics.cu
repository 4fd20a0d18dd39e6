// mean, moments, norm2, logsumexp and dot.
#include <gpuprim/reduce.cuh>

#include <cuda/std/complex>

#include <complex>

#include "support/reference.cuh"

using namespace test;
namespace op = gpu::op;

TEMPLATE_TEST_CASE("statistics agree with a host loop", "[statistics]", bool, std::int8_t,
                   std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::int64_t,
                   std::uint64_t, GPUPRIM_TEST_FLOATS) {
  using T = TestType;
  rng random(3);
  for (const std::size_t size : flat_sizes(random)) {
    INFO("size " << size);
    const host_array<T> xs = random_values<T>(random, size);
    const host_array<T> ys = random_values<T>(random, size);
    const on_device<T> in(xs, pick(random, 0, 15));
    CHECK(agrees(op::mean{}, xs.view(), gpu::reduce(in, op::mean{})));
    CHECK(agrees(op::moments{}, xs.view(), gpu::reduce(in, op::moments{})));
    CHECK(agrees(op::norm2{}, xs.view(), gpu::reduce(in, op::norm2{})));
    CHECK(agrees(op::logsumexp{}, xs.view(), gpu::reduce(in, op::logsumexp{})));

    using result = gpu::result_t<T, op::dot>;
    static_assert(std::is_same_v<result, gpu::result_t<T, op::sum>>);
    const result dot = gpu::reduce(gpu::zip(in, on_device<T>(ys, pick(random, 0, 15))), op::dot{});
    host_array<std::conditional_t<std::is_integral_v<T>, std::uint64_t, long double>> terms(size);
    for (std::size_t i = 0; i < size; ++i) {
      if constexpr (std::is_integral_v<T>) {
        terms[i] = static_cast<std::uint64_t>(xs[i]) * static_cast<std::uint64_t>(ys[i]);
      } else {
        terms[i] = widen(xs[i]) * widen(ys[i]);
      }
    }
    CHECK(agrees(op::sum{}, terms.view(), dot));
  }
}

// Alone, and repeated so that whole batches see it too.
template <class T, class Op>
void check_repeated(const host_array<T>& pattern, Op which) {
  for (const std::size_t repeats : {1U, 5000U}) {
    host_array<T> xs;
    for (std::size_t i = 0; i < repeats * pattern.size(); ++i) {
      xs.push_back(pattern[i % pattern.size()]);
    }
    INFO(xs.size() << " elements, starting with " << widen(xs[0]));
    CHECK(agrees(which, xs.view(), gpu::reduce(on_device<T>(xs), which)));
  }
}

TEST_CASE("nothing overflows or underflows on the way", "[statistics]") {
  check_repeated<float>({3e20F, 4e20F}, op::norm2{});
  check_repeated<float>({3e-30F, 4e-30F}, op::norm2{});
  check_repeated<double>({3e200, 4e200, 1e-300}, op::norm2{});
  check_repeated<double>({3e-200, 4e-200, 0}, op::norm2{});
  check_repeated<float>({3e38F, 3.2e38F}, op::mean{});
  check_repeated<double>({1.7e308, 1.5e308}, op::mean{});
  check_repeated<std::int64_t>({INT64_MAX, INT64_MAX - 2}, op::mean{});
  check_repeated<std::int64_t>({-1, -2}, op::mean{});
  check_repeated<float>({3e38F, 3e38F}, op::moments{});
  check_repeated<float>({1.5e19F, -1.5e19F}, op::moments{});
  check_repeated<double>({1e154, -1e154}, op::moments{});
  check_repeated<float>({1000, 1000}, op::logsumexp{});
  check_repeated<double>({-1e5, -1e5 - 1, -HUGE_VAL}, op::logsumexp{});
  CHECK(gpu::reduce(on_device<__half>(host_array<__half>(70000, __half(1.0F))), op::mean{}) == 1);
}

TEST_CASE("variance survives a large mean and an outlier", "[statistics]") {
  CHECK(gpu::reduce(on_device<float>{10000001, 10000002, 10000003}, op::moments{})
            .sample_variance() == 1);
  CHECK(std::isnan(gpu::reduce(on_device<float>{5}, op::moments{}).sample_variance()));
  check_repeated<float>({10000001, 10000002, 10000003}, op::moments{});
  check_repeated<double>({1e9 + 0.1, 1e9 + 0.2, 1e9 + 0.3}, op::moments{});
  check_repeated<std::int64_t>({(1LL << 60) + 1, (1LL << 60) + 2, (1LL << 60) + 3}, op::moments{});
  host_array<double> xs(100000, 1.1);
  xs[0] = 1e9;
  CHECK(agrees(op::moments{}, xs.view(), gpu::reduce(on_device<double>(xs), op::moments{})));
}

// Drifts, jumps and outliers each pull the mean away from where the first elements put it.
TEMPLATE_TEST_CASE("moments follow a moving mean", "[statistics]", std::int16_t, std::int32_t,
                   float, double) {
  using T = TestType;
  rng random(37);
  for (int trial = 0; trial < (quick ? 24 : 120); ++trial) {
    const std::size_t size = 2 + pick_size(random, quick ? 30000 : 3000000);
    const std::size_t turn = pick_size(random, size);
    const double far = sizeof(T) == 2 ? 3e4 : 1e9;
    host_array<T> xs(size);
    for (std::size_t i = 0; i < size; ++i) {
      const double levels[] = {static_cast<double>(i) / static_cast<double>(size),
                               i < turn ? 0.0 : 1.0, i == turn ? -1.0 : 1.0, i == turn ? 1.0 : 0.0};
      xs[i] = static_cast<T>(levels[trial % 4] * far + static_cast<double>(random() % 1000) / 7);
    }
    INFO("trial " << trial << ", size " << size << ", turn " << turn);
    const on_device<T> in(xs, pick(random, 0, 15));
    CHECK(agrees(op::moments{}, xs.view(), gpu::reduce(in, op::moments{})));
    if constexpr (std::is_same_v<T, float>) {  // a filter passes the elements on singly
      const auto singly = op::filter([] __device__(float) -> bool { return true; }, op::moments{});
      CHECK(agrees(op::moments{}, xs.view(), gpu::reduce(in, singly)));
    }
  }
}

TEST_CASE("moments hold at the ends of their range", "[statistics]") {
  const auto moments_of = [](auto even, auto odd, std::size_t size) {
    host_array<decltype(even)> xs(size, even);
    for (std::size_t i = 1; i < size; i += 2) xs[i] = odd;
    return gpu::reduce(on_device<decltype(even)>(xs), op::moments{});
  };
  for (const std::size_t size : {2U, 6U, 30000U}) {
    INFO("size " << size);
    const gpu::statistics<double> overflowing = moments_of(0x1.8p1023, -0x1p1023, size);
    CHECK(within(overflowing.mean, 0x1p1021L, 0x1p975L));
    CHECK(overflowing.variance == HUGE_VAL);
    CHECK(within(moments_of(0x1p-505, -0x1p-505, size).variance, 0x1p-1010L, 0x1p-1055L));
    CHECK(moments_of(-HUGE_VAL, 1.0, size).mean == -HUGE_VAL);
    CHECK(moments_of(-inf, 1.0F, size).mean == -inf);
    CHECK(std::isnan(moments_of(-HUGE_VAL, HUGE_VAL, size).mean));
    CHECK(moments_of(0.1, 0.1, size).variance == 0);
    CHECK(moments_of(0.1F, 0.1F, size).variance == 0);
    CHECK(moments_of(INT64_MAX - 333, INT64_MAX - 333, size).variance == 0);
  }
}

TEST_CASE("infinities and NaN reach the statistics", "[statistics]") {
  for (const std::size_t size : {3U, 5000U}) {
    host_array<float> xs(size, -inf);
    CHECK(gpu::reduce(on_device<float>(xs), op::logsumexp{}) == -inf);
    xs = host_array<float>(size, 1);
    xs[1] = inf;
    const on_device<float> infinite(xs);
    CHECK(gpu::reduce(infinite, op::logsumexp{}) == inf);
    CHECK(gpu::reduce(infinite, op::norm2{}) == inf);
    CHECK(gpu::reduce(infinite, op::mean{}) == inf);
    CHECK(gpu::reduce(infinite, op::moments{}).mean == inf);
    CHECK(std::isnan(gpu::reduce(infinite, op::moments{}).variance));
    xs[2] = test::nan;
    const on_device<float> undefined(xs);
    CHECK(std::isnan(gpu::reduce(undefined, op::logsumexp{})));
    CHECK(std::isnan(gpu::reduce(undefined, op::norm2{})));
    CHECK(std::isnan(gpu::reduce(undefined, op::mean{})));
    CHECK(std::isnan(gpu::reduce(undefined, op::moments{}).mean));
  }
}

TEST_CASE("logsumexp stays accurate on ascending data", "[statistics]") {
  host_array<float> xs(400000);
  for (std::size_t i = 0; i < xs.size(); ++i) xs[i] = static_cast<float>(i) * 1e-5F - 14;
  CHECK(agrees(op::logsumexp{}, xs.view(), gpu::reduce(on_device<float>(xs), op::logsumexp{})));
}

TEMPLATE_TEST_CASE("complex numbers", "[statistics]", float, double) {
  using complex = cuda::std::complex<TestType>;
  rng random(4);
  const std::size_t size = 20011;
  const host_array<TestType> parts = random_values<TestType>(random, 2 * size + 1);
  host_array<complex> a(size);
  host_array<complex> b(size);
  std::complex<long double> sum;
  std::complex<long double> dot;
  for (std::size_t i = 0; i < size; ++i) {
    a[i] = {parts[2 * i], parts[2 * i + 1]};
    b[i] = {parts[2 * i + 2], parts[i]};
    const std::complex<long double> x(a[i].real(), a[i].imag());
    sum += x;
    dot += std::conj(x) * std::complex<long double>(b[i].real(), b[i].imag());
  }
  const auto near_to = [&](complex got, std::complex<long double> expected, long double scale) {
    return within(got.real(), expected.real(), scale * unit<TestType>) &&
           within(got.imag(), expected.imag(), scale * unit<TestType>);
  };
  const on_device<complex> in(a, 1);
  CHECK(near_to(gpu::reduce(in), sum, 16 * size));
  CHECK(near_to(gpu::reduce(in, op::mean{}), sum / static_cast<long double>(size), 16));
  CHECK(near_to(gpu::reduce(gpu::zip(in, on_device<complex>(b)), op::dot{}), dot, 64 * size));
  CHECK(agrees(op::norm2{}, parts.view(0, 2 * size), gpu::reduce(in, op::norm2{})));
  CHECK(near_to(
      gpu::reduce(on_device<complex>(host_array<complex>(1001, complex(0, 1))), op::product{}),
      {0, 1}, 0));
}
