// Each channel's mean and variance, whether the images are stored as NCHW or as NHWC.
#include <gpuprim/axes.cuh>

#include <cstdio>
#include <vector>

using tensor = cuda::std::mdspan<const float, cuda::std::dextents<std::size_t, 4>>;

constexpr std::size_t images = 8;
constexpr std::size_t channels = 6;
constexpr std::size_t side = 14;

// Channel k holds 10 k + 1 and 10 k - 1 equally often.
bool has_expected_statistics(const char* name, const std::vector<gpu::statistics<float>>& stats) {
  bool right = true;
  for (std::size_t k = 0; k < channels; ++k) {
    std::printf("%s channel %zu: mean %.3f, variance %.3f\n", name, k, stats[k].mean,
                stats[k].variance);
    right = right && std::fabs(stats[k].mean - 10 * static_cast<float>(k)) < 1e-4F &&
            std::fabs(stats[k].variance - 1) < 1e-5F;
  }
  return right;
}

int main() {
  std::vector<float> planar;
  std::vector<float> interleaved;
  for (std::size_t i = 0; i < images * channels * side * side; ++i) {
    planar.push_back(static_cast<float>(i / (side * side) % channels * 10) +
                     (i % 2 == 0 ? 1.0F : -1.0F));
    interleaved.push_back(static_cast<float>(i % channels * 10) +
                          (i / channels % 2 == 0 ? 1.0F : -1.0F));
  }
  const gpu::device_buffer<float> nchw(planar);
  const gpu::device_buffer<float> nhwc(interleaved);
  gpu::device_buffer<gpu::statistics<float>> first(channels);
  gpu::device_buffer<gpu::statistics<float>> second(channels);

  gpu::reduce_axes(tensor(nchw.data(), images, channels, side, side), {0, 2, 3}, first,
                   gpu::op::moments{});
  gpu::reduce_axes(tensor(nhwc.data(), images, side, side, channels), {0, 1, 2}, second,
                   gpu::op::moments{});

  return has_expected_statistics("NCHW", first.to_host()) &&
                 has_expected_statistics("NHWC", second.to_host())
             ? 0
             : 1;
}
