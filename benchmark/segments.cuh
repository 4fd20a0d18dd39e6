// Rows that reduce segments.
#pragma once

#include <gpuprim/segments.cuh>

#include <memory>

#include "flat.cuh"

namespace bench {

using lengths = std::function<std::size_t()>;

inline lengths power_law(double exponent, draws& draw) {
  return [=, random = std::mt19937_64(draw.below(1000))]() mutable {
    const double uniform = std::uniform_real_distribution<>(1e-9, 1)(random);
    return static_cast<std::size_t>(std::min(std::pow(uniform, -1 / exponent), 4e6));
  };
}

// Segments of next_length(), until they cover `size` elements. The span may have more around them.
struct segmentation {
  std::size_t size;
  lengths next_length;
  std::size_t before = 0;
  std::size_t after = 0;

  std::vector<int> offsets() {
    std::vector<int> all{static_cast<int>(before)};
    for (std::size_t at = 0; at < size;) {
      at = std::min(size, at + next_length());
      all.push_back(static_cast<int>(before + at));
    }
    return all;
  }
};

// A dot product takes a zip of the elements and as many after them.
template <class T, class Outs = in_memory, class Op, class Check>
row segments_row(Op which, segmentation cut, Check check) {
  constexpr int spans = std::is_same_v<Op, op::dot> ? 2 : 1;
  const flat_input input{cut.before + cut.size + cut.after};
  using result = gpu::result_t<gpu::detail::element_t<decltype(input.in<T, spans>({}))>, Op>;
  const auto offsets = std::make_shared<std::vector<int>>(cut.offsets());
  const auto on_device = std::make_shared<gpu::device_buffer<int>>(*offsets);
  const std::size_t count = offsets->size() - 1;

  row work;
  work.data = type_facts<T>::data;
  work.bytes_read = spans * input.size * sizeof(T);
  work.gap_bytes = spans * (cut.before + cut.after) * sizeof(T);
  work.bytes_written = count * sizeof(result);
  work.other_bytes = count * sizeof(int);
  work.ours = [=, on = stream()](window at) {
    gpu::reduce_segments(input.in<T, spans>(at), *on_device, Outs::at(at.out<result>(), count),
                         which, on);
  };
  work.is_right = [=](window at) {
    const auto segment = [&](std::int64_t s) {
      return elements{offsets->data()[s], offsets->data()[s + 1] - offsets->data()[s]};
    };
    const auto check_one = [&](const T* xs, elements some, const result& got) {
      return check(xs, some, got, spans == 2 ? input.second<T>(at) : nullptr);
    };
    return pass_samples(check_one, at.in<T>(), segment, at.out<result>(), count);
  };
  add_cccl_peers(work, "CUB", algorithm::segment_sums,
                 std::is_same_v<Op, op::sum> ? type_facts<T>::in_cub : std::nullopt, 1,
                 [=](const cccl_run& run, window at) {
                   run({at.in_bytes, at.out_bytes, signed_size(input.size), on_device->data(),
                        signed_size(count)});
                 });
  return work;
}

}  // namespace bench
