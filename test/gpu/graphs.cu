// Calls under graph capture.
#include <gpuprim/gpuprim.cuh>

#include <future>

#include "support.cuh"

using namespace test;

// It must stay the first test of its process.
TEST_CASE("the process's first call can be captured", "[first_capture]") {
  const gpu::stream stream;
  gpu::device_buffer<int> xs(large);
  gpu::pinned_buffer<std::int64_t> sum(1);
  const ready_graph ready =
      instantiate(capture(stream, [&] { gpu::reduce_into(xs, sum, stream); }));
  for (const int value : {1, 2}) {
    fill(xs, value, stream);
    replay(ready, stream);
    CHECK(sum[0] == value * large);
  }
}

TEST_CASE("a graph may be cloned, nested, and replayed beside eager calls", "[graphs]") {
  const gpu::stream stream(cudaStreamNonBlocking);
  const gpu::stream beside(cudaStreamNonBlocking);
  gpu::device_buffer<int> xs(large);
  const gpu::device_buffer<int> sevens = filled(7);
  gpu::pinned_buffer<std::int64_t> sum(1);
  graph clone;
  graph parent;
  {
    const graph original = capture(stream, [&] { gpu::reduce_into(xs, sum, stream); });
    cudaGraphNode_t child = nullptr;
    ok(cudaGraphClone(clone.receive(), original.get()));
    ok(cudaGraphCreate(parent.receive(), 0));
    ok(cudaGraphAddChildGraphNode(&child, parent.get(), nullptr, 0, original.get()));
  }
  const ready_graph copies[] = {instantiate(clone), instantiate(clone), instantiate(parent)};
  clone = {};
  parent = {};
  for (int k = 0; k < 300; ++k) {
    fill(xs, k, stream);
    ok(cudaGraphLaunch(copies[k % 3].get(), stream));
    REQUIRE(gpu::reduce(sevens, k % 2 == 0 ? beside : stream) == 7 * large);
    stream.synchronize();
    REQUIRE(sum[0] == k * large);
  }
}

TEST_CASE("every call that takes `out` can be captured", "[graphs]") {
  const gpu::stream stream;
  gpu::device_buffer<int> xs(large);
  const gpu::device_buffer<int> offsets(std::vector<int>{0, large});
  gpu::pinned_buffer<std::int64_t> sums(5);
  const auto sum = [&](std::size_t k) { return gpu::span<std::int64_t>(&sums[k], 1); };
  using matrix = cuda::std::mdspan<int, cuda::std::dextents<int, 2>>;
  const ready_graph ready = instantiate(capture(stream, [&] {
    gpu::reduce_segments(xs, offsets, sum(0), stream);
    gpu::reduce_rows(matrix(xs.data(), 1, large), sum(1), stream);
    gpu::reduce_columns(matrix(xs.data(), large, 1), sum(2), stream);
    gpu::reduce_batch<int>({xs}, sum(3), stream);
    int* temporary = nullptr;
    ok(cudaMallocAsync(&temporary, large * sizeof(int), stream));
    gpu::add(xs, xs, gpu::span<int>(temporary, large), stream);
    gpu::reduce_into(gpu::span<int>(temporary, large), sum(4), stream);
    ok(cudaFreeAsync(temporary, stream));
  }));
  for (const int value : {1, 2}) {
    fill(xs, value, stream);
    replay(ready, stream);
    for (std::size_t k = 0; k < 5; ++k) CHECK(sums[k] == (k == 4 ? 2 : 1) * value * large);
  }
}

TEST_CASE("a waiting call is refused under capture, which goes on", "[graphs]") {
  const gpu::stream stream;
  gpu::stream_pool pool(2, stream);
  const gpu::device_buffer<int> xs = filled(3);
  gpu::pinned_buffer<std::int64_t> sum(1);
  replay(instantiate(capture(
             stream,
             [&] {
               CHECK_REFUSED(gpu::reduce(xs, stream), "gpu::reduce: the stream is capturing");
               CHECK_REFUSED(gpu::reduce(xs, pool), "gpu::reduce: the stream is capturing");
               gpu::reduce_into(xs, sum, stream);
             })),
         stream);
  CHECK(sum[0] == 3 * large);
}

