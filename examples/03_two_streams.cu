// Sums two arrays of pinned memory side by side: first by hand, then with a stream_pool.
#include <gpuprim/multi_stream.cuh>

#include <cstdio>
#include <vector>

int main() {
  constexpr std::size_t n = 200000;
  const gpu::pinned_buffer<int> ones(std::vector<int>(n, 1));
  const gpu::pinned_buffer<int> twos(std::vector<int>(n, 2));

  // One array's copy overlaps the other's kernel. Each stream has its own scratch.
  const gpu::stream first;
  const gpu::stream second;
  gpu::device_buffer<int> a(n);
  gpu::device_buffer<int> b(n);
  gpu::pinned_buffer<std::int64_t> sums(2);
  a.copy_from(ones, first);
  gpu::reduce_into(a, sums.data(), first);
  b.copy_from(twos, second);
  gpu::reduce_into(b, sums.data() + 1, second);
  first.synchronize();
  second.synchronize();

  // The pool needs no copies: its kernels read pinned memory in place.
  gpu::stream_pool pool(2);
  const std::vector<std::int64_t> pooled = gpu::reduce_each<int>({ones, twos}, pool);

  std::printf("%lld and %lld\n", static_cast<long long>(sums[0]), static_cast<long long>(sums[1]));
  return sums.to_host() == pooled && pooled[0] == n && pooled[1] == 2 * n ? 0 : 1;
}
