// Many threads and streams, and programs that do their worst.
#include <future>
#include <list>

#include "support.cuh"

using namespace test;

namespace {

__global__ void write_to(int* nowhere) { *nowhere = 1; }

// Sums in its destructor, after main has returned.
struct late_caller {
  const gpu::device_buffer<int> xs = filled(2);

  ~late_caller() {
    if (gpu::reduce(xs) != 2 * large) std::_Exit(1);
  }
};

// Made before main, and so destroyed after CUDA has shut down.
struct too_late_caller {
  gpu::span<const int> xs;

  ~too_late_caller() {
    if (xs.empty()) return;
    std::int64_t sum = 2 * large;
    refusal([&] { sum = gpu::reduce(xs); });
    if (sum != 2 * large) std::_Exit(1);
  }
} global_caller;

}  // namespace

TEST_CASE("16 threads make a million calls on shared, own and per-thread streams", "[stress]") {
  constexpr int threads = 16;
  constexpr int rounds = 63;
  constexpr std::size_t calls = 1000;
  const gpu::stream common(cudaStreamNonBlocking);
  const auto count_wrong = [&](int t) {
    const gpu::device_buffer<int> xs = filled(t + 1, 30000);
    const gpu::stream own(cudaStreamNonBlocking);
    gpu::device_buffer<std::int64_t> sums(calls);
    int wrong = 0;
    for (int round = 0; round < rounds; ++round) {
      const cudaStream_t streams[] = {common, own, cudaStreamPerThread};
      const gpu::stream_ref stream = streams[(round + t) % 3];
      const auto part = [&](std::size_t k) {
        return gpu::span<const int>(xs).first(17000 + k + 100 * static_cast<std::size_t>(round));
      };
      const auto is_wrong = [&](std::size_t k, std::int64_t sum) {
        return sum == (t + 1) * gpu::detail::length_of(part(k)) ? 0 : 1;
      };
      for (std::size_t k = 0; k < calls; ++k) {
        gpu::reduce_into(part(k), sums.data() + k, stream);
        if (k % 100 == 0) wrong += is_wrong(k, gpu::reduce(part(k), stream));
      }
      const std::vector<std::int64_t> got = sums.to_host(stream);
      for (std::size_t k = 0; k < calls; ++k) wrong += is_wrong(k, got[k]);
    }
    return wrong;
  };
  std::vector<std::future<int>> all(threads);
  int t = 0;
  for (std::future<int>& wrong : all) wrong = std::async(std::launch::async, count_wrong, t++);
  for (std::future<int>& wrong : all) CHECK(wrong.get() == 0);
}

TEST_CASE("100,000 streams die with work in flight, and the pool stays small", "[stress]") {
  constexpr std::size_t streams = 100000;
  const gpu::device_buffer<int> xs = filled(1, large + streams);
  gpu::device_buffer<std::int64_t> sums(streams);
  const std::int64_t before = free_device_bytes();
  for (std::size_t k = 0; k < streams; ++k) {
    gpu::reduce_into(gpu::span<const int>(xs).first(large + k), sums.data() + k,
                     gpu::stream(cudaStreamNonBlocking));
  }
  const host_array<std::int64_t> got = to_host(sums);
  std::size_t right = 0;
  while (right < streams && got[right] == large + static_cast<std::int64_t>(right)) ++right;
  CHECK(right == streams);
  CHECK(before - free_device_bytes() < 64 << 20);
}

TEST_CASE("exhausted device memory is an error, and then forgotten", "[stress]") {
  const gpu::device_buffer<int> xs = filled(1);
  const gpu::stream stream;
  gpu::pinned_buffer<std::int64_t> sum(1);
  REQUIRE(gpu::reduce(xs, stream) == large);
  std::list<gpu::device_buffer<char>> hoard;
  for (std::size_t bytes = std::size_t{1} << 36U; bytes >= 1U << 19U; bytes /= 2) {
    while (refusal([&] { hoard.emplace_back(bytes); }) == "no error") continue;
  }
  const auto many_calls = [&] {
    for (int k = 0; k < 5000; ++k) gpu::reduce_into(xs, sum, stream);
  };
  capture(stream, [&] {  // each captured call keeps a slot, so the pool must grow
    CHECK_REFUSED(many_calls(), "gpu::reduce_into: CUDA failed with cudaErrorMemoryAllocation");
  });
  hoard.clear();
  CHECK(gpu::reduce(xs, gpu::stream()) == large);
}

TEST_CASE("a stream of another device is refused", "[two_devices]") {
  int devices = 0;
  ok(cudaGetDeviceCount(&devices));
  if (devices < 2) {
    std::puts("Skipped: there is only one GPU.");
    std::_Exit(77);
  }
  const gpu::device_buffer<int> xs = filled(1);
  ok(cudaSetDevice(1));
  const gpu::stream foreign;
  ok(cudaSetDevice(0));
  CHECK_REFUSED(gpu::reduce(xs, foreign), "gpu::reduce: the stream belongs to device 1");
  CHECK(gpu::reduce(xs) == large);
}

TEST_CASE("calls work after cudaDeviceReset", "[reset]") {
  for (int value = 1; value < 3; ++value) {
    CHECK(gpu::reduce(filled(value)) == value * large);
    ok(cudaDeviceReset());
  }
  // The reset leaves a new thread, and this one, without a context.
  const auto ones = gpu::generate(large, [] __device__(std::int64_t) -> int { return 1; });
  CHECK(std::async(std::launch::async, [&] { return gpu::reduce(ones); }).get() == large);
  CHECK(gpu::reduce(ones) == large);
}

TEST_CASE("a call works during static destruction", "[late]") {
  static const late_caller caller;  // made before the library's statics, so destroyed after them
  CHECK(gpu::reduce(caller.xs) == 2 * large);
}

TEST_CASE("a call in a global's destructor is an error or right, and does not crash", "[late]") {
  static const auto* const kept = new gpu::device_buffer<int>(filled(2));
  global_caller.xs = *kept;
  CHECK(gpu::reduce(global_caller.xs) == 2 * large);
}

TEST_CASE("a kernel that faults ahead of a waiting call is an error, not a hang", "[fault]") {
  const gpu::device_buffer<int> xs = filled(1);
  REQUIRE(gpu::reduce(xs) == large);
  gpu::launch(write_to, 1, 1, {}, nullptr);
  CHECK_REFUSED(gpu::reduce(xs), "gpu::reduce: CUDA failed with cudaErrorIllegalAddress");
}
