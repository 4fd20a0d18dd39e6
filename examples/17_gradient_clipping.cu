// Clips the joint norm of many tensors, in three launches and with no wait on the host.
#include <gpuprim/batch.cuh>
#include <gpuprim/reduce.cuh>

#include <cmath>
#include <cstdio>
#include <vector>

int main() {
  namespace op = gpu::op;
  std::vector<gpu::device_buffer<float>> gradients;
  gradients.reserve(100);
  for (std::size_t k = 0; k < 100; ++k) {
    gradients.emplace_back(std::vector<float>(2 * k + 1, 3));  // 100^2 elements
  }
  gpu::device_buffer<float> norms(gradients.size());
  gpu::device_buffer<float> norm(1);
  const gpu::stream stream;

  constexpr float limit = 6;
  const auto clip = [joint = norm.data()] __device__(float g) {
    return *joint > limit ? g * (limit / *joint) : g;
  };
  gpu::reduce_batch(gradients, norms, op::norm2{}, stream);
  gpu::reduce_into(norms, norm, op::norm2{}, stream);
  gpu::transform_batch(gradients, gradients, clip, stream);

  gpu::reduce_batch(gradients, norms, op::norm2{}, stream);
  const float before = norm.to_host(stream)[0];
  const float after = gpu::reduce(norms, op::norm2{}, stream);
  std::printf("the norm went from %g to %g\n", before, after);
  return std::fabs(before - 300) < 1e-3F && std::fabs(after - limit) < 1e-4F ? 0 : 1;
}
