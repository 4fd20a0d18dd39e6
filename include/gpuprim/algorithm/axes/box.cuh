// A box is a part of a strided array that a block copies to shared memory. This says where its
// elements lie, there and in the array.
#pragma once

#include <gpuprim/algorithm/axes/layout.cuh>

namespace gpuprim::detail {

inline constexpr int chunk_bytes = 16;  // that one instruction copies

// Along an axis, the last box may be shorter. These have a bit for each axis along which a box is
// the last: the kept ones, and then the reduced ones.
using box_ends = unsigned;

struct box_loop {
  small_divisor usual = 1;
  small_divisor last = 1;
  box_ends end = 0;
  int pitch = 0;  // bytes in shared memory
  std::int64_t step = 0;

  GPUPRIM_DEVICE small_divisor side(box_ends ends) const {
    const bool is_last = (ends & end) != 0;
    small_divisor chosen = usual;  // by value, so that the loads need not wait for the choice
    if (is_last) chosen = last;
    return chosen;
  }
};

template <int N>
struct box_places {
  batch<int, N> byte;               // in shared memory
  batch<std::int64_t, N> position;  // the sum of the loops' steps
};

// Nested loops over a box, the innermost first.
struct box_nest {
  int count = 0;
  box_loop loop[most_dimensions];

  GPUPRIM_DEVICE int volume(box_ends ends) const {
    int product = loop[0].side(ends).length;
    GPUPRIM_NO_UNROLL
    for (int d = 1; d < count; ++d) product *= loop[d].side(ends).length;
    return product;
  }

  // Where N iterations lie, `gap` apart, if the first of all lies at `byte`. Each round of a loop
  // replaces what the loop within it has added, which takes fewer instructions than remainders.
  template <int N>
  GPUPRIM_DEVICE box_places<N> locate(int first, int gap, box_ends ends, int byte = 0) const {
    byte += first * loop[0].pitch;
    box_places<N> at{
        batch_of<int, N>([&](int k) { return byte + k * (gap * loop[0].pitch); }),
        batch_of<std::int64_t, N>([&](int k) { return times(first + k * gap, loop[0].step); })};
    if (count <= 1) return at;
    auto i = batch_of<int, N>([&](int k) { return first + k * gap; });
    GPUPRIM_NO_UNROLL
    for (int d = 1; d < count; ++d) {
      const small_divisor inner = loop[d - 1].side(ends);
      const int pitch = loop[d].pitch - inner.length * loop[d - 1].pitch;
      const std::int64_t step = loop[d].step - times(inner.length, loop[d - 1].step);
      GPUPRIM_UNROLL
      for (int k = 0; k < N; ++k) {
        i[k] = inner.rounds_in(i[k]);
        at.byte[k] += i[k] * pitch;
        at.position[k] += times(i[k], step);
      }
    }
    return at;
  }

 private:
  GPUPRIM_DEVICE static std::int64_t times(int rounds, std::int64_t step) {
    return static_cast<std::uint32_t>(rounds) * step;  // no sign to extend
  }
};

// A line is a piece of a box that is copied with its gaps. It starts as far into a chunk of shared
// memory as it does in the array, so that whole chunks can be copied. Steps are bytes in the array.
struct box_lines {
  box_loop bytes;        // of a line; only its sides count
  box_loop longest;      // of the loops over lines, along which a thread steps
  small_divisor across;  // threads on one line
  small_divisor along;   // threads that take turns along the longest loop
  std::int64_t reach;    // of a whole box
  box_nest others;
};

struct box_layout {
  box_lines lines;
  box_nest results;   // steps are in the output
  box_nest elements;  // of one result; steps are in the operator's index
};

}  // namespace gpuprim::detail
