// Sums one row, alone and among others. A plain sum's order follows the shape of the batch, so its
// last bits may move. An exact sum has no order.
#include <gpuprim/axes.cuh>
#include <gpuprim/exact.cuh>

#include <cstdio>
#include <random>
#include <set>
#include <vector>

int main() {
  constexpr int width = 3001;
  constexpr int most_rows = 600;
  std::mt19937 random(19);
  std::vector<float> host(std::size_t{width} * most_rows);
  for (float& x : host) x = std::normal_distribution<float>()(random);
  const gpu::device_buffer<float> xs(host);

  std::set<float> exact_sums;
  for (const int rows : {1, 8, 64, most_rows}) {
    const cuda::std::mdspan batch(xs.data(), rows, width);
    gpu::device_buffer<float> plain(static_cast<std::size_t>(rows));
    gpu::device_buffer<float> exact(static_cast<std::size_t>(rows));
    gpu::reduce_rows(batch, plain);
    gpu::reduce_rows(batch, exact, gpu::op::exact_sum{});
    const float first = exact.to_host()[0];
    std::printf("first of %3d rows: plain %a   exact %a\n", rows, plain.to_host()[0], first);
    exact_sums.insert(first);
  }
  const float alone = gpu::reduce(gpu::span<const float>(xs.data(), width), gpu::op::exact_sum{});
  return exact_sums == std::set<float>{alone} ? 0 : 1;
}
