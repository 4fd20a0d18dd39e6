// Float8, 128-bit integers, and the components of vectors.
#include <gpuprim/elementwise.cuh>
#include <gpuprim/exact.cuh>
#include <gpuprim/segments.cuh>

#include <cuda_fp8.h>

#include "support/reference.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

template <class T>
T float8_from(std::size_t bits) {
  return gpu::detail::from_bytes_of<T>(static_cast<std::uint8_t>(bits));
}

template <class T, class... Ops>
void check_flat(const host_array<T>& xs, std::size_t offset, Ops... ops) {
  const on_device<T> in(xs, offset);
  const bool verdicts[] = {agrees(ops, xs.view(), gpu::reduce(in, ops))...};
  const auto first_wrong = std::find(std::begin(verdicts), std::end(verdicts), false) - verdicts;
  CHECK(first_wrong == sizeof...(ops));
}

struct as_float {
  template <class T>
  __device__ float operator()(T x) const {
    return static_cast<float>(x);
  }
};

template <class Vector, class Component, class Op>
void check_components(Op which) {
  constexpr std::size_t count = sizeof(Vector) / sizeof(Component);
  rng random(count);
  for (const std::size_t size :
       {std::size_t{0}, std::size_t{5}, pick(random, 1000, quick ? 9000 : 3'000'000)}) {
    const host_array<Component> all = random_values<Component>(random, size * count);
    host_array<Vector> vectors(size);
    std::copy_n(reinterpret_cast<const char*>(all.data()), size * sizeof(Vector),
                reinterpret_cast<char*>(vectors.data()));
    const cuda::std::array<gpu::result_t<Component, Op>, count> got =
        gpu::reduce(on_device<Vector>(vectors, 1), op::per_component(which));
    for (std::size_t c = 0; c < count; ++c) {
      host_array<Component> xs(size);
      for (std::size_t i = 0; i < size; ++i) xs[i] = all[i * count + c];
      CAPTURE(size, c);
      CHECK(agrees(which, xs.view(), got[c]));
    }
  }
}

}  // namespace

TEMPLATE_TEST_CASE("float8 reduces as a float does", "[elements]", __nv_fp8_e4m3, __nv_fp8_e5m2) {
  using T = TestType;
  static_assert(std::is_same_v<gpu::result_t<T, op::sum>, float>);
  static_assert(std::is_same_v<gpu::result_t<T, op::max>, T>);
  rng random(1);
  for (const std::size_t size :
       {std::size_t{1}, std::size_t{70}, pick(random, 3000, quick ? 9000 : 9'000'000)}) {
    CAPTURE(size);
    const host_array<T> xs = random_values<T>(random, size);
    check_flat(xs, pick(random, 0, 15), op::sum{}, op::minmax{}, op::argmax{}, op::moments{},
               op::norm2{}, op::logsumexp{});
    const on_device<T> in(xs, 1);
    const auto sum = static_cast<float>(total(xs.view(), itself));
    const long double squares = total(xs.view(), [](long double x) { return x * x; });
    CHECK(gpu::reduce(in, op::exact_sum{}) == sum);
    CHECK(within(gpu::reduce(gpu::zip(in, in), op::dot{}), squares, 8 * unit<float> * squares));
  }
}

TEMPLATE_TEST_CASE("each float8 has its value among any others", "[elements]", __nv_fp8_e4m3,
                   __nv_fp8_e5m2) {
  using T = TestType;
  rng random(2);
  // Around zero, the largest numbers and the NaNs, of both signs.
  for (std::size_t bits = 0; bits < 256; ++bits) {
    if (quick && bits % 128 > 1 && bits % 128 < 0x7b) continue;
    CAPTURE(bits);
    for (const std::size_t others : {std::size_t{0x80}, pick(random, 0, 255)}) {
      host_array<T> xs(200, float8_from<T>(others));
      xs[pick(random, 0, 199)] = float8_from<T>(bits);
      check_flat(xs, 0, op::minmax{}, op::argmax{});
      const on_device<T> in(xs);
      long double sum = 0;
      std::size_t zeros = 0;
      for (const T x : xs) {
        sum += widen(x);
        if (widen(x) == 0) ++zeros;
      }
      CHECK(within(gpu::reduce(in), sum, std::isfinite(sum) ? 1e-6 * std::fabs(sum) : 0));
      CHECK(gpu::reduce(in, op::any{}) == (zeros < xs.size()));
      CHECK(gpu::reduce(in, op::all{}) == (zeros == 0));
    }
  }
  const auto none = gpu::reduce(span<T>{}, op::minmax{});
  CHECK(widen(none.min) == (std::is_same_v<T, __nv_fp8_e4m3> ? 448 : inf));
  CHECK(widen(none.max) == -widen(none.min));
}

