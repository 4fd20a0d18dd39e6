// Shuffles one data set. The plain sum moves, and the exact sum does not.
#include <gpuprim/exact.cuh>

#include <algorithm>
#include <cstdio>
#include <random>
#include <set>
#include <vector>

int main() {
  std::mt19937 random(13);
  std::vector<float> host{0.125F};  // everything else cancels
  while (host.size() < 40000) {
    const float x = std::lognormal_distribution<float>(0, 4)(random);
    host.insert(host.end(), {x, -x});
  }

  std::set<float> plain_sums;
  std::set<float> exact_sums;
  for (int order = 0; order < 5; ++order) {
    std::shuffle(host.begin(), host.end(), random);
    const gpu::device_buffer<float> xs(host);
    const float plain = gpu::reduce(xs);
    const float exact = gpu::reduce(xs, gpu::op::exact_sum{});
    std::printf("plain %12.8f   exact %.8f\n", plain, exact);
    plain_sums.insert(plain);
    exact_sums.insert(exact);
  }
  return plain_sums.size() > 1 && exact_sums == std::set<float>{0.125F} ? 0 : 1;
}
