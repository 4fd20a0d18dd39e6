// Rows that scan a whole input, its segments or an axis.
#pragma once

#include <gpuprim/scan.cuh>

#include "axes.cuh"
#include "segments.cuh"

namespace bench {

// The targets for scans are shares of a copy's speed in places, which is this share of the limit.
inline constexpr double copy_share = 0.93;

// prefix_of(k) gives the elements that result k covers.
template <class T, class Op, class Check, class PrefixOf>
row scanning_row(std::size_t size, const PrefixOf& prefix_of) {
  using result = gpu::result_t<T, Op>;
  row work;
  work.data = type_facts<T>::data;
  work.bytes_read = size * sizeof(T);
  work.bytes_written = size * sizeof(result);
  work.is_right = [=](window at) {
    return pass_samples(Check{}, at.in<T>(), prefix_of, at.out<result>(), size);
  };
  return work;
}

template <class T, class Op, class Check = same_as<Op>>
row scan_row(Op which, flat_input input) {
  using result = gpu::result_t<T, Op>;
  row work = scanning_row<T, Op, Check>(
      input.size, [=](std::int64_t k) { return elements{signed_size(input.offset), k + 1}; });
  work.ours = [=, on = stream()](window at) {
    gpu::inclusive_scan(input.in<T, 1>(at), gpu::span<result>(at.out<result>(), input.size), which,
                        on);
  };
  return work;
}

// Each element's segment, as an int.
inline std::shared_ptr<gpu::device_buffer<int>> keys_of(const std::vector<int>& offsets) {
  std::vector<int> keys;
  keys.reserve(static_cast<std::size_t>(offsets.back()));
  for (std::size_t s = 1; s < offsets.size(); ++s) {
    keys.resize(static_cast<std::size_t>(offsets[s]), static_cast<int>(s));
  }
  return std::make_shared<gpu::device_buffer<int>>(keys);
}

// CUB gets keys beforehand, as its scan by key is quicker than that of segments.
template <class T, class Op, class Check = same_as<Op>>
row segment_scan_row(Op which, segmentation cut) {
  using result = gpu::result_t<T, Op>;
  const auto offsets = std::make_shared<std::vector<int>>(cut.offsets());
  const auto on_device = std::make_shared<gpu::device_buffer<int>>(*offsets);
  const std::size_t size = cut.size;
  row work = scanning_row<T, Op, Check>(size, [=](std::int64_t k) {
    const int first = std::ranges::upper_bound(*offsets, k)[-1];
    return elements{first, k + 1 - first};
  });
  work.other_bytes = offsets->size() * sizeof(int);
  work.ours = [=, on = stream()](window at) {
    gpu::inclusive_scan_segments(gpu::span<const T>(at.in<T>(), size), *on_device,
                                 gpu::span<result>(at.out<result>(), size), which, on);
  };
  if constexpr (std::is_same_v<T, float> && std::is_same_v<Op, op::sum>) {
    add_cccl_peers(work, "CUB by key", algorithm::scan_by_key, element::f32, 1,
                   [size, keys = keys_of(*offsets)](const cccl_run& run, window at) {
                     run({at.in_bytes, at.out_bytes, signed_size(size), keys->data()});
                   });
  }
  return work;
}

// Along the shape's one reduced axis, into a row-major output.
template <class T, class Op, class Check = same_as<Op>>
row axis_scan_row(Op which, const array_shape& shape) {
  using result = gpu::result_t<T, Op>;
  const int along = shape.reduced_axes()[0];
  const std::size_t size = shape.size();
  row work = scanning_row<T, Op, Check>(size, [=](std::int64_t k) {
    elements prefix{0, 0};
    for (const axis& next : std::views::reverse(shape.axes)) {
      const std::int64_t here = k % signed_size(next.extent);
      k /= signed_size(next.extent);
      if (next.is_reduced) prefix = {prefix.first, here + 1, {{signed_size(next.stride)}}};
      if (!next.is_reduced) prefix.first += here * signed_size(next.stride);
    }
    return prefix;
  });
  set_bytes_read<T>(work, shape);
  work.ours = [=, layout = layout_of(shape), on = stream()](window at) {
    gpu::inclusive_scan_axis(any_array<T>(at.in<T>(), layout), along,
                             gpu::span<result>(at.out<result>(), size), which, on);
  };
  return work;
}

}  // namespace bench
