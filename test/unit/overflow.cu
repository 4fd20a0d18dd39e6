// Finite inputs whose true result fits give neither infinity nor NaN.
#include <cuda/std/complex>

#include "support/shapes.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

template <class T>
constexpr T most = std::numeric_limits<T>::max();
template <class T>
constexpr int top_exponent = std::numeric_limits<T>::max_exponent - 1;

template <class T, class Op, class Result>
void expect_everywhere(const host_array<T>& xs, Op which, Result expected) {
  in_every_shape(xs, which, [&](Result got) { REQUIRE(within(got, expected, 0)); });
}

template <class T, class Op>
void expect_reference(const host_array<T>& xs, Op which) {
  in_every_shape(xs, which, [&](auto got) { REQUIRE(agrees(which, xs.view(), got)); });
}

// Signed values between 2^low and 2^(high + 1).
template <class T>
host_array<T> values_between(rng& random, std::size_t size, int low, int high) {
  host_array<T> xs(size);
  for (T& x : xs) {
    const double significand = std::uniform_real_distribution<>(1, 1.99)(random);
    const int exponent = std::uniform_int_distribution<>(low, high)(random);
    x = narrow<T>(std::ldexp(random() % 2 == 0 ? significand : -significand, exponent));
  }
  return xs;
}

// xs, and then mirror(x) for each in reverse.
template <class T, class Mirror>
host_array<T> mirrored(host_array<T> xs, const Mirror& mirror) {
  for (std::size_t i = xs.size(); i-- > 0;) xs.push_back(mirror(xs[i]));
  return xs;
}

template <class A, class B>
auto dot(const host_array<A>& a, const host_array<B>& b) {
  return gpu::reduce(gpu::zip(on_device<A>(a), on_device<B>(b, 1)), op::dot{});
}

template <class T, class Op>
__global__ void accumulate(gpu::span<const T> xs, gpu::result_t<T, Op>* out) {
  gpu::accumulator<T, Op> mine;
  for (std::size_t i = threadIdx.x; i < xs.size(); i += blockDim.x) mine.add(xs[i]);
  const auto result = gpu::block_reduce(mine);
  if (threadIdx.x == 0) *out = result;
}

template <class Op, class T>
gpu::result_t<T, Op> in_a_kernel(const host_array<T>& xs) {
  const on_device<T> in(xs);
  gpu::device_buffer<gpu::result_t<T, Op>> out(1);
  gpu::launch(accumulate<T, Op>, 1, 45, {}, in.view(), out.data());
  return out.to_host()[0];
}

}  // namespace

TEMPLATE_TEST_CASE("a sum does not overflow on the way", "[overflow]", float, double) {
  using T = TestType;
  constexpr T big = most<T>;
  for (const std::size_t times : {1U, 8U, 5000U}) {
    expect_everywhere(stretched<T>({big, big, -big, -big}, times), op::sum{}, T{0});
  }
  host_array<T> xs(32, -big);
  expect_everywhere(xs, op::sum{}, T{-inf});
  xs[0] = inf;
  expect_everywhere(xs, op::sum{}, T{inf});
  expect_everywhere<T>({big, big, big, -big, -big}, op::sum{}, big);
  CHECK(in_a_kernel<op::sum>(stretched<T>({big, -big}, 100)) == 0);
  const T mean = gpu::reduce(on_device<T>(host_array<T>(20001, big)), op::mean{});
  CHECK(within(mean, big, 2 * unit<T> * big));

  rng random(40);
  for (int trial = 0; trial < (quick ? 3 : 20); ++trial) {
    const auto values =
        mirrored(values_between<T>(random, 1 + pick_size(random, quick ? 9000 : 900000),
                                   top_exponent<T> - 9, top_exponent<T>),
                 [](T x) { return -x; });
    expect_reference(values, op::sum{});
    CHECK(agrees(op::mean{}, values.view(), gpu::reduce(on_device<T>(values), op::mean{})));
  }
}

