// An operator of your own: the best gain from buying once and selling later. Order matters here,
// and an operator keeps it unless it says that it commutes.
#include <gpuprim/reduce.cuh>

#include <cmath>
#include <cstdio>
#include <vector>

struct best_trade {
  struct state {
    float low, high, gain;
  };

  __device__ state identity() const { return {INFINITY, -INFINITY, 0}; }
  __device__ void absorb(state& s, float price, std::int64_t /*index*/) const {
    s = merge(s, {price, price, 0});
  }
  __device__ state merge(state left, state right) const {
    return {fminf(left.low, right.low), fmaxf(left.high, right.high),
            fmaxf(fmaxf(left.gain, right.gain), right.high - left.low)};
  }
  __device__ float finish(state s) const { return s.gain; }
};

int main() {
  std::vector<float> host(100000, 50);
  host[10] = 99;  // too early to sell
  host[30000] = 20;
  host[70000] = 80;
  host[99000] = 1;  // too late to buy

  const float gain = gpu::reduce(gpu::device_buffer<float>(host), best_trade{});

  std::printf("the best trade gains %g\n", gain);
  return gain == 60 ? 0 : 1;
}
