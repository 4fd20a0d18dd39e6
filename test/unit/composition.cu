// The engine's order and indices, and the adaptors, zip, generate and sink.
#include <gpuprim/reduce.cuh>

#include "support/reference.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

using three_bytes = record<std::uint8_t, 3>;
using thirteen_bytes = record<std::uint8_t, 13>;
using three_floats = record<std::uint32_t, 3>;
using large_record = record<std::uint64_t, 25>;

struct is_even {
  __device__ bool operator()(int x) const { return x % 2 == 0; }
};
struct square {
  __device__ std::int64_t operator()(std::int64_t x) const { return x * x; }
};
struct pack_three {
  __host__ __device__ std::uint64_t operator()(std::uint8_t a, std::uint32_t b,
                                               std::uint16_t c) const {
    return std::uint64_t{a} << 48U | std::uint64_t{b} << 16U | c;
  }
};

// Sums sevens, and flags any other operand.
struct only_sevens {
  int* flag;
  __device__ int operator()(int a, int b) const {
    if (a % 7 != 0 || b % 7 != 0) *flag = 1;
    return a + b;
  }
};

// Takes the members of a zip as separate arguments.
struct count_matches final {
  static constexpr bool commutative = true;
  __device__ int identity() const { return 0; }
  __device__ void absorb(int& matches, int a, int b, std::int64_t) const {
    matches += a == b ? 1 : 0;
  }
  __device__ int merge(int left, int right) const { return left + right; }
  __device__ int finish(int matches) const { return matches; }
};

}  // namespace

TEMPLATE_TEST_CASE("every element is absorbed once, in order, with its index", "[composition]",
                   std::uint8_t, std::uint32_t, three_bytes, affine, three_floats, thirteen_bytes,
                   large_record) {
  rng random(5);
  std::vector<std::size_t> sizes = flat_sizes(random);
  for (int k = 0; k < 16; ++k) sizes.push_back(pick_size(random, 3000));
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    const std::size_t size = sizes[k] / (sizeof(TestType) > 16 ? 8 : 1);
    INFO("size " << size << ", offset " << k);
    const host_array<TestType> xs = random_values<TestType>(random, size);
    const on_device<TestType> in(xs, k);
    CHECK(gpu::reduce(in, ordered_print{}) == ordered_print{}.of(xs));
    CHECK(gpu::reduce(in, unordered_print{}) == unordered_print{}.of(xs));
  }
}

TEST_CASE("a zip lines up spans of any types and offsets", "[composition]") {
  rng random(6);
  for (int trial = 0; trial < 40; ++trial) {
    const std::size_t size = pick_size(random, trial < 30 ? 200 : 100000);
    const auto a = random_values<std::uint8_t>(random, size);
    const auto b = random_values<std::uint32_t>(random, size);
    const auto c = random_values<std::uint16_t>(random, size);
    host_array<std::uint64_t> joined(size);
    for (std::size_t i = 0; i < size; ++i) joined[i] = pack_three{}(a[i], b[i], c[i]);
    const on_device<std::uint8_t> da(a, pick(random, 0, 15));
    const on_device<std::uint32_t> db(b, pick(random, 0, 3));
    const on_device<std::uint16_t> dc(c, pick(random, 0, 7));
    INFO("size " << size);
    CHECK(gpu::reduce(gpu::zip(da, db, dc), op::map(pack_three{}, ordered_print{})) ==
          ordered_print{}.of(joined));
    CHECK(gpu::reduce(gpu::zip(da, db, dc), op::map(pack_three{}, unordered_print{})) ==
          unordered_print{}.of(joined));
  }
  CHECK(gpu::reduce(gpu::zip(on_device<int>{1, 2, 3}, on_device<int>{1, 0, 3}), count_matches{}) ==
        2);
}

TEST_CASE("fold keeps the order and sees no padding", "[composition]") {
  const auto chain = op::fold(affine{1, 0}, compose{});
  const affine all = gpu::reduce(on_device<affine>{{2, 1}, {3, 1}, {5, 1}}, chain);
  CHECK(all.scale == 30);
  CHECK(all.shift == 21);
  CHECK(gpu::reduce(gpu::span<const affine>{}, chain).scale == 1);

  const on_device<int> flag{0};
  for (const int size : {1, 33, 1025, 50000}) {
    const on_device<int> sevens(host_array<int>(static_cast<std::size_t>(size), 7), 1);
    const auto checked = op::fold(0, only_sevens{flag.data()});
    CHECK(gpu::reduce(sevens, checked) == 7 * size);
    CHECK(gpu::reduce(sevens, op::commutative(checked)) == 7 * size);
  }
  CHECK(to_host(flag)[0] == 0);
}

