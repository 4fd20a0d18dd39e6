// Zips of any inputs, generated offsets, narrowed outputs and for_each.
#include <gpuprim/batch.cuh>
#include <gpuprim/segments.cuh>

#include "support/reference.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

struct tripled {
  __host__ __device__ std::uint32_t operator()(std::int64_t i) const {
    return static_cast<std::uint32_t>(3 * i);
  }
};

struct weighted {
  __host__ __device__ std::uint32_t operator()(std::uint32_t a, std::uint32_t b,
                                               std::uint32_t c) const {
    return a + 5 * b + 7 * c;
  }
};

// Ever longer segments, from a start that is not zero.
template <class Offset>
struct growing {
  std::int64_t step;
  std::int64_t slowness;

  __host__ __device__ Offset operator()(std::int64_t i) const {
    return static_cast<Offset>(2 + i * step + i * i / slowness);
  }
};

struct visit_counter {
  std::uint32_t* times;

  __device__ void operator()(std::int64_t i) const { gpu::detail::atomic_add(times + i, 1U); }
};

}  // namespace

TEST_CASE("a zip joins memory, functions and other zips", "[flat_inputs]") {
  using T = std::uint32_t;
  rng random(1);
  for (const std::size_t size : flat_sizes(random)) {
    CAPTURE(size);
    const host_array<T> a = random_values<T>(random, size);
    const host_array<T> b = random_values<T>(random, size);
    host_array<record<T, 3>> elements(size);
    host_array<T> images(size);
    for (std::size_t i = 0; i < size; ++i) {
      elements[i] = {{tripled{}(static_cast<std::int64_t>(i)), a[i], b[i]}};
      images[i] = weighted{}(elements[i].part[0], a[i], b[i]);
    }
    const on_device<T> da(a, pick(random, 0, 3));
    const on_device<T> db(b, pick(random, 0, 3));
    const auto all = gpu::zip(gpu::generate(size, tripled{}), gpu::zip(da, db));
    CHECK(gpu::reduce(all, ordered_print{}) == ordered_print{}.of(elements));
    CHECK(gpu::reduce(all, unordered_print{}) == unordered_print{}.of(elements));
    CHECK(writes_exactly(images, pick(random, 0, 3),
                         [&](span<T> out) { gpu::transform(all, out, weighted{}); }));
  }
  CHECK_REFUSED(gpu::zip(gpu::generate(3, tripled{}), gpu::generate(4, tripled{})),
                "gpu::zip: input 1 has 3 elements but input 2 has 4");
}

TEMPLATE_TEST_CASE("offsets may be generated", "[flat_inputs]", std::int64_t, std::uint16_t) {
  rng random(2);
  const std::size_t size = quick || sizeof(TestType) == 2 ? 30'000 : 5'000'000;
  const host_array<std::uint32_t> xs = random_values<std::uint32_t>(random, size);
  const on_device<std::uint32_t> in(xs, 1);
  for (const growing<TestType> offset : {growing<TestType>{3, 5000}, {0, 1}, {9000, 1}}) {
    host_array<print> expected;
    for (std::int64_t s = 0; static_cast<std::size_t>(offset(s + 1)) <= size; ++s) {
      const auto begin = static_cast<std::size_t>(offset(s));
      expected.push_back(
          unordered_print{}.of(xs.view(begin, static_cast<std::size_t>(offset(s + 1)) - begin)));
    }
    const auto offsets = gpu::generate(expected.size() + 1, offset);
    gpu::check_offsets(offsets, size);
    CHECK_REFUSED(gpu::check_offsets(offsets, 1), "gpu::check_offsets: offsets[0] is bad");
    CHECK(writes_exactly(expected, 0, [&](span<print> out) {
      gpu::reduce_segments(in, offsets, out, unordered_print{});
    }));
  }
}

TEST_CASE("a narrowed output converts each result", "[flat_inputs]") {
  const on_device<int> ints{1 << 24, 1 << 16, 1, 7};
  const host_array<int> one_int{(1 << 24) + (1 << 16) + 8};
  CHECK(writes_exactly(one_int, 1,
                       [&](span<int> out) { gpu::reduce_into(ints, gpu::narrowed(out.data())); }));
  // By way of a float, the first would tie and round down.
  const std::vector<span<int>> pieces{ints.view().first(3), ints.view().last(1)};
  CHECK(writes_exactly<__nv_bfloat16>(
      {__nv_bfloat16(0x1.02p24F), __nv_bfloat16(7.0F)}, 1,
      [&](auto out) { gpu::reduce_batch(pieces, gpu::narrowed(out)); }));

  const on_device<float2> points{{1, 2}, {3, 4.5F}};
  CHECK(writes_exactly<__half2>({__half2(__half(4.0F), __half(6.5F))}, 1, [&](auto out) {
    gpu::reduce_into(points, gpu::narrowed(out), op::per_component(op::sum{}));
  }));
  CHECK_REFUSED(gpu::reduce_batch(pieces, gpu::narrowed(gpu::device_buffer<__nv_bfloat16>(3))),
                "gpu::reduce_batch: out has 3 elements but needs 2");
}

TEST_CASE("for_each visits each index once", "[flat_inputs]") {
  rng random(3);
  for (const std::size_t size : flat_sizes(random)) {
    const on_device<std::uint32_t> times{host_array<std::uint32_t>(size)};
    gpu::for_each(size, visit_counter{times.data()});
    CHECK(same_elements(to_host(times), host_array<std::uint32_t>(size, 1)));
  }
  CHECK_REFUSED(gpu::for_each(-1, visit_counter{}), "gpu::for_each: n is -1");
}
