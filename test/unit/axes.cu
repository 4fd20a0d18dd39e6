// reduce_rows, reduce_columns and reduce_axes.
#include <gpuprim/axes.cuh>
#include <gpuprim/exact.cuh>

#include <numeric>

#include "support/reference.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

constexpr std::size_t rank = 4;
using indices = cuda::std::array<std::size_t, rank>;
template <std::size_t Rank>
using extents = cuda::std::dextents<std::size_t, Rank>;
template <class T, class Layout = cuda::std::layout_right>
using matrix = cuda::std::mdspan<T, extents<2>, Layout>;

template <class T>
struct strided_array {
  indices extent;
  indices stride{};
  host_array<T> xs;
  on_device<T> in;

  // Dense and row-major, or else with the dimensions in any order and some of them padded.
  strided_array(rng& random, indices shape, bool dense)
      : extent(shape),
        xs(random_values<T>(random, lay_out(random, dense))),
        in(xs, random() % 3 == 0 ? 1 : 0) {}

  std::size_t lay_out(rng& random, bool dense) {
    indices order{3, 2, 1, 0};
    if (!dense) std::shuffle(order.begin(), order.end(), random);
    std::size_t reach = 1;
    for (const std::size_t d : order) {
      stride[d] = reach + (!dense && random() % 4 == 0 ? pick(random, 1, 4) : 0);
      reach = stride[d] * std::max<std::size_t>(extent[d], 1);
    }
    return reach;
  }

  // Each result's elements, gathered in row-major order.
  std::vector<host_array<T>> gather(const std::vector<int>& axes) const {
    cuda::std::array<bool, rank> reduced{};
    for (const int axis : axes) reduced[static_cast<std::size_t>(axis)] = true;
    std::size_t results = 1;
    for (std::size_t d = 0; d < rank; ++d) results *= reduced[d] ? 1 : extent[d];
    std::vector<host_array<T>> groups(results);
    for (std::size_t i = 0; i < extent[0] * extent[1] * extent[2] * extent[3]; ++i) {
      std::size_t offset = 0;
      std::size_t result = 0;
      for (std::size_t d = rank, rest = i, step = 1; d-- > 0; rest /= extent[d]) {
        offset += rest % extent[d] * stride[d];
        if (!reduced[d]) result += rest % extent[d] * std::exchange(step, step * extent[d]);
      }
      groups[result].push_back(xs[offset]);
    }
    return groups;
  }

  template <class... Ops>
  void check(const std::vector<int>& axes, Ops... ops) const {
    INFO("extents " << extent[0] << " " << extent[1] << " " << extent[2] << " " << extent[3]
                    << ", strides " << stride[0] << " " << stride[1] << " " << stride[2] << " "
                    << stride[3]);
    CAPTURE(axes);
    const cuda::std::mdspan<const T, extents<rank>, cuda::std::layout_stride> m(
        in.data(), {extents<rank>(extent), stride});
    const std::vector<host_array<T>> groups = gather(axes);
    const auto check_one = [&](auto which) {
      gpu::device_buffer<gpu::result_t<T, decltype(which)>> out(groups.size());
      gpu::reduce_axes(m, axes, out, which);
      const auto results = to_host(out);
      std::size_t k = 0;
      while (k < groups.size() && agrees(which, groups[k].view(), results[k])) ++k;
      CHECK(k == groups.size());  // or else the first wrong result
    };
    (check_one(ops), ...);
  }
};

const std::size_t most_elements = quick ? 40000 : 3000000;

}  // namespace

TEMPLATE_TEST_CASE("any axes of any layout keep their order and indices", "[axes]", std::uint32_t,
                   std::uint8_t) {
  rng random(19);
  for (int trial = 0; trial < (quick ? 40 : 200); ++trial) {
    indices extent{};
    std::size_t room = trial % 4 == 0 ? most_elements : 3000;
    for (std::size_t& e : extent) {
      e = trial % 37 == 5 && random() % 2 == 0 ? 0 : 1 + pick_size(random, room + 1);
      if (e > 4 && trial % 3 == 0) e -= e % 4;
      room /= std::max<std::size_t>(e, 1);
    }
    std::shuffle(extent.begin(), extent.end(), random);
    std::vector<int> axes{0, 1, 2, 3};
    std::shuffle(axes.begin(), axes.end(), random);
    axes.resize(trial % 10 == 0 ? 4 * (random() % 2) : pick(random, 1, 3));
    strided_array<TestType>(random, extent, trial % 2 == 0)
        .check(axes, ordered_print{}, unordered_print{});
  }
}

TEST_CASE("rows and columns of any width", "[axes]") {
  rng random(20);
  for (const std::size_t width : {1U, 3U, 8U, 32U, 100U, 257U, 1000U, 4100U, 20000U}) {
    const strided_array<float> m(
        random, {1, 1, 2 * most_elements / width / (width < 9 ? 4 : 1), width}, true);
    m.check({3}, op::sum{}, op::argmax{});
    m.check({2}, op::sum{}, op::argmax{});
  }
}

