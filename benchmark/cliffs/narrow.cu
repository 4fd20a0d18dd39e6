// Bytes and short floats, which leave the fewest instructions for each element.
#include "hunt.cuh"

namespace bench {

void add_narrow_cliffs(draws& draw) {
  const hunt<std::uint8_t, op::sum> byte_sum{"sum", {}};
  for (const double low : {2.0, 16.0, 128.0, 1e3, 1e4, 1e5}) {
    byte_sum.add_array(columns_of(draw.between(low, 8 * low), 256 * MiB), 0.8);
  }
  for (const double low : {4.0, 8.0, 16.0, 32.0}) {
    byte_sum.add_segments(even(draw.between(low, 2 * low)), 0.8);
  }
  byte_sum.draw_arrays(draw);
  byte_sum.draw_segments(draw);
  hunt<std::int8_t, op::max>{"max", {}}.draw_arrays(draw);
  hunt<std::int16_t, op::argmax>{"argmax", {}}.draw_arrays(draw);

  const hunt<__nv_bfloat16, op::sum> short_sum{"sum", {}};
  short_sum.draw_arrays(draw);
  short_sum.draw_segments(draw);
  hunt<__half, op::norm2>{"norm2", {}}.draw_arrays(draw);
}

}  // namespace bench
