// What only the emulator's driver shows: a launch's attributes, and contexts on older drivers.
#include <gpuprim/gpuprim.cuh>

#include "support/data.cuh"

using namespace test;
using emulator::context_kind;

namespace {

// These might use __ldg, for all that the library knows.
struct ones {
  int operator()(std::int64_t) const { return 1; }
};
struct number {
  int value;
  number operator+(number other) const { return {value + other.value}; }
};

struct vouched_for {
  static constexpr bool coherent_loads = true;
  int operator()(int x) const { return x; }
};

}  // namespace

TEST_CASE("a launch overlaps another only if all its code allows it", "[launches]") {
  const on_device<int> xs{1, 2, 3};
  const std::vector<gpu::span<int>> arrays{xs.view()};
  const std::vector generated{gpu::generate(3, ones{})};
  gpu::device_buffer<std::int64_t> sum(1);

  gpu::reduce_batch(arrays, sum);
  CHECK(emulator::last_launch_overlapped());
  gpu::reduce_batch(generated, sum);
  CHECK(!emulator::last_launch_overlapped());

  gpu::transform_batch(arrays, arrays, vouched_for{});
  CHECK(emulator::last_launch_overlapped());
  gpu::transform_batch(generated, arrays, vouched_for{});
  CHECK(!emulator::last_launch_overlapped());

  gpu::reduce_into(gpu::zip(xs, generated[0]), sum, gpu::op::count{});
  CHECK(!emulator::last_launch_overlapped());

  gpu::add(xs, xs, xs);
  CHECK(emulator::last_launch_overlapped());
  const on_device<number> numbers{{1}, {2}};
  gpu::add(numbers, numbers, numbers);
  CHECK(!emulator::last_launch_overlapped());
}

TEST_CASE("a pool's threads work in the caller's context", "[launches]") {
  const host_array<int> xs(900000, 1);
  for (int k = 0; k < 2; ++k) {  // the second replaces the record of the first
    emulator::in_new_context(context_kind::ordinary, [&] {
      CUcontext own = emulator::current_context();
      gpu::stream_pool pool(2);
      CHECK(gpu::reduce(xs, pool) == 900000);
      CHECK(emulator::current_context() == own);
    });
  }
}

TEST_CASE("a green context allocates nothing of its own", "[launches]") {
  const on_device<int> xs(host_array<int>(40000, 1));
  CHECK(gpu::reduce(xs) == 40000);
  const long before = emulator::allocations_and_memsets();
  for (int k = 0; k < 5; ++k) {
    emulator::in_new_context(context_kind::green, [&] { CHECK(gpu::reduce(xs) == 40000); });
  }
  CHECK(emulator::allocations_and_memsets() == before);
}

TEST_CASE("a green context's stream has a device, even if the driver names no context for it",
          "[launches]") {
  emulator::in_new_context(context_kind::green, [] {
    CHECK_NOTHROW(gpu::runtime::require_stream_on(0, gpu::stream(), "test"));
  });
}