TEMPLATE_TEST_CASE("short rows start and end anywhere in a pack", "[axes]", std::uint8_t, __half,
                   std::uint32_t) {
  rng random(32);
  for (std::size_t width = 1; width < 100; width += 1 + width / 20 * 6) {
    strided_array<TestType>(random, {1, 1, 35, width}, false).check({3}, unordered_print{});
  }
}

TEST_CASE("columns take a state so large that few fit in shared memory", "[axes]") {
  rng random(33);
  strided_array<std::uint8_t>(random, {1, 1, 3000, 3}, true)
      .check({2}, byte_histogram<std::int64_t>{});
}

TEST_CASE("very many short rows and columns", "[axes]") {
  rng random(31);
  for (const std::size_t length : {2U, 5U, 9U}) {
    strided_array<std::uint32_t>(random, {1, 1, 13001, length}, true).check({3}, ordered_print{});
    strided_array<std::uint32_t>(random, {1, 1, length, 13001}, true).check({2}, ordered_print{});
  }
}

TEMPLATE_TEST_CASE("channels of short runs, in few images or many", "[axes]", std::uint32_t,
                   std::uint8_t) {
  rng random(36);
  for (int trial = 0; trial < (quick ? 10 : 40); ++trial) {
    const std::size_t run = 2 + pick_size(random, quick ? 40 : 220);
    const std::size_t images = trial % 5 == 0 ? pick(random, 2, 3) : pick(random, 8, 40) * run;
    const std::size_t groups = trial % 3 == 0 ? 2 : 1;
    const std::size_t room = (trial % 5 == 0 ? 4 : 1) * most_elements / (groups * images * run);
    const std::size_t channels =
        trial % 2 == 0 ? 4 + room / 4 * 4 : 2 + pick_size(random, room + 2);
    strided_array<TestType>(random, {groups, images, channels, run}, true)
        .check({1, 3}, unordered_print{}, op::sum{});
  }
}

TEMPLATE_TEST_CASE("a long middle axis above a very short one", "[axes]", std::uint32_t,
                   std::uint8_t) {
  rng random(37);
  for (const std::size_t inner : {2U, 3U, 4U}) {
    const strided_array<TestType> m(random, {1, (quick ? 1300 : 60000) / inner + 1, 131, inner},
                                    true);
    m.check({2}, op::sum{}, short_print{});
  }
}

TEST_CASE("per-channel statistics in NCHW and NHWC", "[axes]") {
  rng random(21);
  strided_array<__nv_bfloat16>(random, {6, 5, 28, 28}, true).check({0, 2, 3}, op::moments{});
  strided_array<__nv_bfloat16>(random, {6, 28, 28, 8}, true).check({0, 1, 2}, op::moments{});
}

TEST_CASE("matrices may be column-major or pitched, with exact operators and sinks", "[axes]") {
  const on_device<float> xs{1e30F, 1, -1e30F, 2, 3, 4};
  gpu::device_buffer<float> two(2);
  gpu::reduce_rows(matrix<float>(xs.data(), 2, 3), two, op::exact_sum{});
  CHECK(two.to_host() == std::vector<float>{1, 9});
  gpu::reduce_columns(matrix<float, cuda::std::layout_left>(xs.data(), 3, 2), two, op::exact_sum{});
  CHECK(two.to_host() == std::vector<float>{1, 9});
  gpu::reduce_columns(matrix<float>(xs.data(), 3, 2), two, op::exact_sum{});
  CHECK(two.to_host() == std::vector<float>{3, 7});

  void* memory = nullptr;
  std::size_t pitch = 0;
  REQUIRE(cudaMallocPitch(&memory, &pitch, 3 * sizeof(float), 2) == cudaSuccess);
  const cuda::std::array<std::size_t, 2> strides{pitch / sizeof(float), 1};
  const matrix<float, cuda::std::layout_stride> pitched(static_cast<float*>(memory),
                                                        {extents<2>(2, 3), strides});
  for (std::size_t row = 0; row < 2; ++row) {
    cudaMemcpy(pitched.data_handle() + row * strides[0], xs.data() + 3, 3 * sizeof(float),
               cudaMemcpyDefault);
  }
  float* data = two.data();
  gpu::reduce_rows(pitched,
                   gpu::sink(2, [data] __device__(std::int64_t i, float sum) { data[i] = -sum; }));
  CHECK(two.to_host() == std::vector<float>{-9, -9});
  cudaFree(memory);
}

TEST_CASE("bad axes and sizes are refused", "[axes]") {
  const on_device<float> xs{1, 2, 3, 4, 5, 6};
  const matrix<float> m(xs.data(), 2, 3);
  gpu::device_buffer<float> out(2);
  CHECK_REFUSED(gpu::reduce_axes(m, {2}, out), "gpu::reduce_axes: axis 2 is out of range");
  CHECK_REFUSED(gpu::reduce_axes(m, {-1}, out), "gpu::reduce_axes: axis -1 is out of range");
  CHECK_REFUSED(gpu::reduce_axes(m, {1, 1}, out), "gpu::reduce_axes: axis 1 is repeated");
  CHECK_REFUSED(gpu::reduce_columns(m, out), "gpu::reduce_columns: out has 2 elements but needs 3");
  CHECK_REFUSED(gpu::reduce_rows(m, xs.view().last(2)),
                "gpu::reduce_rows: the output overlaps the array");
}
