// Scans along an axis of any layout.
#include <gpuprim/scan.cuh>

#include "support/scans.cuh"
#include "support/strided_array.cuh"

using namespace test;

namespace {

using shape = cuda::std::array<std::size_t, 3>;

// Any of the axes may be the long one.
shape pick_shape(rng& random) {
  std::size_t left = quick ? 12000 : 1000000;
  shape extent{};
  for (std::size_t& each : extent) left /= each = 1 + pick_size(random, left + 1);
  extent[0] *= left;
  std::shuffle(extent.begin(), extent.end(), random);
  return extent;
}

host_array<affine> scanned_on_host(const strided_array<std::uint32_t, 3>& m, std::size_t axis,
                                   bool inclusive) {
  host_array<std::uint32_t> xs(m.size());
  for (std::size_t i = 0; i < xs.size(); ++i) xs[i] = m.xs[m.offset_of(i)];
  std::size_t stride = 1;
  for (std::size_t d = axis + 1; d < 3; ++d) stride *= m.extent[d];
  host_array<affine> expected(xs.size());
  for (std::size_t i = 0; i < xs.size(); ++i) {
    if (i / stride % m.extent[axis] == 0) {
      scan_on_host(xs, i, m.extent[axis], stride, inclusive, expected, low_halves);
    }
  }
  return expected;
}

struct position {
  __device__ int operator()(std::int64_t i) const { return static_cast<int>(i); }
};

}  // namespace

TEST_CASE("any axis of any layout is scanned into any other", "[scan_axes]") {
  rng random(177);
  const gpu::workspace workspace;
  for (int trial = 0; trial < scan_trials(30); ++trial) {
    const small_tiles tuning(random);
    const shape extent = pick_shape(random);
    const strided_array<std::uint32_t, 3> m(random, extent,
                                            trial % 3 == 2 ? strides::broadcast : strides::dense);
    const auto longest =
        static_cast<std::size_t>(std::max_element(extent.begin(), extent.end()) - extent.begin());
    const std::size_t axis = random() % 2 == 0 ? longest : pick(random, 0, 2);
    CAPTURE(trial, extent[0], extent[1], extent[2], axis);
    if (trial % 2 == 0) {
      CHECK(writes_exactly(scanned_on_host(m, axis, true), pick(random, 0, 3), [&](auto out) {
        gpu::inclusive_scan_axis(m.view(), static_cast<int>(axis), out, short_print{}, nullptr,
                                 workspace);
      }));
    } else {
      const strided_array<affine, 3> out(random, extent, strides::any);
      gpu::exclusive_scan_axis(m.view(), static_cast<int>(axis), out.view(), short_print{}, nullptr,
                               workspace);
      CHECK(out.holds(scanned_on_host(m, axis, false)));
    }
  }
  CHECK(has_zero_counters(workspace));
}

TEST_CASE("a scan along an axis may be in place, narrowed, or of a zip", "[scan_axes]") {
  const on_device<int> xs{1, 2, 3, 4, 5, 6};
  const auto matrix = gpu::reshape(xs.view(), 2, 3);
  gpu::inclusive_scan_axis(matrix, 1, gpu::narrowed(matrix));
  CHECK(same_elements(to_host(xs), {1, 3, 6, 4, 9, 15}));

  gpu::device_buffer<std::int64_t> dots(6);
  gpu::inclusive_scan_axis(gpu::zip(matrix, gpu::reshape(gpu::generate(6, position{}), 2, 3)), 0,
                           dots, gpu::op::dot{});
  CHECK(same_elements(to_host(dots), {0, 3, 12, 12, 39, 87}));

  gpu::inclusive_scan_axis(gpu::reshape(xs.view().first(0), 0, 3), 0,
                           gpu::narrowed(xs.view().first(0)));
  CHECK_REFUSED(gpu::inclusive_scan_axis(matrix, 2, dots),
                "gpu::inclusive_scan_axis: axis 2 is out of range");
  CHECK_REFUSED(gpu::inclusive_scan_axis(matrix, 0, gpu::narrowed(xs.view().first(5))),
                "gpu::inclusive_scan_axis: out has 5 elements but needs 6");
  CHECK_REFUSED(gpu::inclusive_scan_axis(
                    matrix, 0, gpu::narrowed(strided_view<int, 2>(xs.data(), {2, 3}, {1, 2}))),
                "gpu::inclusive_scan_axis: the output overlaps the array");
}

TEST_CASE("any scan's plan keeps within the scratch and the shared memory", "[scan_axes]") {
  using namespace gpu::detail;
  rng random(178);
  const device_facts device{132, 1024, 256, 8, 220 << 10};
  for (int trial = 0; trial < 5000; ++trial) {
    const auto bytes = [&] {
      return 1 + static_cast<int>(pick_size(random, largest_scanned_bytes));
    };
    const held_bytes values{bytes(), bytes()};
    const int state = bytes();
    const scan_traits work{run_step(values.element, values.result, state), longest_held_run, state,
                           3, values};
    const auto height = static_cast<std::int64_t>(2 + pick_size(random, 1U << 30U));
    const auto width = static_cast<std::int64_t>(2 + pick_size(random, 1U << 24U));
    const strided_shape matrix{2, {height, width}, {width, 1}};
    CAPTURE(height, width, values.element, values.result, state);
    for (const launch_plan& plan :
         {plan_flat_scan(height * width, work, device, {}).launch,
          plan_scan_columns({matrix, matrix, 0}, work, device, {}).launch}) {
      REQUIRE(plan.scratch.bytes <= most_scratch_bytes);
      REQUIRE(plan.extra_shared_bytes <= device.shared_bytes);
      REQUIRE((plan.threads % 32 == 0 && plan.threads <= 256));
    }
  }
}
