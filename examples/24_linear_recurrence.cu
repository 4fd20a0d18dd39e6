// The recurrence h[t] = decay[t] * h[t - 1] + x[t] looks serial. But each step is a map, and maps
// compose associatively, so it is a scan.
#include <gpuprim/scan.cuh>

#include <cmath>
#include <cstdio>
#include <vector>

struct recurrence {
  struct step {  // h -> scale * h + shift
    float scale;
    float shift;
  };

  __device__ step identity() const { return {1, 0}; }
  __device__ void absorb(step& so_far, float decay, float x, std::int64_t) const {
    so_far = merge(so_far, {decay, x});
  }
  __device__ step merge(step first, step then) const {
    return {then.scale * first.scale, then.scale * first.shift + then.shift};
  }
  __device__ float finish(step all) const { return all.shift; }  // from h = 0
};

int main() {
  constexpr std::size_t n = 10000;
  std::vector<float> decays(n);
  std::vector<float> xs(n);
  for (std::size_t t = 0; t < n; ++t) {
    decays[t] = t % 1000 == 0 ? 0.0F : 0.9F;  // zero forgets the past
    xs[t] = std::sin(static_cast<float>(t) / 50);
  }

  const gpu::device_buffer<float> decay(decays);
  gpu::device_buffer<float> x(xs);
  gpu::inclusive_scan(gpu::zip(decay, x), x, recurrence{});

  const std::vector<float> hs = x.to_host();
  float h = 0;
  float worst = 0;
  for (std::size_t t = 0; t < n; ++t) {
    h = decays[t] * h + xs[t];
    worst = std::fmax(worst, std::fabs(hs[t] - h));
  }
  std::printf("h[%zu] = %g; a serial loop differs by at most %g\n", n - 1, hs.back(), worst);
  return worst < 1e-4F ? 0 : 1;
}
