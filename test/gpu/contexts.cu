// Calls in contexts other than the primary one.
#include <gpuprim/multi_stream.cuh>

#include "support.cuh"
#include "support/driver.hpp"

using namespace test;

namespace {

CUcontext current() {
  CUcontext context = nullptr;
  REQUIRE(CALL_DRIVER(cuCtxGetCurrent, &context));
  return context;
}

template <class Work>
void in_ordinary_context(const Work& work) {
  CUcontext own = nullptr;
#if CUDA_VERSION >= 13000
  REQUIRE(CALL_DRIVER(cuCtxCreate, &own, nullptr, 0U, 0));
#else
  REQUIRE(CALL_DRIVER(cuCtxCreate, &own, 0U, 0));
#endif
  work();
  CHECK(current() == own);
  REQUIRE(CALL_DRIVER(cuCtxDestroy, own));
}

// On eight multiprocessors.
template <class Work>
void in_green_context(const Work& work) {
  CUdevResource whole{};
  CUdevResource part{};
  unsigned parts = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext own = nullptr;
  REQUIRE(CALL_DRIVER(cuDeviceGetDevResource, 0, &whole, CU_DEV_RESOURCE_TYPE_SM));
  REQUIRE(CALL_DRIVER(cuDevSmResourceSplitByCount, &part, &parts, &whole, nullptr, 0U, 8U));
  REQUIRE(CALL_DRIVER(cuDevResourceGenerateDesc, &description, &part, 1U));
  REQUIRE(CALL_DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  REQUIRE(CALL_DRIVER(cuCtxFromGreenCtx, &own, green));
  REQUIRE(CALL_DRIVER(cuCtxPushCurrent, own));
  work();
  CHECK(current() == own);
  REQUIRE(CALL_DRIVER(cuCtxPopCurrent, &own));
  REQUIRE(CALL_DRIVER(cuGreenCtxDestroy, green));
}

void check_calls() {
  const gpu::device_buffer<int> xs = filled(2);
  const gpu::stream stream;
  gpu::pinned_buffer<std::int64_t> sum(1);
  replay(instantiate(capture(stream, [&] { gpu::reduce_into(xs, sum, stream); })), stream);
  CHECK(sum[0] == 2 * large);
  CHECK(gpu::reduce(xs) == 2 * large);
  CHECK(gpu::reduce(xs, stream) == 2 * large);
  gpu::stream_pool pool(2);
  CHECK(gpu::reduce(std::vector<int>(50 * large, 3), pool) == 150 * large);
}

}  // namespace

// The first call of the process is in a green context, which then dies.
TEST_CASE("calls work in the caller's context, and leave it current", "[contexts]") {
  ok(cudaSetDevice(0));
  for (int round = 0; round < 2; ++round) {
    in_green_context(check_calls);
    in_ordinary_context(check_calls);
    check_calls();
  }
}

// The driver itself keeps some megabytes for each green context that ran a kernel.
TEST_CASE("a dead green context leaves no memory of the library's behind", "[stress]") {
  gpu::device_buffer<int> xs = filled(1);
  const auto kept_by = [](int contexts, const auto& work) {
    const std::int64_t before = free_device_bytes();
    for (int k = 0; k < contexts; ++k) in_green_context(work);
    return before - free_device_bytes();
  };
  const auto own_kernel = [&] {
    fill(xs, 1, {});
    ok(cudaStreamSynchronize(nullptr));
  };
  const auto sum = [&] { CHECK(gpu::reduce(xs) == large); };
  kept_by(1, own_kernel);
  kept_by(1, sum);
  const std::int64_t by_driver = kept_by(49, own_kernel);
  CHECK(kept_by(49, sum) - by_driver < 8 << 20);
}