TEMPLATE_TEST_CASE("a float rounds as its short type's constructor does", "[elements]",
                   __nv_fp8_e4m3, __nv_fp8_e5m2, __half, __nv_bfloat16) {
  rng random(3);
  host_array<float> xs{inf, -inf, 464, 465, -0.0F, 61440, 0x1p-10F, 0x1.8p-17F};
  for (int k = 0; k < 3000; ++k) {
    xs.push_back(std::ldexp(static_cast<float>(pick(random, 0, 128)) - 64, k % 50 - 30));
  }
  host_array<TestType> expected;
  for (const float x : xs) expected.push_back(TestType(x));
  const on_device<float> in(xs);
  CHECK(writes_exactly(expected, 1, [&](auto out) { gpu::transform(in, out, as_float{}); }));
}

TEMPLATE_TEST_CASE("128-bit integers add and compare", "[elements]", __int128_t, __uint128_t) {
  using T = TestType;
  rng random(4);
  for (const std::size_t size :
       {std::size_t{1}, std::size_t{40}, pick(random, 3000, quick ? 9000 : 2'000'000)}) {
    host_array<T> xs = random_values<T>(random, size);
    // In the middle one, only the low words differ.
    for (T& x : xs) x = size == 40 ? -static_cast<T>(static_cast<std::uint64_t>(x)) : x;
    __uint128_t sum = 0;
    for (const T x : xs) sum += static_cast<__uint128_t>(x);
    const on_device<T> in(xs);
    CHECK((gpu::reduce(in) == static_cast<T>(sum)));
    CHECK((gpu::reduce(in, op::min{}) == *std::min_element(xs.begin(), xs.end())));
    CHECK((gpu::reduce(in, op::max{}) == *std::max_element(xs.begin(), xs.end())));
  }
  const auto highest = static_cast<T>(~__uint128_t{0} >> (T(-1) < T(1) ? 1U : 0U));
  CHECK((gpu::reduce(span<T>{}, op::min{}) == highest));
  CHECK((gpu::reduce(span<T>{}, op::max{}) == ~highest));
}

TEST_CASE("per_component treats each component as a scalar input", "[elements]") {
  check_components<float3, float>(op::sum{});
  check_components<double2, double>(op::moments{});
  check_components<__half2, __half>(op::argmax{});
  check_components<__nv_bfloat162, __nv_bfloat16>(op::sum{});
  check_components<uchar3, std::uint8_t>(op::minmax{});
  check_components<int4, int>(ordered_print{});
  check_components<cuda::std::array<float, 5>, float>(op::mean{});
}

TEST_CASE("per_component keeps long and exact sums right", "[elements]") {
  const std::size_t size = quick ? 1U << 14U : 1U << 25U;
  host_array<float2> xs(size, {1, 0x1p-10F});
  xs[0] = {0x1p25F, 0x1p60F};
  xs[size - 1] = {-0x1p25F, -0x1p60F};
  const on_device<float2> in(xs);
  const auto rest = static_cast<float>(size - 2);
  CHECK(within(gpu::reduce(in, op::per_component(op::sum{}))[0], rest, 32));

  const on_device<int> offsets{0, static_cast<int>(size)};
  CHECK(writes_exactly<float2>({{rest, rest * 0x1p-10F}}, 0, [&](span<float2> out) {
    gpu::reduce_segments(in, offsets, gpu::narrowed(out), op::per_component(op::exact_sum{}));
  }));
}
