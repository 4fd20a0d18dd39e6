// reshape and zips of arrays, in reductions over axes.
#include "support/strided_array.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

using T = std::uint16_t;
using array = strided_array<T, 3>;

struct scrambled {
  __host__ __device__ T operator()(std::int64_t i) const { return static_cast<T>(i * 40503); }
};

array::indices draw_extents(rng& random) {
  array::indices extent{};
  std::size_t room = quick ? 20'000 : 1U << pick(random, 12, 21);
  for (std::size_t& along : extent) {
    along = 1 + pick_size(random, room + 1);
    if (random() % 3 == 0) along = gpu::detail::round_up(along, 8);
    room = std::max<std::size_t>(room / along, 1);
  }
  std::shuffle(extent.begin(), extent.end(), random);
  return extent;
}

std::vector<int> draw_axes(rng& random) {
  std::vector<int> axes;
  const std::size_t mask = pick(random, 1, 7);
  for (int d = 0; d < 3; ++d) {
    if ((mask >> d & 1U) != 0) axes.push_back(d);
  }
  return axes;
}

template <class Input>
auto shaped_like(const array& other, const Input& in) {
  return gpu::reshape(in, other.extent[0], other.extent[1], other.extent[2]);
}

constexpr int quick_trials = 30;

}  // namespace

TEST_CASE("a reshaped zip of memory and a function reduces over any axes", "[arrays]") {
  rng random(1);
  for (int trial = 0; trial < (quick ? quick_trials : 200); ++trial) {
    const array a(random, draw_extents(random), strides::dense);
    const auto element = [&](std::size_t i) {
      return record<T, 2>{{a.xs[i], scrambled{}(static_cast<std::int64_t>(i))}};
    };
    const auto both = gpu::zip(a.in, gpu::generate(a.size(), scrambled{}));
    a.check_array(shaped_like(a, both), element, draw_axes(random), unordered_print{});
  }
}

TEST_CASE("the arrays of a zip may each have any strides", "[arrays]") {
  rng random(2);
  for (int trial = 0; trial < (quick ? 2 * quick_trials : 200); ++trial) {
    const strides kind = trial % 3 == 0 ? strides::dense : strides::broadcast;
    const array a(random, draw_extents(random), trial % 2 == 0 ? strides::any : kind);
    const array b(random, a.extent, kind);
    const auto generated = shaped_like(a, gpu::generate(a.size(), scrambled{}));
    const auto element = [&](std::size_t i) {
      return record<T, 3>{
          {a.xs[a.offset_of(i)], b.xs[b.offset_of(i)], scrambled{}(static_cast<std::int64_t>(i))}};
    };
    CAPTURE(trial, b.stride[0], b.stride[1], b.stride[2]);
    a.check_array(gpu::zip(gpu::zip(a.view(), b.view()), generated), element, draw_axes(random),
                  ordered_print{});
  }
}

TEST_CASE("a commutative operator takes the arrays of a zip in their memory's order", "[arrays]") {
  rng random(4);
  for (int trial = 0; trial < (quick ? 3 * quick_trials : 300); ++trial) {
    const array a(random, draw_extents(random), trial % 2 == 0 ? strides::any : strides::dense);
    const array b(random, a.extent, strides::broadcast);
    const auto element = [&](std::size_t i) {
      return record<T, 2>{{a.xs[a.offset_of(i)], b.xs[b.offset_of(i)]}};
    };
    CAPTURE(trial, b.stride[0], b.stride[1], b.stride[2]);
    a.check_array(gpu::zip(a.view(), b.view()), element, draw_axes(random), unordered_print{});
  }
}

TEST_CASE("a stride of zero makes a product of a matrix and a vector", "[arrays]") {
  rng random(3);
  for (int trial = 0; trial < (quick ? quick_trials : 200); ++trial) {
    const auto [unused, rows, width] = draw_extents(random);
    const bool of_rows = trial % 2 == 0;
    CAPTURE(rows, width, of_rows);
    const host_array<T> m = random_values<T>(random, rows * width);
    const host_array<T> v = random_values<T>(random, of_rows ? width : rows);
    host_array<std::uint64_t> expected(of_rows ? rows : width);
    for (std::size_t i = 0; i < m.size(); ++i) {
      const std::size_t r = i / width;
      expected[of_rows ? r : i % width] += std::uint64_t{m[i]} * v[of_rows ? i % width : r];
    }
    const on_device<T> dm(m, pick(random, 0, 1));
    const on_device<T> dv(v, pick(random, 0, 1));
    const auto repeated =
        strided_view<T, 2>(dv.data(), {rows, width}, {of_rows ? 0U : 1U, of_rows ? 1U : 0U});
    REQUIRE(writes_exactly(expected, 0, [&](span<std::uint64_t> out) {
      gpu::reduce_axes(gpu::zip(gpu::reshape(dm, rows, width), repeated), {of_rows ? 1 : 0}, out,
                       op::dot{});
    }));
  }
}

TEST_CASE("wrong extents and overlap of arrays are refused", "[arrays]") {
  const on_device<T> xs(host_array<T>(24));
  CHECK_REFUSED(gpu::reshape(xs, 5, 5),
                "gpu::reshape: in has 24 elements but the extents multiply to 25");
  CHECK_REFUSED(gpu::reshape(xs, -4, -6), "gpu::reshape: axis 0 has the extent -4");
  CHECK_REFUSED(gpu::reshape(xs, (std::int64_t{1} << 61) + 3, 8),
                "gpu::reshape: axis 1 has the extent 8");
  CHECK_REFUSED(gpu::zip(gpu::reshape(xs, 4, 6), gpu::reshape(xs, 6, 4)),
                "gpu::zip: a later array has the extent 6 along axis 0, but the first has 4");

  const on_device<std::uint64_t> results(host_array<std::uint64_t>(4));
  const auto repeated =
      strided_view<T, 2>(reinterpret_cast<T*>(results.data() + 2), {4, 6}, {0, 1});
  CHECK_REFUSED(gpu::reduce_rows(gpu::zip(gpu::reshape(xs, 4, 6), repeated), results, op::dot{}),
                "gpu::reduce_rows: the output overlaps the array");
}