TEST_CASE("a state may be far larger than the registers", "[composition]") {
  rng random(28);
  const auto xs = random_values<std::uint8_t>(random, 70000);
  CHECK(agrees(byte_histogram<int>{}, xs.view(),
               gpu::reduce(on_device<std::uint8_t>(xs), byte_histogram<int>{})));
}

TEST_CASE("map, filter and fuse nest", "[composition]") {
  host_array<int> xs(30001);
  std::int64_t even_squares = 0;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    xs[i] = i < 10000 ? 2 : static_cast<int>(i % 1000);
    if (xs[i] % 2 == 0) even_squares += std::int64_t{xs[i]} * xs[i];
  }
  const auto [evens, largest, hash] = gpu::reduce(
      on_device<int>(xs),
      op::fuse(op::filter(is_even{}, op::fuse(op::count{}, op::map(square{}), op::argmax{})),
               op::max{}, ordered_print{}));
  CHECK(gpu::get<0>(evens) == 20001);
  CHECK(gpu::get<1>(evens) == even_squares);
  CHECK(gpu::get<2>(evens).value == 998);
  CHECK(gpu::get<2>(evens).index == 10998);
  CHECK(largest == 999);
  CHECK(hash == ordered_print{}.of(xs));
}

TEST_CASE("skip_nan ignores NaN and keeps the input's indices", "[composition]") {
  host_array<float> xs(20000, 1);
  xs[0] = xs[4095] = xs[4096] = xs[19999] = test::nan;
  xs[4097] = 3;
  const auto [sum, best] =
      gpu::reduce(on_device<float>(xs), op::skip_nan(op::fuse(op::sum{}, op::argmax{})));
  CHECK(sum == 19998);
  CHECK(best.index == 4097);
  CHECK(gpu::reduce(on_device<float>{test::nan}, op::skip_nan(op::argmax{})).index == -1);
}

TEST_CASE("adaptors take an operator that is final", "[composition]") {
  const on_device<int> xs{1, 2, 3};
  const auto both = gpu::zip(xs, xs);
  CHECK(gpu::reduce(both, op::skip_nan(count_matches{})) == 3);
  CHECK(gpu::reduce(both, op::partial(op::commutative(count_matches{}))) == 3);
}

TEST_CASE("partial states merge into the whole", "[composition]") {
  rng random(7);
  const host_array<float> xs = random_values<float>(random, 30000);
  const on_device<float> in(xs);
  gpu::device_buffer<gpu::state_t<float, op::moments>> states(3);
  for (std::size_t k = 0; k < 3; ++k) {
    gpu::reduce_into(in.view().subspan(k * 10000, 10000), states.data() + k,
                     op::partial(op::moments{}));
  }
  CHECK(agrees(op::moments{}, xs.view(), gpu::reduce(states, op::merge<float>(op::moments{}))));
}

TEST_CASE("generate and sink take lambdas", "[composition]") {
  const auto squares =
      gpu::generate(100000, [] __device__(std::int64_t i) -> std::int64_t { return i * i; });
  CHECK(gpu::reduce(squares) == 333328333350000);

  const on_device<int> halves{0, 0};
  int* out = halves.data();
  gpu::reduce_into(on_device<int>{4, 9, 2},
                   gpu::sink(1,
                             [out] __device__(std::int64_t i, gpu::bounds<int> range) {
                               out[i] = range.min;
                               out[i + 1] = range.max;
                             }),
                   op::minmax{});
  CHECK(to_host(halves)[0] == 2);
  CHECK(to_host(halves)[1] == 9);

  // Lambdas that the host can also call have another layout there, and so may what follows them.
  int factor = 3;
  const auto scaled = [factor] __host__ __device__(int x) { return factor * x; };
  const auto [sum, largest] =
      gpu::reduce(on_device<int>{4, 9, 2}, op::fuse(op::map(scaled), op::map(scaled, op::max{})));
  CHECK(sum == 45);
  CHECK(largest == 27);

  // These need no return type on the host.
  const auto odd_product = op::filter([] __device__(int x) { return x % 2 == 1; },
                                      op::fold(1, [] __device__(int a, int b) { return a * b; }));
  CHECK(gpu::reduce(on_device<int>{3, 4, 5}, odd_product) == 15);
}
