// Segments, against CUB.
#include "segments.cuh"

namespace bench {
namespace {

template <class T = float, class Op = op::sum>
void add_segments(const std::string& name, std::size_t size, double share, const lengths& length) {
  add_row("segments/" + name + " in " + size_name(size) + "/" + name_of(clock_for(size)), [=] {
    row work = segments_row<T>(Op{}, {size, length}, same_as<Op>{});
    work.clock = clock_for(size);
    work.target_share = share;
    return work;
  });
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
