// A call waits for nothing but the work before it on its stream.
#include <future>

#include "support.cuh"

using namespace test;

namespace {

__global__ void hold_until(const volatile int* released) {
  while (*released == 0) continue;
}

// Keeps a stream busy for as long as it lives, or until it is plain that a call is waiting for it.
class held_stream {
 public:
  held_stream() {
    released_[0] = 0;
    gpu::launch(hold_until, 1, 1, stream, released_.data());
    releaser_ = std::async(std::launch::async, [this, done = done_.get_future()] {
      done.wait_for(std::chrono::seconds(20));
      flag() = 1;
    });
  }
  held_stream(const held_stream&) = delete;
  held_stream& operator=(const held_stream&) = delete;
  ~held_stream() {
    done_.set_value();
    releaser_.wait();
    cudaStreamSynchronize(stream);
  }

  bool is_held() { return flag() == 0; }

  const gpu::stream stream{cudaStreamNonBlocking};

 private:
  volatile int& flag() { return released_[0]; }

  gpu::pinned_buffer<int> released_{1};
  std::promise<void> done_;
  std::future<void> releaser_;
};

}  // namespace

TEST_CASE("no call waits for work that it does not need", "[waits]") {
  const gpu::device_buffer<int> xs = filled(1);
  gpu::pinned_buffer<std::int64_t> sum(1);
  const gpu::stream other(cudaStreamNonBlocking);
  REQUIRE(sum_in_another_file(xs) == large);  // CUDA itself waits when it loads a kernel
  sum[0] = 0;
  {
    held_stream busy;
    gpu::reduce_into(xs, sum, busy.stream);
    REQUIRE(busy.is_held());
    CHECK(gpu::reduce(xs, other) == large);
    REQUIRE(busy.is_held());
    CHECK(sum[0] == 0);
  }
  CHECK(sum[0] == large);
}
