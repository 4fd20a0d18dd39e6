// Refusals, arguments, buffers, workspaces and the scratch pool.
#define LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE  // CUDA 12.4 hides cuda::stream_ref
                                                        // otherwise
#include <gpuprim/reduce.cuh>

#include <cuda/stream_ref>

#include <future>

#include "support/data.cuh"
#include "support/operators.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

// Large enough for several blocks, and so for scratch.
constexpr std::size_t large = 40000;

on_device<int> filled(int value, std::size_t size = large) {
  return on_device<int>(host_array<int>(size, value));
}

}  // namespace

TEST_CASE("bad arguments are refused, and leave the context usable", "[runtime]") {
  const on_device<std::int64_t> xs{1, 2, 3};
  const gpu::span<const int> null{static_cast<const int*>(nullptr), 5};
  const gpu::span<const int> crooked{
      reinterpret_cast<const int*>(reinterpret_cast<char*>(xs.data()) + 1), 2};
  std::int64_t* nowhere = nullptr;
  CHECK_REFUSED(gpu::reduce(null), "gpu::reduce: in is a null pointer with 5 elements");
  CHECK_REFUSED(gpu::reduce(crooked), "gpu::reduce: in starts at");
  CHECK_REFUSED(gpu::reduce_into(xs, nowhere), "gpu::reduce_into: out is a null pointer");
  CHECK_REFUSED(gpu::reduce_into(xs, xs.data() + 1), "gpu::reduce_into: the output overlaps in");
  CHECK_REFUSED(gpu::reduce_into(null.first(0), xs),
                "gpu::reduce_into: out has 3 elements but needs 1");
  CHECK_REFUSED(gpu::zip(xs, null), "gpu::zip: input 1 has 3 elements but input 2 has 5");
  CHECK_REFUSED(gpu::sink(-1, 0), "gpu::sink: n is -1");
  CHECK(cudaPeekAtLastError() == cudaSuccess);
  CHECK(gpu::reduce(xs) == 6);
}

TEST_CASE("ordinary host memory is read if the GPU can reach it, and else refused", "[runtime]") {
  const std::vector<int> xs{1, 2, 3};
  cudaPointerAttributes attributes{};
  REQUIRE(cudaPointerGetAttributes(&attributes, xs.data()) == cudaSuccess);
  if (attributes.devicePointer != nullptr) {
    CHECK(gpu::reduce(xs) == 6);
  } else {
    std::int64_t total = 0;
    CHECK_REFUSED(gpu::reduce(xs), "gpu::reduce: in is host memory that the GPU cannot reach");
    CHECK_REFUSED(gpu::reduce_into(filled(1), &total), "gpu::reduce_into: out is host memory");
  }
}

TEST_CASE("someone else's error is neither thrown nor cleared", "[runtime]") {
  const on_device<int> xs{1, 2, 3};
  const on_device<int> more = filled(1);
  const gpu::stream stream;
  REQUIRE(cudaSetDevice(99) == cudaErrorInvalidDevice);
  CHECK(gpu::reduce(xs) == 6);
  CHECK(gpu::reduce(more, stream) == large);
  // No other test has loaded this kernel.
  CHECK(gpu::reduce(xs, gpu::op::map([] __device__(int x) -> int { return -x; })) == -6);
  CHECK_REFUSED(gpu::zip(xs, more), "gpu::zip");
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
}

TEST_CASE("a failure of CUDA is thrown with its code", "[runtime]") {
  cudaError_t code = cudaSuccess;
  try {
    const gpu::device_buffer<char> too_much(std::size_t{1} << 50U);
  } catch (const gpu::error& failure) {
    code = failure.code();
  }
  CHECK(code == cudaErrorMemoryAllocation);
  CHECK(cudaPeekAtLastError() == cudaSuccess);
  CHECK_REFUSED(gpu::device_buffer<int>(SIZE_MAX),
                "gpu::device_buffer: 18446744073709551615 elements");
}

TEST_CASE("every kind of memory and stream is taken", "[runtime]") {
  const std::vector<int> values{1, 2, 3};
  gpu::device_buffer<int> device(values);
  const gpu::pinned_buffer<int> pinned(values);
  int* managed = nullptr;
  REQUIRE(cudaMallocManaged(&managed, sizeof(int)) == cudaSuccess);
  *managed = 6;
  const gpu::stream stream;
  CHECK(gpu::reduce<int>(device, stream) == 6);
  CHECK(gpu::reduce(pinned, stream.get()) == 6);
  CHECK(gpu::reduce<int>({managed, 1}, cuda::stream_ref{stream.get()}) == 6);
  CHECK(gpu::reduce(gpu::span<int>{device}, op::max{}, cudaStreamPerThread) == 3);
  CHECK(gpu::reduce(device, 0) == 6);  // NOLINT(modernize-use-nullptr): people write this
  CHECK(gpu::reduce(device, nullptr) == 6);
  cudaFree(managed);

  gpu::pinned_buffer<long long> total(1);
  gpu::timer timer;
  timer.start(stream);
  gpu::reduce_into(device, total, stream);
  timer.stop(stream);
  CHECK(timer.milliseconds() > 0);
  CHECK(total[0] == 6);
}

