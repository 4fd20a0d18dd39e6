// Segments, against CUB.
#include <gpuprim/exact.cuh>
#include <gpuprim/segments.cuh>

#include <memory>

#include "flat.cuh"

namespace bench {
namespace {

// Segments of length(), until they cover `size` elements.
template <class T = float, class Op = op::sum, class Length>
void add_segments(const std::string& name, std::size_t size, double share, Length length) {
  const timing clock = clock_for(size);
  add_row("segments/" + name + " in " + size_name(size) + "/" + name_of(clock), [=]() mutable {
    const auto offsets = std::make_shared<std::vector<int>>(1, 0);
    for (std::size_t at = 0; at < size;) {
      offsets->push_back(static_cast<int>(at = std::min(size, at + length())));
    }
    const auto on_device = std::make_shared<gpu::device_buffer<int>>(*offsets);
    const std::size_t count = offsets->size() - 1;
    using result = gpu::result_t<T, Op>;
    row work;
    work.clock = clock;
    work.data = type_facts<T>::data;
    work.bytes_read = size * sizeof(T);
    work.bytes_written = count * sizeof(result);
    work.other_bytes = count * sizeof(int);
    work.target_share = share;
    work.ours = [=, on = stream()](window at) {
      gpu::reduce_segments(gpu::span<T>(at.in<T>(), size), *on_device,
                           gpu::span<result>(at.out<result>(), count), Op{}, on);
    };
    work.is_right = [=](window at) {
      const auto segment = [&](std::int64_t s) {
        return elements{offsets->data()[s], offsets->data()[s + 1] - offsets->data()[s]};
      };
      return are_reductions_of<Op>(at.in<T>(), segment, at.out<result>(), count);
    };
    add_cccl_peers(work, "CUB", algorithm::segment_sums,
                   std::is_same_v<Op, op::sum> ? type_facts<T>::in_cub : std::nullopt, 1,
                   [=](const cccl_run& run, window at) {
                     run({at.in_bytes, at.out_bytes, signed_size(size), on_device->data(),
                          signed_size(count)});
                   });
    return work;
  });
}

auto power_law(double exponent, draws& draw) {
  return [=, random = std::mt19937_64(draw.below(1000))]() mutable {
    const double uniform = std::uniform_real_distribution<>(1e-9, 1)(random);
    return static_cast<std::size_t>(std::min(std::pow(uniform, -1 / exponent), 4e6));
  };
}

}  // namespace

void add_segment_rows(draws& draw) {
  const auto add_even = [](std::size_t length) {
    add_segments("even " + size_name(length), total, 0.75, [=] { return length; });
  };
  for (const std::size_t length : {4U, 32U, 256U, 4096U, 1U << 22U}) add_even(length);
  for (const double low : {1.0, 8.0, 64.0, 512.0, 4096.0, 32768.0}) {
    add_even(draw.between(low, 8 * low));
  }
  const std::size_t usual = draw.between(8, 512);
  const std::string of_usual = " of even " + std::to_string(usual);
  const auto always_usual = [=] { return usual; };
  add_segments<double>("f64 sum" + of_usual, total / 2, 0.75, always_usual);
  add_segments<__half>("f16 sum" + of_usual, 2 * total, 0.75, always_usual);
  add_segments<float, op::argmax>("argmax" + of_usual, total, 0.75, always_usual);
  add_segments<float, op::moments>("moments" + of_usual, total, 0.75, always_usual);
  add_segments<float, op::exact_sum>("exact_sum" + of_usual, total, 0.75, always_usual);
  for (const double exponent : {0.5, 1.0, 1.5}) {
    add_segments("power law " + std::to_string(exponent).substr(0, 3), total, 0.7,
                 power_law(exponent, draw));
  }
  add_segments<float, op::argmax>("argmax of power law 1.0", total, 0.65, power_law(1, draw));
  add_segments<float, op::moments>("moments of power law 1.0", total, 0.65, power_law(1, draw));
  const std::size_t longest = draw.between(10, 1000);
  add_segments("uniform below " + std::to_string(longest), total, 0.7,
               [=]() mutable { return draw.below(longest); });

  for (int k = 0; k < 40; ++k) {
    const std::size_t size = draw.between(16 * KiB, total);
    const std::size_t length = draw.between(32, static_cast<double>(std::min(size / 2, MiB / 2)));
    if (k % 4 == 0) {
      add_segments("any, uniform below " + std::to_string(2 * length), size, 0,
                   [=]() mutable { return draw.below(2 * length); });
    } else {
      add_segments("any, even " + std::to_string(length), size, 0, [=] { return length; });
    }
  }
}

}  // namespace bench
