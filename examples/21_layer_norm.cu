// Layer norm with weights and biases, in one read of the activations.
#include <gpuprim/transform_rows.cuh>

#include <cmath>
#include <cstdio>
#include <vector>

int main() {
  constexpr std::size_t rows = 48;
  constexpr std::size_t width = 768;
  constexpr float epsilon = 1e-5F;
  std::vector<float> xs(rows * width);
  std::vector<float> weights(width);
  std::vector<float> biases(width);
  for (std::size_t i = 0; i < xs.size(); ++i) xs[i] = 100 + std::sin(static_cast<float>(i));
  for (std::size_t c = 0; c < width; ++c) {
    weights[c] = 1 + static_cast<float>(c) / width;
    biases[c] = std::cos(static_cast<float>(c));
  }
  const gpu::device_buffer<float> activations(xs);
  const gpu::device_buffer<float> device_weights(weights);
  const gpu::device_buffer<float> device_biases(biases);
  gpu::device_buffer<float> out(xs.size());

  auto normalise = [weight = device_weights.data(), bias = device_biases.data()] __device__(
                       float x, gpu::statistics<float> row, std::int64_t, std::int64_t column) {
    return (x - row.mean) / sqrtf(row.variance + epsilon) * weight[column] + bias[column];
  };
  gpu::transform_rows(gpu::reshape(activations, rows, width), out, gpu::op::moments{}, normalise);

  const std::vector<float> ys = out.to_host();
  double worst = 0;
  bool right = true;
  for (std::size_t first = 0; first < xs.size(); first += width) {
    double mean = 0;
    double variance = 0;
    for (std::size_t c = 0; c < width; ++c) mean += double{xs[first + c]} / width;
    for (std::size_t c = 0; c < width; ++c) variance += std::pow(xs[first + c] - mean, 2) / width;
    for (std::size_t c = 0; c < width; ++c) {
      const double standard = (xs[first + c] - mean) / std::sqrt(variance + epsilon);
      const double error = std::abs(ys[first + c] - (standard * weights[c] + biases[c]));
      worst = std::fmax(worst, error);
      right = right && error < 1e-4;
    }
  }
  std::printf("the largest error is %.1e\n", worst);
  return right ? 0 : 1;
}
