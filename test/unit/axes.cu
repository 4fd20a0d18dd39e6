// reduce_rows, reduce_columns and reduce_axes.
#include <gpuprim/axes.cuh>
#include <gpuprim/exact.cuh>

#include "support/strided_array.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

template <class T, class Layout = cuda::std::layout_right>
using matrix = cuda::std::mdspan<T, extents<2>, Layout>;

const std::size_t most_elements = quick ? 40000 : 3000000;

}  // namespace

TEMPLATE_TEST_CASE("any axes of any layout keep their order and indices", "[axes]", std::uint32_t,
                   std::uint8_t) {
  rng random(19);
  for (int trial = 0; trial < (quick ? 40 : 200); ++trial) {
    cuda::std::array<std::size_t, 4> extent{};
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
    strided_array<TestType>(random, extent, trial % 2 == 0 ? strides::dense : strides::any)
        .check(axes, ordered_print{}, unordered_print{});
  }
}

TEMPLATE_TEST_CASE("so do up to eight short axes, some of them broadcast", "[axes]", std::uint8_t,
                   std::uint32_t, (record<std::uint16_t, 3>), (record<std::uint64_t, 9>)) {
  rng random(38);
  for (int trial = 0; trial < (quick ? 30 : 150); ++trial) {
    cuda::std::array<std::size_t, 8> extent{};
    std::size_t room = (trial % 3 == 0 ? 4 * most_elements : 20000) / sizeof(TestType);
    for (std::size_t& e : extent) {
      e = &e == &extent.back() ? room : std::min(pick(random, 1, random() % 5 == 0 ? 40 : 4), room);
      room /= e;
    }
    std::shuffle(extent.begin(), extent.end(), random);
    std::vector<int> axes;
    for (int axis = 0; axis < 8; ++axis) {
      if (random() % 2 == 0) axes.push_back(axis);
    }
    strided_array<TestType, 8>(random, extent, static_cast<strides>(trial / 3 % 3))
        .check(axes, short_print{}, unordered_print{});
  }
}

TEMPLATE_TEST_CASE("a broadcast axis repeats elements or results", "[axes]", std::uint8_t, float) {
  rng random(41);
  for (int trial = 0; trial < (quick ? 6 : 24); ++trial) {
    const std::size_t width = 2 + pick_size(random, 3000);
    strided_array<TestType> m(random, {1, 70000 / width + 1, 1, width}, strides::dense);
    for (const std::size_t axis : {0U, 2U}) {
      m.extent[axis] = pick(random, 1, 6);
      m.stride[axis] = 0;
    }
    m.check({0, trial % 2 == 0 ? 1 : 3}, op::sum{}, short_print{}, unordered_print{});
  }

  const on_device<TestType> xs{1, 2, 4};
  constexpr std::size_t times = (std::size_t{1} << 40U) + (std::size_t{1} << 20U);
  const cuda::std::array<std::size_t, 2> steps{0, 1};
  gpu::device_buffer<gpu::result_t<TestType, op::sum>> out(3);
  gpu::reduce_columns(
      matrix<TestType, cuda::std::layout_stride>(xs.data(), {extents<2>(times, 3), steps}), out);
  CHECK(out.to_host() == decltype(out.to_host()){times, 2 * times, 4 * times});
}

TEMPLATE_TEST_CASE("the order may run against the memory's", "[axes]", std::uint8_t,
                   std::uint32_t) {
  rng random(42);
  for (int trial = 0; trial < (quick ? 8 : 40); ++trial) {
    const std::size_t few = pick(random, 1, 4);
    const std::size_t some = 2 + pick_size(random, 40);
    const std::size_t kept = trial % 2 == 0 ? 1 : pick(random, 2, 5);
    const std::size_t many = pick(random, 2100, 3000) + most_elements / (4 * few * some * kept);
    strided_array<TestType> m(random, {few, some, kept, many}, strides::dense);
    m.stride = {1, few, few * some, few * some * kept};
    if (trial % 4 == 3) m.stride = {1, few, few * some * many, few * some};
    m.check({0, 1, 3}, short_print{});
    if (trial % 8 != 1) continue;
    m.stride[2] = 0;
    m.check({0, 1, 3}, short_print{});
  }
}

TEST_CASE("rows and columns of any width", "[axes]") {
  rng random(20);
  for (const std::size_t width : {1U, 3U, 8U, 32U, 100U, 257U, 1000U, 4100U, 20000U}) {
    const strided_array<float> m(
        random, {1, 1, 2 * most_elements / width / (width < 9 ? 4 : 1), width}, strides::dense);
    m.check({3}, op::sum{}, op::argmax{});
    m.check({2}, op::sum{}, op::argmax{});
  }
}

TEMPLATE_TEST_CASE("short rows start and end anywhere in a pack", "[axes]", std::uint8_t, __half,
                   std::uint32_t) {
  rng random(32);
  for (std::size_t width = 1; width < 100; width += 1 + width / 20 * 6) {
    strided_array<TestType>(random, {1, 1, 35, width}, strides::any).check({3}, unordered_print{});
  }
}

TEST_CASE("columns take a state so large that few fit in shared memory", "[axes]") {
  rng random(33);
  strided_array<std::uint8_t>(random, {1, 1, 3000, 3}, strides::dense)
      .check({2}, byte_histogram<std::int64_t>{});
}

TEST_CASE("very many short rows and columns", "[axes]") {
  rng random(31);
  for (const std::size_t length : {2U, 5U, 9U}) {
    strided_array<std::uint32_t>(random, {1, 1, 13001, length}, strides::dense)
        .check({3}, ordered_print{});
    strided_array<std::uint32_t>(random, {1, 1, length, 13001}, strides::dense)
        .check({2}, ordered_print{});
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
    strided_array<TestType>(random, {groups, images, channels, run}, strides::dense)
        .check({1, 3}, unordered_print{}, op::sum{});
  }
}

TEMPLATE_TEST_CASE("a long middle axis above a very short one", "[axes]", std::uint32_t,
                   std::uint8_t) {
  rng random(37);
  for (const std::size_t inner : {2U, 3U, 4U}) {
    const strided_array<TestType> m(random, {1, (quick ? 1300 : 60000) / inner + 1, 131, inner},
                                    strides::dense);
    m.check({2}, op::sum{}, short_print{});
  }
}

TEST_CASE("per-channel statistics in NCHW and NHWC", "[axes]") {
  rng random(21);
  strided_array<__nv_bfloat16>(random, {6, 5, 28, 28}, strides::dense)
      .check({0, 2, 3}, op::moments{});
  strided_array<__nv_bfloat16>(random, {6, 28, 28, 8}, strides::dense)
      .check({0, 1, 2}, op::moments{});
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
  const cuda::std::array<std::size_t, 2> steps{pitch / sizeof(float), 1};
  const matrix<float, cuda::std::layout_stride> pitched(static_cast<float*>(memory),
                                                        {extents<2>(2, 3), steps});
  for (std::size_t row = 0; row < 2; ++row) {
    cudaMemcpy(pitched.data_handle() + row * steps[0], xs.data() + 3, 3 * sizeof(float),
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
