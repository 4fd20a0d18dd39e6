// add and transform.
#include <gpuprim/elementwise.cuh>

#include "support/data.cuh"
#include "support/operators.cuh"

using namespace test;

namespace {

template <class T>
T added(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  } else {
    return narrow<T>(static_cast<double>(widen(a) + widen(b)));
  }
}

using three_words = record<std::uint32_t, 3>;

struct first_and_last {
  __host__ __device__ affine operator()(three_words x, std::uint8_t y) const {
    return {x.part[0] + y, x.part[2]};
  }
};

}  // namespace

TEMPLATE_TEST_CASE("add is right at every offset, and writes nothing else", "[elementwise]",
                   std::uint8_t, __half, __nv_bfloat16, std::int32_t, float, std::int64_t) {
  using T = TestType;
  rng random(11);
  for (std::size_t trial = 0; trial < (quick ? 64 : 4096); ++trial) {
    const std::size_t size = trial % 61 == 0 ? pick(random, 20000, 40000) : pick_size(random, 1000);
    const host_array<T> a = random_values<T>(random, size);
    const host_array<T> b = random_values<T>(random, size);
    host_array<T> sums(size);
    for (std::size_t i = 0; i < size; ++i) sums[i] = added(a[i], b[i]);
    const on_device<T> da(a, trial % 16);
    const on_device<T> db(b, quick ? pick(random, 0, 15) : trial / 16 % 16);
    INFO("size " << size << ", trial " << trial);
    REQUIRE(writes_exactly(sums, quick ? pick(random, 0, 15) : trial / 256,
                           [&](gpu::span<T> out) { gpu::add(da, db, out); }));

    const on_device<T>& in_place = trial % 2 == 0 ? da : db;
    gpu::add<T>(da, db, in_place);
    const host_array<T> got = to_host(in_place);
    REQUIRE(std::equal(sums.begin(), sums.end(), got.begin(), same_bits<T>));
  }
}

TEST_CASE("transform takes zips of structs, generators and sinks", "[elementwise]") {
  rng random(12);
  for (std::size_t trial = 0; trial < 24; ++trial) {
    const std::size_t size = pick_size(random, 20000);
    INFO("size " << size << ", trial " << trial);
    const auto xs = random_values<three_words>(random, size);
    const auto ys = random_values<std::uint8_t>(random, size);
    const on_device<three_words> dx(xs, pick(random, 0, 3));
    const on_device<std::uint8_t> dy(ys, pick(random, 0, 15));
    host_array<affine> pairs(size);
    host_array<std::int16_t> doubled(size);
    host_array<float> indices(size);
    for (std::size_t i = 0; i < size; ++i) {
      pairs[i] = first_and_last{}(xs[i], ys[i]);
      doubled[i] = static_cast<std::int16_t>(2 * ys[i]);
      indices[i] = static_cast<float>(i);
    }
    CHECK(writes_exactly(pairs, trial % 4, [&](gpu::span<affine> out) {
      gpu::transform(gpu::zip(dx, dy), out, first_and_last{});
    }));

    const auto twice = [] __device__(int y) { return 2 * y; };
    const auto index = [] __device__(std::int64_t i) -> int { return static_cast<int>(i); };
    const auto same = [] __device__(int i) { return i; };
    CHECK(writes_exactly(indices, trial % 4, [&](gpu::span<float> out) {
      gpu::transform(gpu::generate(size, index), out, same);
    }));
    CHECK(writes_exactly(doubled, trial % 8, [&](gpu::span<std::int16_t> out) {
      std::int16_t* data = out.data();
      gpu::transform(
          dy,
          gpu::sink(size, [data] __device__(std::int64_t i,
                                            int y) { data[i] = static_cast<std::int16_t>(y); }),
          twice);
    }));
  }
}

TEST_CASE("add refuses mismatched sizes and partial overlap", "[elementwise]") {
  const on_device<int> memory{1, 2, 3, 4, 5};
  const gpu::span<int> x = memory.view();
  CHECK_REFUSED(gpu::add(x.subspan(1), x.first(4), x.subspan(1)),
                "gpu::add: the output overlaps a or b");
  CHECK_REFUSED(gpu::add(x, x.first(4), x), "gpu::add: input 1 has 5 elements but input 2 has 4");
  CHECK_REFUSED(gpu::add(x.first(2), x.first(2), x.last(3)),
                "gpu::add: out has 3 elements but needs 2");
  CHECK(to_host(memory)[4] == 5);
}
