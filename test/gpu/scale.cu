// Sizes past 32 bits, long sums, and repeatability.
#include <gpuprim/gpuprim.cuh>

#include "support.cuh"
#include "support/reference.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

template <class T>
using matrix = cuda::std::mdspan<T, cuda::std::dextents<std::int64_t, 2>>;

}  // namespace

TEST_CASE("sizes and indices pass 32 bits", "[scale]") {
  constexpr std::int64_t n = (std::int64_t{1} << 32) + 5;
  gpu::device_buffer<std::uint8_t> ones(n);
  const gpu::span<std::uint8_t> all(ones);
  ok(cudaMemsetAsync(ones.data(), 1, n));
  for (const std::size_t size : {(std::size_t{1} << 31U) - 1, std::size_t{1} << 31U, all.size()}) {
    CHECK(gpu::reduce(all.first(size)) == size);
  }

  gpu::pinned_buffer<std::uint64_t> sums(3);
  const auto sums_are = [&](std::uint64_t a, std::uint64_t b, std::uint64_t c) {
    return sums.to_host() == std::vector<std::uint64_t>{a, b, c};
  };
  static_assert(n % 3 == 0);
  gpu::reduce_rows(matrix<std::uint8_t>(ones.data(), 3, n / 3), sums);
  CHECK(sums_are(n / 3, n / 3, n / 3));
  gpu::reduce_segments(all, on_device<std::int64_t>{1, 2, n - 1, n}, sums);
  CHECK(sums_are(1, n - 3, 1));
  gpu::reduce_batch<std::uint8_t>({all.first(2), all, all.last(0)}, sums);
  CHECK(sums_are(2, n, 0));
  gpu::add(all, all, all);
  gpu::reduce_columns(matrix<std::uint8_t>(ones.data(), n / 3, 3), sums);
  CHECK(sums_are(n / 3 * 2, n / 3 * 2, n / 3 * 2));

  ok(cudaMemsetAsync(ones.data() + n - 2, 9, 2));
  gpu::stream_pool pool(3);
  CHECK(gpu::reduce(all, op::argmax{}).index == n - 2);
  CHECK(gpu::reduce(all, op::argmax{}, pool).index == n - 2);
}

TEST_CASE("one call takes more than 2^30 segments", "[scale]") {
  constexpr std::int64_t count = (std::int64_t{1} << 30) + 1000;
  const auto twice = [] __device__(std::int64_t i) -> unsigned {
    return 2 * static_cast<unsigned>(i);
  };
  const auto same = [] __device__(unsigned x) -> unsigned { return x; };
  gpu::device_buffer<unsigned> offsets(count + 1);
  gpu::device_buffer<unsigned> largest(count);
  gpu::transform(gpu::generate(count + 1, twice), offsets, same);
  const auto ids = gpu::generate(
      2 * count, [] __device__(std::int64_t i) -> unsigned { return static_cast<unsigned>(i); });
  gpu::reduce_segments(ids, offsets, largest, op::max{});
  const auto is_second = [] __device__(unsigned first, unsigned got) -> bool {
    return got == first + 1;
  };
  CHECK(gpu::reduce(gpu::zip(gpu::span<unsigned>(offsets).first(count), largest),
                    op::map(is_second, op::all{})));
}

TEST_CASE("long float sums lose nothing", "[scale]") {
  constexpr std::size_t n = 1 << 25;
  const on_device<float> ones(host_array<float>(3 * n, 1));
  CHECK(gpu::reduce(ones.view().first(n)) == n);
  gpu::device_buffer<float> sums(3);
  gpu::reduce_columns(matrix<float>(ones.data(), n, 3), sums);
  CHECK(sums.to_host() == std::vector<float>(3, n));
}

TEST_CASE("the same call gives the same bits", "[scale]") {
  rng random(26);
  constexpr std::size_t n = 6000000;
  const host_array<double> values = random_values<double>(random, n);
  const on_device<double> xs(values);
  const on_device<int> offsets{0, 7, 2000001, n};
  gpu::stream_pool pool(3);
  using stats = gpu::statistics<double>;  // unlike a compensated sum, it shows any change of order
  const auto results = [&] {
    gpu::device_buffer<stats> out(12);
    const gpu::span<stats> all(out);
    gpu::reduce_segments(xs, offsets, all.first(3), op::moments{});
    gpu::reduce_rows(matrix<double>(xs.data(), 3, n / 3), all.subspan(3, 3), op::moments{});
    gpu::reduce_columns(matrix<double>(xs.data(), n / 3, 3), all.subspan(6, 3), op::moments{});
    gpu::reduce_batch<double>({xs.view(), xs.view().first(99999)}, all.subspan(9, 2),
                              op::moments{});
    gpu::reduce_into(xs, all.last(1), op::moments{});
    std::vector<stats> got = out.to_host();
    got.push_back(gpu::reduce(values, op::moments{}, pool));
    return got;
  };
  const std::vector<stats> first = results();
  for (int k = 0; k < 30; ++k) {
    REQUIRE(std::equal(first.begin(), first.end(), results().begin(), same_bits<stats>));
  }
}

TEST_CASE("rows, columns and counts pass 32 bits", "[scale]") {
  constexpr std::int64_t n = (std::int64_t{3} << 31) + (3 << 16);
  gpu::device_buffer<std::uint8_t> xs(n);
  const auto by_index = [] __device__(std::int64_t i) -> std::uint8_t {
    return static_cast<std::uint8_t>(i % 251);
  };
  for (const std::int64_t width :
       {std::int64_t{1}, std::int64_t{3}, std::int64_t{256}, std::int64_t{3} << 16, n}) {
    CAPTURE(width);
    ok(cudaMemsetAsync(xs.data(), 1, n));
    const auto by_place = [=] __device__(std::uint8_t x, std::uint64_t sum, std::int64_t row,
                                         std::int64_t column) {
      return static_cast<std::int64_t>(x * sum) == width ? (row * width + column) % 251 : 255;
    };
    gpu::transform_rows(gpu::reshape(xs, n / width, width), xs, op::sum{}, by_place);
    const auto differs = [] __device__(std::uint8_t a, std::uint8_t b) -> bool { return a != b; };
    CHECK(!gpu::reduce(gpu::zip(xs, gpu::generate(n, by_index)), op::map(differs, op::any{})));
  }
  const on_device<std::int64_t> count{n - 7};
  CHECK(gpu::reduce(gpu::counted(xs, count.data()), op::count{}) == n - 7);
}
