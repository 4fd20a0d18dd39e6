// The plans that only another device or tuning gets, on the emulator.
#include <bit>

#include "support/segments.cuh"
#include "support/shapes.cuh"

using namespace test;
using emulator::device_model;
namespace op = gpu::op;

namespace {

constexpr device_model smallest{.multiprocessors = 1, .threads_per_multiprocessor = 1024};
constexpr device_model small{.multiprocessors = 1, .threads_per_multiprocessor = 2048};
constexpr device_model h100{.multiprocessors = 132, .threads_per_multiprocessor = 2048};
// As kernels built with -G and -rdc=true see it.
constexpr device_model debugged{.threads_per_multiprocessor = 512, .largest_block = 256};

template <class Op>
void check_several_waves(device_model device, Op which) {
  rng random(50);
  const auto xs = random_values<std::uint32_t>(random, pick(random, 500000, 600000));
  emulator::on_device_like(device, [&] {
    CHECK(agrees(which, xs.view(), gpu::reduce(on_device<std::uint32_t>(xs, 1), which)));
    CHECK(gridDim.x > static_cast<unsigned>(device.resident_blocks(static_cast<int>(blockDim.x))));
  });
}

void check_every_shape(rng& random, std::size_t size) {
  const auto xs = random_values<std::uint32_t>(random, pick(random, size, size + size / 4));
  std::vector<std::size_t> lengths(size / 175);
  for (std::size_t& length : lengths) length = pick_size(random, 10000);
  const segmented<std::uint32_t, int> segments(random, lengths);

  const auto check = [&](auto which) {
    in_every_shape(xs, which, [expected = which.of(xs)](print got) { CHECK(got == expected); });
    segments.check(which);
  };
  check(ordered_print{});
  check(unordered_print{});
}

}  // namespace

TEST_CASE("a large input takes several waves of blocks", "[devices]") {
  check_several_waves(small, op::sum{});
  check_several_waves(small, unordered_print{});
}

TEST_CASE("every shape is right on small and large devices", "[devices]") {
  rng random(51);
  for (const device_model device : {smallest, small, h100, debugged}) {
    CAPTURE(device.multiprocessors, device.threads_per_multiprocessor);
    emulator::on_device_like(device, [&] { check_every_shape(random, 70000); });
  }
}

TEST_CASE("every shape is right whatever the tuning", "[devices]") {
  using gpu::detail::tuning;
  rng random(52);
  for (int trial = 0; trial < 4; ++trial) {
    auto values = std::bit_cast<std::array<int, sizeof(tuning) / sizeof(int)>>(tuning{});
    for (int& value : values) value = pick(random, 0, 1) == 0 ? value / 2 : value * 2;
    emulator::on_device_like(small, [&] {
      gpu::runtime::context::current("test").tuning = std::bit_cast<tuning>(values);
      check_every_shape(random, 10000);
    });
  }
}
