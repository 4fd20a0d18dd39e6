// An input is read as its owner means it, or refused.
#include <numeric>

#include "support/shapes.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

// Two axes over floats, of which the first is the inner one. Each view has one library's words.
struct view {
  float* first;
  std::array<long, 2> extents;
  std::array<long, 2> steps;

  float* data() const { return first; }
  long size() const { return extents[0] * extents[1]; }
};
struct like_eigen : view {
  long innerSize() const { return extents[0]; }
  long outerSize() const { return extents[1]; }
  long innerStride() const { return steps[0]; }
  long outerStride() const { return steps[1]; }
};
struct like_kokkos : view {
  static constexpr std::size_t rank() { return 2; }
  long extent(std::size_t d) const { return extents[d]; }
  long stride(std::size_t d) const { return steps[d]; }
};
struct like_xtensor : view {
  const std::array<long, 2>& shape() const { return extents; }
  const std::array<long, 2>& strides() const { return steps; }
};
struct like_numpy : view {
  int ndim() const { return 2; }
  long itemsize() const { return 4; }
  const long* shape() const { return extents.data(); }
  std::array<long, 2> strides() const { return {4 * steps[0], 4 * steps[1]}; }
};

struct every_other {
  const float* first;
  const float* data() const { return first; }
  std::size_t size() const { return 3; }
  int stride() const { return 2; }
};
struct backwards {
  const float* first;
  const float* data() const { return first; }
  std::size_t size() const { return 3; }
  std::reverse_iterator<const float*> begin() const {
    return std::make_reverse_iterator(first + 3);
  }
};

// Row-major, from the third element on.
struct offset_layout {
  template <class Extents>
  struct mapping : cuda::std::layout_right::mapping<Extents> {
    using base = cuda::std::layout_right::mapping<Extents>;
    using layout_type = offset_layout;
    using base::base;
    __host__ __device__ int operator()(int row, int column) const {
      return 2 + base::operator()(row, column);
    }
  };
};

struct doubled_bool {
  __device__ int operator()(bool x) const { return 2 * static_cast<int>(x); }
};

struct add_halves {
  __device__ __half2 operator()(__half2 a, __half2 b) const { return __hadd2(a, b); }
};
struct low_half {
  __device__ float operator()(__nv_bfloat162 x) const { return __low2float(x); }
};

__global__ void reduce_pairs_and_volatiles(__half2* pairs, float* sums,
                                           gpu::workspace_ref workspace) {
  const auto add = op::fold(__float2half2_rn(0), add_halves{});
  pairs[threadIdx.x] = gpu::block_reduce(gpu::warp_reduce(pairs[threadIdx.x], add), add);
  const volatile float one = 1;
  gpu::accumulator<float> mine;
  mine.add(one);
  sums[threadIdx.x] = gpu::warp_reduce(one) + gpu::block_reduce(one) + gpu::block_reduce(mine);
  gpu::grid_reduce(one, sums + 64, workspace);
}

}  // namespace

TEMPLATE_TEST_CASE("a strided view is refused, and a dense one read", "[inputs]", like_eigen,
                   like_kokkos, like_xtensor, like_numpy) {
  const on_device<float> xs{1, 2, 3, 4, 5, 6};
  const auto of = [&](std::array<long, 2> extents, std::array<long, 2> steps) {
    return TestType{{xs.data(), extents, steps}};
  };
  CHECK(gpu::reduce(of({2, 3}, {1, 2})) == 21);
  CHECK(gpu::reduce(of({3, 2}, {2, 1})) == 21);
  CHECK(gpu::reduce(of({1, 3}, {9, 1})) == 6);
  CHECK(gpu::reduce(of({0, 3}, {5, 7})) == 0);
  const std::string refused = "gpu::reduce: in is a view whose elements are not contiguous";
  CHECK_REFUSED(gpu::reduce(of({3, 1}, {2, 1})), refused);   // a row of a column-major matrix
  CHECK_REFUSED(gpu::reduce(of({2, 2}, {1, 3})), refused);   // a block
  CHECK_REFUSED(gpu::reduce(of({3, 2}, {1, 0})), refused);   // a broadcast
  CHECK_REFUSED(gpu::reduce(of({3, 1}, {-1, 1})), refused);  // a reversal
}

