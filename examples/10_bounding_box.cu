// The bounding box of 12-byte points, which still load 16 bytes at a time.
#include <gpuprim/reduce.cuh>

#include <cstdio>
#include <vector>

int main() {
  namespace op = gpu::op;
  std::vector<float3> host(50000, float3{0, 0, 0});
  host[7] = {-1, 2, 3};
  host[40000] = {4, -5, -6};
  const gpu::device_buffer<float3> points(host);

  const auto [x, y, z] = gpu::reduce(
      points, op::fuse(op::map([] __device__(float3 p) -> float { return p.x; }, op::minmax{}),
                       op::map([] __device__(float3 p) -> float { return p.y; }, op::minmax{}),
                       op::map([] __device__(float3 p) -> float { return p.z; }, op::minmax{})));

  std::printf("(%g, %g, %g) to (%g, %g, %g)\n", x.min, y.min, z.min, x.max, y.max, z.max);
  return x.min == -1 && y.min == -5 && z.min == -6 && x.max == 4 && y.max == 2 && z.max == 3 ? 0
                                                                                             : 1;
}
