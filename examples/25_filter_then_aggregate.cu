// SELECT day, sum(amount) WHERE amount > 0 GROUP BY day, over rows sorted by day, as one graph. The
// number of rows that pass never leaves the GPU.
#include <gpuprim/by_key.cuh>
#include <gpuprim/select.cuh>

#include <cstdio>
#include <vector>

struct is_positive {
  __device__ bool operator()(float amount) const { return amount > 0; }
};

int main() {
  const gpu::stream stream(cudaStreamNonBlocking);
  const gpu::device_buffer<int> days(std::vector<int>{1, 1, 1, 2, 2, 3});
  gpu::device_buffer<float> amounts(days.size());
  gpu::device_buffer<int> kept_days(days.size());
  gpu::device_buffer<float> kept_amounts(days.size());
  gpu::device_buffer<std::int64_t> kept(1);
  gpu::pinned_buffer<int> day(3);
  gpu::pinned_buffer<float> total(3);
  gpu::pinned_buffer<std::int64_t> groups(1);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t query = nullptr;
  gpu::throw_on_error(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "capture");
  gpu::copy_if(amounts, kept_amounts, kept.data(), is_positive{}, stream);
  gpu::copy_if(days, amounts, kept_days, kept.data(), is_positive{}, stream);
  gpu::reduce_by_key(gpu::counted(kept_amounts, kept.data()), kept_days, day, total, groups.data(),
                     stream);
  gpu::throw_on_error(cudaStreamEndCapture(stream, &graph), "capture");
  gpu::throw_on_error(cudaGraphInstantiate(&query, graph), "instantiate");

  const auto run = [&](const std::vector<float>& new_amounts) {
    amounts.copy_from(new_amounts, stream);
    gpu::throw_on_error(cudaGraphLaunch(query, stream), "launch");
    stream.synchronize();
    const auto count = static_cast<std::size_t>(groups[0]);
    for (std::size_t g = 0; g < count; ++g) std::printf("day %d: %g\n", day[g], total[g]);
    return std::vector<float>(total.data(), total.data() + count);
  };
  const bool first = run({5, -1, 2, -4, -3, 8}) == std::vector<float>{7, 8};
  const bool second = run({1, 1, 1, 6, -6, 4}) == std::vector<float>{3, 6, 4};
  cudaGraphExecDestroy(query);
  cudaGraphDestroy(graph);
  return first && second ? 0 : 1;
}