TEST_CASE("every argument is asked how it lies", "[inputs]") {
  const on_device<float> xs{1, 2, 3, 4, 5, 6};
  const on_device<float> three{1, 2, 3};
  const like_eigen row{{xs.data(), {3, 1}, {2, 1}}};
  gpu::stream_pool pool(1);
  CHECK_REFUSED(gpu::reduce(every_other{xs.data()}), "gpu::reduce: in is a view");
  CHECK_REFUSED(gpu::reduce(backwards{xs.data()}), "gpu::reduce: in is a view");
  CHECK_REFUSED(gpu::reduce(row, pool), "gpu::reduce: in is a view");
  CHECK_REFUSED(gpu::zip(three, row), "gpu::zip: an input is a view");
  CHECK_REFUSED(gpu::add(three, three, row), "gpu::add: out is a view");
  CHECK_REFUSED(gpu::reduce_batch(std::vector{row}, three.view().first(1)),
                "gpu::reduce_batch: spans[0] is a view");
  CHECK_REFUSED(gpu::reduce_batch(std::vector<span<const float>>(3), row),
                "gpu::reduce_batch: out is a view");
  CHECK_REFUSED(gpu::device_buffer<float>(row).size(), "gpu::device_buffer: the source is a view");
}

TEST_CASE("an mdspan may start anywhere, but not run backwards", "[inputs]") {
  const on_device<float> xs{1, 2, 3, 4, 5, 6};
  using extents = cuda::std::dextents<int, 2>;
  gpu::device_buffer<float> out(2);
  gpu::reduce_rows(cuda::std::mdspan<float, extents, offset_layout>(xs.data(), 2, 2), out);
  CHECK(out.to_host() == std::vector<float>{7, 11});
  const cuda::std::mdspan<float, extents, cuda::std::layout_stride> flipped(
      xs.data() + 2, {extents(2, 3), cuda::std::array<int, 2>{3, -1}});
  CHECK_REFUSED(gpu::reduce_rows(flipped, out),
                "gpu::reduce_rows: axis 1 has the negative stride -1");
}

TEST_CASE("a span of bools can be sliced", "[inputs]") {
  const on_device<bool> trues(host_array<bool>(1000, true));
  const span<const bool> all{trues.data(), trues.size()};
  CHECK(gpu::reduce(all) == 1000);
  CHECK(gpu::reduce<bool>({trues.data(), 500}) == 500);
  CHECK(gpu::reduce(all.first(500)) == 500);
  CHECK(gpu::reduce(all.last(300)) == 300);
  CHECK(gpu::reduce(all.subspan(100)) == 900);
  CHECK(gpu::reduce(all.subspan(100, 7).first<5>().subspan<1>().last<3>()) == 3);
  gpu::stream_pool pool(2);
  CHECK(gpu::reduce(all.first(500), pool) == 500);
}

TEST_CASE("gpu::span and cuda::std::span convert both ways", "[inputs]") {
  std::vector<int> xs{1, 2, 3};
  const gpu::span deduced(xs.data(), 3);
  static_assert(std::is_same_v<decltype(deduced), const span<int>>);
  static_assert(std::is_trivially_copyable_v<span<int>>);
  const cuda::std::span<const int> theirs = deduced.subspan(1);
  const span<const int> ours = theirs;
  static_assert(std::is_convertible_v<decltype((xs)), span<const int>> ==
                std::is_convertible_v<decltype((xs)), cuda::std::span<const int>>);
  CHECK(ours.data() == &xs[1]);
  CHECK(cuda::std::as_bytes(ours).size() == 8);
  CHECK(span<const int>(xs.data(), xs.data() + 3).size() == 3);
}