TEST_CASE("buffers copy and move", "[runtime]") {
  gpu::device_buffer<bool> first(host_array<bool>{true, false, true});
  gpu::device_buffer<bool> second = std::move(first);
  CHECK(first.empty());  // NOLINT(bugprone-use-after-move)
  CHECK(second.to_host() == std::vector<bool>{true, false, true});
  CHECK_REFUSED(second.copy_from(host_array<bool>(2)),
                "gpu::device_buffer: the source has 2 elements");
  second = gpu::device_buffer<bool>();
  CHECK(gpu::reduce(second, op::all{}));
}

TEST_CASE("the least workspace holds a second wave of blocks", "[runtime]") {
  using wide = record<std::uint64_t, 8>;  // a thread loads one at a time
  int multiprocessors = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  rng random(38);
  const host_array<wide> xs =
      random_values<wide>(random, static_cast<std::size_t>(multiprocessors) * 1024 * 29 + 777);
  const gpu::workspace workspace(gpu::workspace_bytes<wide, unordered_print>());
  CHECK(gpu::reduce(on_device<wide>(xs), unordered_print{}, {}, workspace) ==
        unordered_print{}.of(xs));
}

TEST_CASE("a workspace serves over the caller's memory, or is refused if too small", "[runtime]") {
  const on_device<int> xs = filled(2, 20 * large);
  const std::size_t bytes = gpu::workspace_bytes<int, op::argmax>();
  const on_device<unsigned char> memory(host_array<unsigned char>(bytes, 0xff));
  const gpu::stream stream;
  const gpu::workspace own(memory.data(), bytes, stream);
  for (int repeat = 0; repeat < 2; ++repeat) {
    CHECK(gpu::reduce(xs, op::argmax{}, stream, own).index == 0);
    CHECK(gpu::reduce(xs, stream, own) == 40 * large);
  }
  CHECK_REFUSED(
      gpu::reduce(xs, op::fuse(op::argmin{}, op::argmax{}, op::sum{}), stream, gpu::workspace(16)),
      "gpu::reduce: the workspace has 128 bytes");
  CHECK_REFUSED(gpu::workspace(memory.data() + 1, bytes - 1), "gpu::workspace:");
}

// In a process of its own: after the other tests, racecheck loses track of these launches.
TEST_CASE("threads get their own sums, on one stream and on many", "[threads]") {
  const gpu::stream common;
  for (const bool share : {true, false}) {
    std::vector<std::future<int>> threads;
    for (int t = 1; t <= 8; ++t) {
      threads.push_back(std::async(std::launch::async, [&, t] {
        const on_device<int> xs = filled(t);
        const gpu::stream own;
        int wrong = 0;
        for (int k = 0; k < (quick ? 3 : 300); ++k) {
          wrong += gpu::reduce(xs, share ? common : own) == t * std::int64_t{large} ? 0 : 1;
        }
        return wrong;
      }));
    }
    for (std::future<int>& wrong : threads) CHECK(wrong.get() == 0);
  }
}

#if defined(GPUPRIM_EMULATED)
// It must stay the first test of its process.
TEST_CASE("with a workspace, even the first call allocates and sets nothing", "[first_workspace]") {
  const on_device<int> xs = filled(1);
  const gpu::workspace workspace(gpu::workspace_bytes<int>());
  const long before = emulator::allocations_and_memsets();
  CHECK(before == 3);  // the input, and the workspace with its counters
  CHECK(gpu::reduce(xs, {}, workspace) == large);
  CHECK(gpu::reduce(xs.view().first(9), {}, workspace) == 9);
  CHECK(emulator::allocations_and_memsets() == before);
}

TEST_CASE("after warm-up a call allocates and sets nothing, on any size or new stream",
          "[runtime]") {
  const on_device<int> xs = filled(1, 20 * large);
  gpu::reduce(xs.view().first(1));
  const long before = emulator::allocations_and_memsets();
  CHECK(gpu::reduce(xs) == 20 * large);
  for (int k = 0; k < 100; ++k) {
    REQUIRE(gpu::reduce(xs.view().first(17000), gpu::stream()) == 17000);
  }
  CHECK(emulator::allocations_and_memsets() == before);
}
#endif
