// The basic operators on every built-in type.
#include <gpuprim/reduce.cuh>

#include "support/reference.cuh"

using namespace test;
namespace op = gpu::op;

template <class T, class... Ops>
void check_all(const host_array<T>& xs, std::size_t offset, Ops... ops) {
  const on_device<T> in(xs, offset);
  int position = 0;
  const auto check = [&](auto which) {
    INFO("operator " << position++ << ", size " << xs.size() << ", offset " << offset);
    CHECK(agrees(which, xs.view(), gpu::reduce<T>(in, which)));
  };
  (check(ops), ...);
}

TEMPLATE_TEST_CASE("basic operators agree with a host loop", "[operators]", GPUPRIM_TEST_INTEGERS,
                   GPUPRIM_TEST_FLOATS) {
  using T = TestType;
  rng random(1);
  for (const std::size_t size : flat_sizes(random)) {
    const std::size_t offset = pick(random, 0, 15);
    host_array<T> xs = random_values<T>(random, size);
    check_all(xs, offset, op::sum{}, op::min{}, op::max{}, op::minmax{}, op::argmin{}, op::argmax{},
              op::count{});

    // Odd integers never multiply to zero, and floats that are mostly 1 or -1 stay in range.
    for (T& x : xs) {
      if constexpr (std::is_integral_v<T>) {
        x = static_cast<T>(static_cast<std::uint64_t>(x) / 2 * 2 + 1);
      } else {
        x = narrow<T>(random() % size < 9 ? 1.25 : widen(x) < 0 ? -1 : 1);
      }
    }
    check_all(xs, offset, op::product{}, op::all{});

    // One element decides.
    if (size > 0) xs[pick(random, 0, size - 1)] = narrow<T>(0);
    check_all(xs, offset, op::all{});
    xs = host_array<T>(size, narrow<T>(-0.0));
    check_all(xs, offset, op::any{});
    if (size > 0) xs[pick(random, 0, size - 1)] = narrow<T>(1);
    check_all(xs, offset, op::any{});
  }
}

TEMPLATE_TEST_CASE("NaN wins, and -0 is below +0", "[operators]", GPUPRIM_TEST_FLOATS) {
  using T = TestType;
  const auto check = [](const host_array<T>& xs) {
    check_all(xs, 1, op::min{}, op::max{}, op::minmax{}, op::argmin{}, op::argmax{});
  };
  rng random(2);
  for (const std::size_t at : {0U, 4095U, 4096U, 19999U}) {
    host_array<T> xs = random_values<T>(random, 20000);
    xs[19999] = gpu::detail::from_bits<T>(gpu::detail::float_format<T>::sign - 1);  // another NaN
    xs[at] = narrow<T>(at % 2 == 0 ? test::nan : -test::nan);
    check(xs);
  }
  for (const double zero : {0.0, -0.0}) {
    host_array<T> xs(300, narrow<T>(zero));
    xs[177] = narrow<T>(-zero);
    check(xs);
  }
}

TEMPLATE_TEST_CASE("the first extreme is found at any place in a batch", "[operators]", std::int8_t,
                   std::uint8_t, std::int16_t, std::uint16_t, unsigned, __half, __nv_bfloat16,
                   float) {
  using T = TestType;
  // Each pair is a background and what stands out from it, by as little as possible.
  std::vector<std::pair<double, double>> pairs{{1, 0}, {0, 1}, {126, 127}};
  if (std::is_signed_v<T>) pairs.emplace_back(0, -1);
  if (gpu::detail::is_float<T>) pairs = {{0.0, -0.0}, {-0.0, 0.0}, {inf, -test::nan}, {-1, -inf}};
  // In one warp's batches, a thread's packs lie 512 bytes apart.
  constexpr std::size_t pack = 16 / sizeof(T);
  for (const auto& [usual, rare] : pairs) {
    for (std::size_t k = 0; k < 4 * pack; k += quick ? 3 : 1) {
      host_array<T> xs(128 * pack, narrow<T>(usual));
      const std::size_t at = k / pack * 32 * pack + k % pack;
      xs[at] = xs[at + 1] = xs[97 * pack - 1] = narrow<T>(rare);
      check_all(xs, 0, op::minmax{}, op::argmin{}, op::argmax{});
    }
  }
}

TEST_CASE("no operator starts from a finite value or a fixed index", "[operators]") {
  CHECK(gpu::reduce(on_device<float>(host_array<float>(7, inf)), op::min{}) == inf);
  CHECK(gpu::reduce(on_device<float>{-8, -2, -5}, op::max{}) == -2);
  CHECK(gpu::reduce(on_device<float>{-inf}, op::argmax{}).index == 0);
  CHECK(gpu::reduce(on_device<unsigned>{0, 0, 0}, op::argmax{}).index == 0);
}

TEST_CASE("argmax gives the first of equals", "[operators]") {
  host_array<float> xs(1 << 20, 0);
  xs[5] = xs[70000] = xs[xs.size() - 1] = 9;
  const auto [value, index] = gpu::reduce(on_device<float>(xs), op::argmax{});
  CHECK(value == 9);
  CHECK(index == 5);
}

TEST_CASE("partial sums are never narrow", "[operators]") {
  host_array<__half> halves(8192, __half(100.0F));
  std::fill(halves.begin() + 4096, halves.end(), __half(-100.0F));
  CHECK(gpu::reduce(on_device<__half>(halves)) == 0);
  CHECK(gpu::reduce(on_device<std::uint8_t>(host_array<std::uint8_t>(1000, 255))) == 255000);
  CHECK(gpu::reduce(on_device<int>(host_array<int>(8, 1 << 30))) == std::int64_t{1} << 33);
}

TEMPLATE_TEST_CASE("small terms survive beside a large one", "[operators]", float, double) {
  host_array<TestType> xs(300000, std::numeric_limits<TestType>::epsilon() / 64);
  xs[0] = 1;
  check_all(xs, 0, op::sum{});
  xs[7] = inf;
  CHECK(gpu::reduce(on_device<TestType>(xs)) == inf);
}