TEST_CASE("any byte but zero is true", "[inputs]") {
  const auto as_bools = [](const host_array<std::uint8_t>& bytes) {
    return span<const bool>(reinterpret_cast<const bool*>(bytes.data()), bytes.size());
  };
  const gpu::device_buffer<bool> few(as_bools({0, 1, 0, 255, 4}));
  CHECK(gpu::reduce(few) == 3);
  CHECK(gpu::reduce(few, op::mean{}) == 0.6);
  CHECK(gpu::reduce(few, op::argmax{}).index == 1);

  rng random(45);
  for (const std::size_t width : {2U, 3U, 19U, 40U, 1001U}) {
    const std::size_t height = 36;
    host_array<std::uint8_t> bytes = random_values<std::uint8_t>(random, height * width + 1);
    for (std::uint8_t& byte : bytes) byte = random() % 3 == 0 ? 0 : byte;
    const gpu::device_buffer<bool> memory(as_bools(bytes));
    for (const std::size_t skip : {0U, 1U}) {
      CAPTURE(width, skip);
      const auto mask = span<const bool>(memory).subspan(skip, height * width);
      std::vector<std::int64_t> rows(height);
      std::vector<std::int64_t> columns(width);
      std::vector<int> doubled;
      host_array<int> offsets{0};
      for (std::size_t i = 0; i < mask.size(); ++i) {
        const int bit = bytes[skip + i] != 0 ? 1 : 0;
        rows[i / width] += bit;
        columns[i % width] += bit;
        doubled.push_back(2 * bit);
        if ((i + 1) % width == 0) offsets.push_back(static_cast<int>(i + 1));
      }
      const std::int64_t trues = std::accumulate(rows.begin(), rows.end(), std::int64_t{0});
      CHECK(gpu::reduce(mask) == trues);
      CHECK(gpu::reduce(gpu::zip(mask, mask), op::dot{}) == trues);

      const cuda::std::mdspan<const bool, cuda::std::dextents<std::size_t, 2>> matrix(
          mask.data(), height, width);
      gpu::device_buffer<std::int64_t> of_rows(height);
      gpu::device_buffer<std::int64_t> of_columns(width);
      gpu::device_buffer<int> images(mask.size());
      gpu::reduce_rows(matrix, of_rows);
      CHECK(of_rows.to_host() == rows);
      gpu::reduce_segments(mask, on_device<int>(offsets), of_rows);
      CHECK(of_rows.to_host() == rows);
      gpu::reduce_columns(matrix, of_columns);
      CHECK(of_columns.to_host() == columns);
      gpu::transform(mask, images, doubled_bool{});
      CHECK(images.to_host() == doubled);
    }
  }
}

TEST_CASE("pairs of short floats are elements and states, and values may be volatile", "[inputs]") {
  const __half2 pair = __floats2half2_rn(0.25F, -0.5F);
  gpu::device_buffer<__half2> pairs(std::vector<__half2>(1000, pair));
  gpu::add(pairs, pairs, pairs);
  const auto [sum, count] =
      gpu::reduce(pairs, op::fuse(op::fold(__float2half2_rn(0), add_halves{}), op::count{}));
  CHECK(__low2float(sum) == 500);
  CHECK(__high2float(sum) == -1000);
  CHECK(count == 1000);

  gpu::device_buffer<__nv_bfloat162> others(std::vector(999, __floats2bfloat162_rn(1, 2)));
  gpu::add(others, others, others);
  CHECK(gpu::reduce(others, op::map(low_half{})) == 1998);

  gpu::device_buffer<float> sums(65);
  const gpu::workspace workspace(gpu::grid_workspace_bytes<float>(1));
  gpu::launch(reduce_pairs_and_volatiles, 1, 64, {}, pairs.data(), sums.data(), workspace);
  CHECK(__low2float(pairs.to_host()[63]) == 1024);
  CHECK(sums.to_host()[63] == 32 + 64 + 64);
  CHECK(sums.to_host()[64] == 64);
}
