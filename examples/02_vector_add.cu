// Adds two vectors on a stream. A call that takes `out` only enqueues work.
#include <gpuprim/elementwise.cuh>

#include <cstdio>
#include <numeric>
#include <vector>

int main() {
  std::vector<float> ramp(100000);
  std::iota(ramp.begin(), ramp.end(), 0.0F);
  const gpu::device_buffer<float> a(ramp);
  const gpu::device_buffer<float> b(std::vector<float>(ramp.size(), 0.5F));
  gpu::device_buffer<float> c(ramp.size());

  const gpu::stream stream;
  gpu::add(a, b, c, stream);
  const std::vector<float> sums = c.to_host(stream);  // this waits

  std::printf("%g, %g, ... %g\n", sums[0], sums[1], sums.back());
  for (float& x : ramp) x += 0.5F;
  return sums == ramp ? 0 : 1;
}
