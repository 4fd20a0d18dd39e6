// Quantises bfloat16 to float8 in groups of 128, each scaled by its largest magnitude. The same
// pass writes the scales.
#include <gpuprim/transform_rows.cuh>

#include <cuda_fp8.h>

#include <cmath>
#include <cstdio>
#include <vector>

namespace op = gpu::op;

int main() {
  constexpr std::size_t groups = 200;
  constexpr std::size_t group_size = 128;
  constexpr float largest_float8 = 448;
  constexpr float least_peak = 1e-10F;  // so that a group of zeros has a scale too
  std::vector<__nv_bfloat16> xs(groups * group_size);
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const std::size_t group = i / group_size;
    xs[i] = __float2bfloat16(static_cast<float>(group) * std::sin(static_cast<float>(i)));
  }
  const gpu::device_buffer<__nv_bfloat16> weights(xs);
  gpu::device_buffer<__nv_fp8_e4m3> quantised(xs.size());
  gpu::device_buffer<float> scales(groups);

  auto magnitude = [] __device__(__nv_bfloat16 x) -> float { return fabsf(__bfloat162float(x)); };
  auto quantise = [scale_of = scales.data()] __device__(__nv_bfloat16 x, float peak,
                                                        std::int64_t group, std::int64_t column) {
    const float scale = fmaxf(peak, least_peak) * (1 / largest_float8);
    if (column == 0) scale_of[group] = scale;
    return __bfloat162float(x) * (1 / scale);
  };
  gpu::transform_rows(gpu::reshape(weights, groups, group_size), quantised,
                      op::map(magnitude, op::max{}), quantise);

  // Each group reaches the largest float8, and each element keeps its top four bits.
  const std::vector<__nv_fp8_e4m3> codes = quantised.to_host();
  const std::vector<float> scale = scales.to_host();
  bool right = true;
  for (std::size_t group = 0; group < groups; ++group) {
    float peak = 0;
    for (std::size_t i = group * group_size; i < (group + 1) * group_size; ++i) {
      const float x = __bfloat162float(xs[i]);
      const auto code = static_cast<float>(codes[i]);
      peak = std::fmax(peak, std::abs(code));
      right = right && std::abs(code * scale[group] - x) <= std::abs(x) / 16 + scale[group] / 512;
    }
    right = right && peak == (group == 0 ? 0 : largest_float8);
  }
  std::printf("%zu groups; the last has the scale %.4f\n", groups, scale.back());
  return right ? 0 : 1;
}
