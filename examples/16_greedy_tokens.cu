// Picks each sequence's most likely token from bfloat16 logits. The sink keeps only the index.
#include <gpuprim/axes.cuh>

#include <cstdio>
#include <vector>

int main() {
  constexpr std::size_t vocabulary = 128256;
  const std::vector<int> planted{0, 50257, 128255};
  std::vector<__nv_bfloat16> host(planted.size() * vocabulary, __float2bfloat16(-3));
  for (std::size_t row = 0; row < planted.size(); ++row) {
    host[row * vocabulary + static_cast<std::size_t>(planted[row])] = __float2bfloat16(9);
  }
  const gpu::device_buffer<__nv_bfloat16> memory(host);
  const cuda::std::mdspan<const __nv_bfloat16, cuda::std::dextents<std::size_t, 2>> logits(
      memory.data(), planted.size(), vocabulary);
  gpu::device_buffer<int> tokens(planted.size());

  const auto keep_index = [out = tokens.data()] __device__(std::int64_t row,
                                                           gpu::indexed<__nv_bfloat16> best) {
    out[row] = static_cast<int>(best.index);
  };
  gpu::reduce_rows(logits, gpu::sink(tokens.size(), keep_index), gpu::op::argmax{});

  for (const int token : tokens.to_host()) std::printf("token %d\n", token);
  return tokens.to_host() == planted ? 0 : 1;
}
