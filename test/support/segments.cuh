// Random elements in segments of given lengths.
#pragma once

#include <gpuprim/segments.cuh>

#include "reference.cuh"

namespace test {

template <class T, class Offset>
struct segmented {
  host_array<Offset> offsets;
  host_array<T> xs;
  on_device<T> in;

  segmented(rng& random, const std::vector<std::size_t>& lengths)
      : offsets(offsets_of(pick(random, 0, 20), lengths)),
        xs(random_values<T>(random, offset(lengths.size()) + pick(random, 0, 1))),
        in(xs, pick(random, 0, 15)) {}

  template <class Op>
  void check(Op which) const {
    gpu::device_buffer<gpu::result_t<T, Op>> out(offsets.size() - 1);
    const on_device<Offset> device_offsets(offsets);
    gpu::reduce_segments(in, device_offsets, out, which);
    const auto results = to_host(out);
    std::size_t s = 0;
    while (s < out.size() &&
           agrees(which, xs.view(offset(s), offset(s + 1) - offset(s)), results[s])) {
      ++s;
    }
    CHECK(s == out.size());  // or else the first wrong segment
  }

 private:
  std::size_t offset(std::size_t s) const { return static_cast<std::size_t>(offsets[s]); }

  static host_array<Offset> offsets_of(std::size_t at, const std::vector<std::size_t>& lengths) {
    host_array<Offset> all{static_cast<Offset>(at)};
    for (const std::size_t length : lengths) all.push_back(static_cast<Offset>(at += length));
    return all;
  }
};

}  // namespace test
