// Softmax with cross-entropy over a vocabulary, some of whose logits are masked. One read of the
// logits gives each token's loss, and replaces them by its gradient.
#include <gpuprim/transform_rows.cuh>

#include <cmath>
#include <cstdio>
#include <vector>

int main() {
  constexpr std::size_t tokens = 4;
  constexpr std::size_t vocabulary = 50257;
  const std::vector<int> labels{1, 4242, 50256, 31};
  std::vector<float> host(tokens * vocabulary);
  for (std::size_t i = 0; i < host.size(); ++i) {
    host[i] = i % vocabulary % 5 == 0 ? -INFINITY : 8 * std::sin(static_cast<float>(i));
  }
  gpu::device_buffer<float> logits(host);
  const gpu::device_buffer<int> device_labels(labels);
  gpu::device_buffer<float> losses(tokens);

  auto gradient = [label = device_labels.data(), loss = losses.data()] __device__(
                      float logit, float log_total, std::int64_t token, std::int64_t word) {
    const bool is_label = word == label[token];
    if (is_label) loss[token] = log_total - logit;
    return expf(logit - log_total) - (is_label ? 1.0F : 0.0F);
  };
  const auto matrix = gpu::reshape(logits, tokens, vocabulary);
  gpu::transform_rows(matrix, matrix, gpu::op::logsumexp{}, gradient);

  const std::vector<float> loss = losses.to_host();
  const std::vector<float> gradients = logits.to_host();
  bool right = true;
  for (std::size_t token = 0; token < tokens; ++token) {
    const float* row = &host[token * vocabulary];
    const auto label = static_cast<std::size_t>(labels[token]);
    double total = 0;
    for (std::size_t word = 0; word < vocabulary; ++word) total += std::exp(double{row[word]});
    right = right && std::abs(loss[token] - (std::log(total) - row[label])) < 1e-5;
    for (std::size_t word = 0; word < vocabulary; ++word) {
      const double expected = std::exp(double{row[word]}) / total - (word == label ? 1 : 0);
      const double error = gradients[token * vocabulary + word] - expected;
      right = right && std::abs(error) <= 1e-5 * std::abs(expected);
    }
    std::printf("token %zu has the loss %.4f\n", token, loss[token]);
  }
  return right ? 0 : 1;
}
