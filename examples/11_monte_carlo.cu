// Integrates 4 / (1 + x^2) over [0, 1], which gives pi. The samples occupy no memory.
#include <gpuprim/reduce.cuh>

#include <cmath>
#include <cstdio>

struct sample {
  __device__ double operator()(std::int64_t i) const {
    auto bits = static_cast<std::uint64_t>(i + 1) * 0x9e3779b97f4a7c15U;  // SplitMix64
    bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
    const double x = static_cast<double>(bits ^ bits >> 31U) * 0x1p-64;
    return 4 / (1 + x * x);
  }
};

int main() {
  const auto stats = gpu::reduce(gpu::generate(1000000, sample{}), gpu::op::moments{});

  const double error = std::sqrt(stats.sample_variance() / static_cast<double>(stats.count));
  std::printf("pi is %.5f +- %.5f\n", stats.mean, error);
  return std::fabs(stats.mean - std::acos(-1.0)) < 4 * error ? 0 : 1;
}