TEST_CASE("nor does one of bfloat16 or complex numbers, or one across streams", "[overflow]") {
  const __nv_bfloat16 big(0x1p127F);
  CHECK(gpu::reduce(on_device<__nv_bfloat16>(stretched<__nv_bfloat16>({big, -big}, 3000))) == 0);
  using complex = cuda::std::complex<double>;
  const complex z(most<double>, -most<double>);
  CHECK(gpu::reduce(on_device<complex>(stretched<complex>({z, -z}, 3000))) == complex(0));
  gpu::stream_pool pool(2);
  CHECK(gpu::reduce(stretched<double>({0x1p1023, -0x1p1023}, 200000), pool) == 0);
}

TEST_CASE("a sum of the smallest doubles is as accurate as any", "[overflow]") {
  rng random(41);
  for (const int exponent : {-1074, -1040, -1030, -1015, -990}) {
    host_array<double> xs = values_between<double>(random, 100000, exponent, exponent + 2);
    for (double& x : xs) x = std::fabs(x);
    CHECK(agrees(op::sum{}, xs.view(), gpu::reduce(on_device<double>(xs))));
  }
}

TEMPLATE_TEST_CASE("a product neither overflows nor underflows on the way", "[overflow]", float,
                   double) {
  using T = TestType;
  host_array<T> xs(sizeof(T) == 4 ? 64 : 400);
  for (std::size_t i = 0; i < xs.size(); ++i) xs[i] = static_cast<T>(i);
  expect_everywhere(xs, op::product{}, T{0});
  xs[0] = -1;
  expect_everywhere(xs, op::product{}, T{-inf});
  expect_everywhere(repeated<T>({2, 0.5}, 256), op::product{}, T{1});
  expect_everywhere(stretched<T>({0.5, 2}, 3000), op::product{}, T{1});
  CHECK(in_a_kernel<op::product>(stretched<T>({0x1p-100, 0x1p100}, 900)) == 1);

  // Partial products just short of being rescaled meet each other, and the largest factors.
  for (const int exponent : {15, 51, 85, top_exponent<T> - 2}) {
    const T large = std::ldexp(T{1}, exponent);
    expect_everywhere(stretched<T>({large, 1 / large}, 544), op::product{}, T{1});
    CHECK(in_a_kernel<op::product>(stretched<T>({1 / large, large}, 544)) == 1);
  }

  constexpr T least = std::numeric_limits<T>::denorm_min();
  expect_reference<T>({least, 3 * least, most<T>, most<T>, 0x1p60}, op::product{});
  expect_everywhere<T>({least, least, inf}, op::product{}, T{inf});
  expect_everywhere<T>({0, inf, 1, 1}, op::product{}, T{test::nan});
  CHECK(std::signbit(gpu::reduce(on_device<T>{least, -least}, op::product{})));

  // The long double of the reference holds each prefix.
  rng random(42);
  for (int trial = 0; trial < (quick ? 4 : 40); ++trial) {
    const int reach = trial % 2 == 0 ? top_exponent<T> - 2 : 12;
    host_array<T> values;
    for (std::size_t group = pick_size(random, 500) + 1; group > 0; --group) {
      const auto factors = values_between<T>(random, 6, -reach, reach);
      for (const T x : mirrored(factors, [](T y) { return 1 / y; })) values.push_back(x);
    }
    expect_reference(values, op::product{});
  }
}

TEST_CASE("nor does one of short floats or complex numbers, or a very long one", "[overflow]") {
  const auto halves = stretched<__half>({__half(0x1p15F), __half(0x1p-15F)}, 1000);
  CHECK(gpu::reduce(on_device<__half>(halves), op::product{}) == 1);
  using complex = cuda::std::complex<double>;
  const auto zs = stretched<complex>({{0, 0x1p1000}, {0x1p-1000, 0}}, 1001);
  CHECK(gpu::reduce(on_device<complex>(zs), op::product{}) == complex(0, 1));

  // The exponent passes 32 bits.
  const std::int64_t n = 4300000;
  const auto large = gpu::generate(n, [] __device__(std::int64_t) -> double { return 0x1p1000; });
  CHECK(gpu::reduce(large, op::product{}) == HUGE_VAL);
}

