// Sums ints. The total has 64 bits, so it is right where an int would overflow.
#include <gpuprim/reduce.cuh>

#include <cstdio>
#include <vector>

int main() {
  const std::vector<int> host(100000, 1 << 30);
  const gpu::device_buffer<int> xs(host);

  const std::int64_t total = gpu::reduce<int>(xs);

  std::printf("100000 times 2^30 is %lld\n", static_cast<long long>(total));
  return total == std::int64_t{100000} << 30 ? 0 : 1;
}