TEST_CASE("calls work while another thread captures", "[graphs]") {
  const gpu::stream capturing(cudaStreamNonBlocking);
  const gpu::device_buffer<int> xs = filled(3, 300 * large);
  const std::vector<int> on_host(large, 2);
  gpu::pinned_buffer<std::int64_t> sum(1);
  std::vector<gpu::stream> streams;
  while (streams.size() < 40) streams.emplace_back(cudaStreamNonBlocking);
  gpu::stream_pool pool(2, streams[0]);
  const graph captured = capture(capturing, [&] {
    const auto elsewhere = [&] {
      std::int64_t total = gpu::reduce(on_host, pool);
      for (const gpu::stream& stream : streams) total += gpu::reduce(xs, stream);
      return total;
    };
    CHECK(std::async(std::launch::async, elsewhere).get() == (2 + 40 * 900) * large);
    gpu::reduce_into(xs, sum, capturing);
  });
  replay(instantiate(captured), capturing);
  CHECK(sum[0] == 900 * large);
}

TEST_CASE("a destroyed graph gives its scratch back", "[stress]") {
  const gpu::stream stream;
  const gpu::device_buffer<int> xs = filled(1);
  gpu::pinned_buffer<std::int64_t> sum(1);
  std::int64_t before = 0;
  for (int k = 0; k < 3000; ++k) {  // 94 MiB, were it kept
    sum[0] = 0;
    replay(instantiate(capture(stream, [&] { gpu::reduce_into(xs, sum, stream); })), stream);
    REQUIRE(sum[0] == large);
    if (k == 0) before = free_device_bytes();
  }
  CHECK(before - free_device_bytes() < 16 << 20);
}

TEST_CASE("a graph works on the size that its own kernel computes", "[graphs]") {
  const gpu::stream stream;
  const gpu::device_buffer<int> ones = filled(1);
  gpu::device_buffer<int> wanted(1);
  gpu::device_buffer<int> count(1);
  gpu::device_buffer<int> twos(large);
  gpu::pinned_buffer<std::int64_t> sums(2);
  const ready_graph ready = instantiate(capture(stream, [&] {
    ok(cudaMemsetAsync(twos.data(), 0, large * sizeof(int), stream));
    gpu::reduce_into(wanted, gpu::narrowed(count), stream);
    gpu::reduce_into(gpu::counted(ones, count.data()), &sums[0], stream);
    gpu::add(gpu::counted(ones, count.data()), ones, twos, stream);
    gpu::reduce_into(twos, &sums[1], stream);
  }));
  for (const int n : {70001, 0, 5, 100000, 2049}) {
    fill(wanted, n, stream);
    replay(ready, stream);
    CHECK(sums[0] == n);
    CHECK(sums[1] == 2 * n);
  }
}

TEST_CASE("transform_rows can be captured, at every width", "[graphs]") {
  const gpu::stream stream;
  constexpr std::size_t size = 3 << 20;
  gpu::device_buffer<int> xs(size);
  gpu::pinned_buffer<std::int64_t> sum(1);
  const auto scaled = [] __device__(int x, std::int64_t total) { return total - x; };
  for (const std::size_t width : {std::size_t{3}, std::size_t{768}, size / 48, size}) {
    const ready_graph ready = instantiate(capture(stream, [&] {
      gpu::transform_rows(gpu::reshape(xs, size / width, width), xs, gpu::op::sum{}, scaled,
                          stream);
      gpu::reduce_into(xs, sum, stream);
    }));
    for (const std::size_t value : {1U, 2U}) {
      fill(xs, static_cast<int>(value), stream);
      replay(ready, stream);
      CHECK(static_cast<std::size_t>(sum[0]) == size * (width - 1) * value);
    }
  }
}