TEMPLATE_TEST_CASE("a dot product does not overflow on the way", "[overflow]", float, double) {
  using T = TestType;
  const T big = static_cast<T>(sizeof(T) == 4 ? 1e20 : 1e200);
  CHECK(dot<T, T>({big, big}, {big, -big}) == 0);
  CHECK(dot<T, T>({big, big, 2}, {big, -big, 3}) == 6);
  CHECK(dot<T, T>({big, big}, {big, big}) == inf);
  CHECK(dot<T, T>({most<T>, most<T>}, {most<T>, most<T>}) == inf);
  CHECK(dot<T, T>({big, -inf}, {big, 1}) == -inf);
  CHECK(std::isnan(dot<T, T>({big, inf}, {big, 0})));
  CHECK(dot<T, T>({most<T>, most<T>}, {2, -1}) == most<T>);
  using complex = cuda::std::complex<T>;
  CHECK(dot<complex, complex>({{big, big}, {big, big}}, {{big, 0}, {-big, 0}}) == complex(0));

  rng random(43);
  for (int trial = 0; trial < (quick ? 12 : 60); ++trial) {
    const std::size_t size = 1 + pick_size(random, quick ? 9000 : 900000);
    const int high = trial % 2 == 0 ? top_exponent<T> : top_exponent<T> / 2 + 4;
    const auto a = mirrored(values_between<T>(random, size, high - 9, high), [](T x) { return x; });
    const auto b =
        mirrored(values_between<T>(random, size, high - 9, high), [](T x) { return -x; });
    long double magnitudes = 0;
    for (std::size_t i = 0; i < a.size(); ++i) magnitudes += std::fabs(widen(a[i]) * b[i]);

    gpu::device_buffer<T> out(1);
    gpu::reduce_segments(gpu::zip(on_device<T>(a), on_device<T>(b)),
                         on_device<int>{0, static_cast<int>(a.size())}, out, op::dot{});
    for (const T got : {dot(a, b), out.to_host()[0]}) {
      CAPTURE(trial, size, got);
      CHECK(std::isfinite(got));
      CHECK(within(got, 0, 8 * unit<T> * magnitudes));
    }
  }
}

TEST_CASE("a dot product of mixed types rounds no factor", "[overflow]") {
  constexpr std::int64_t two_53 = std::int64_t{1} << 53;
  for (const std::size_t times : {1U, 3000U}) {
    const auto sum = static_cast<float>(times);
    const auto ints = repeated<int>({16777217, -16777216}, times);
    const auto longs = repeated<std::int64_t>({two_53 + 1, -two_53}, times);
    const host_array<float> ones(2 * times, 1);
    CHECK(dot(ints, ones) == sum);
    CHECK(dot(host_array<__half>(2 * times, __half(1.0F)), ints) == sum);
    CHECK(dot(longs, ones) == sum);
    CHECK(dot(host_array<double>(2 * times, 1), longs) == sum);
  }
  CHECK(dot<std::int64_t, float>({two_53, 1}, {inf, 1}) == inf);
  CHECK(dot<std::int64_t, float>({two_53 + 1, -two_53 - 1}, {3e38F, 3e38F}) == 0);
  CHECK(std::isnan(dot<std::uint64_t, double>({0}, {HUGE_VAL})));
  static_assert(std::is_same_v<decltype(dot<std::int64_t, float>({1}, {1})), float>);
}

TEST_CASE("a variance does not overflow on the way", "[overflow]") {
  for (const std::size_t at : {0U, 1U, 517U, 999U}) {
    host_array<double> xs(1000, 0);
    xs[at] = 1e155;
    expect_reference(xs, op::moments{});
    CHECK(within(in_a_kernel<op::moments>(xs).variance, 9.99e306, 1e293));
  }
  rng random(44);
  for (int trial = 0; trial < (quick ? 4 : 30); ++trial) {
    const std::size_t size = pick(random, 1000, quick ? 9000 : 900000);
    const int usual = trial % 2 == 0 ? 0 : 505;
    host_array<double> xs = values_between<double>(random, size, usual, usual + 3);
    for (const double outlier : values_between<double>(random, 3, 512, 513)) {
      xs[random() % size] = outlier;
    }
    expect_reference(xs, op::moments{});
  }
  host_array<float> floats(1000, 0);
  floats[3] = 1e20F;
  CHECK(agrees(op::moments{}, floats.view(), gpu::reduce(on_device<float>(floats), op::moments{})));
}
