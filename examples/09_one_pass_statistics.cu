// Min, max, mean and variance from one pass over memory, ignoring missing readings.
#include <gpuprim/reduce.cuh>

#include <cmath>
#include <cstdio>
#include <vector>

int main() {
  namespace op = gpu::op;
  // Far from zero, where a sum of squares would cancel.
  const gpu::device_buffer<float> readings(std::vector<float>{10000001, NAN, 10000002, 10000003});

  const auto [range, stats] =
      gpu::reduce(readings, op::skip_nan(op::fuse(op::minmax{}, op::moments{})));

  std::printf("%lld readings from %.0f to %.0f; mean %.0f, sample variance %g\n",
              static_cast<long long>(stats.count), range.min, range.max, stats.mean,
              stats.sample_variance());
  const bool right = range.min == 10000001 && range.max == 10000003 && stats.mean == 10000002 &&
                     stats.sample_variance() == 1;
  return right ? 0 : 1;
}
