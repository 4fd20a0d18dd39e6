// A strided array, described as the dimensions that a reduction keeps and those that it removes.
#pragma once

#include <gpuprim/core/utility.cuh>
#include <gpuprim/platform/arithmetic.cuh>

namespace gpuprim::detail {

inline constexpr int most_dimensions = 8;

struct dimension {
  std::int64_t extent;
  std::int64_t stride;           // in memory
  std::int64_t step;             // in the output if kept, and in the operator's index if reduced
  std::uint64_t reciprocal = 0;  // of the extent, times 2^64; only an inner loop needs it

  void set_reciprocal() { reciprocal = UINT64_MAX / static_cast<std::uint64_t>(extent); }

  // i / extent, without the cost of a division.
  GPUPRIM_DEVICE std::int64_t rounds_in(std::int64_t i) const {
    const auto low =
        static_cast<std::int64_t>(multiply_high(static_cast<std::uint64_t>(i), reciprocal));
    return i - low * extent >= extent ? low + 1 : low;
  }
};

struct place {
  std::int64_t offset;    // in memory
  std::int64_t position;  // in the output or the index
  unsigned ends;          // bit d is set in loop d's last iteration
};

// A nest of loops, the innermost first. Once simplified, it has at least one.
struct loop_nest {
  int count = 0;
  dimension loop[most_dimensions] = {};

  std::int64_t volume() const {
    std::int64_t product = 1;
    for (int d = 0; d < count; ++d) product *= loop[d].extent;
    return product;
  }

  // Where iteration i of the loops from `first` outwards lies.
  GPUPRIM_DEVICE place locate(std::int64_t i, int first = 0) const {
    place at{};
    GPUPRIM_NO_UNROLL
    for (int d = first; d < count; ++d) {
      const std::int64_t outer = d + 1 < count ? loop[d].rounds_in(i) : 0;
      const std::int64_t here = i - outer * loop[d].extent;
      at.offset += here * loop[d].stride;
      at.position += here * loop[d].step;
      if (here == loop[d].extent - 1) at.ends |= 1U << d;
      i = outer;
    }
    return at;
  }

  // Splits iterations [begin, end) into runs of the innermost loop, and calls
  // visit(where the run starts, its first iteration, its end).
  template <class Visit>
  GPUPRIM_DEVICE void for_each_run(std::int64_t begin, std::int64_t end, const Visit& visit) const {
    const std::int64_t length = loop[0].extent;
    std::int64_t run = count > 1 ? loop[0].rounds_in(begin) : 0;
    GPUPRIM_NO_UNROLL
    for (std::int64_t start = run * length; start < end; start += length, ++run) {
      visit(locate(run, 1), max_of(begin - start, 0), min_of(end - start, length));
    }
  }

  // Drops loops of one iteration, and joins neighbours that walk as one loop would.
  void simplify(bool may_reorder) {
    for (int d = 1; may_reorder && d < count; ++d) {
      for (int e = d; e > 0 && loop[e].stride < loop[e - 1].stride; --e) {
        std::swap(loop[e], loop[e - 1]);
      }
    }
    int kept = 0;
    for (int d = 0; d < count; ++d) {
      if (loop[d].extent == 1) continue;
      dimension& inner = loop[max_of(kept - 1, 0)];
      if (kept > 0 && loop[d].stride == inner.extent * inner.stride &&
          loop[d].step == inner.extent * inner.step) {
        inner.extent *= loop[d].extent;
      } else {
        loop[kept++] = loop[d];
      }
    }
    count = kept;
    if (count == 0 || volume() == 0) *this = {1, {{volume(), 1, 1}}};
    for (int d = 0; d + 1 < count; ++d) loop[d].set_reciprocal();
  }
};

struct strided_shape {
  int rank;
  std::int64_t extent[most_dimensions];
  std::int64_t stride[most_dimensions];

  // Elements from the first to just past the last, padding included.
  std::int64_t reach() const {
    std::int64_t last = 0;
    for (int d = 0; d < rank; ++d) {
      if (extent[d] == 0) return 0;
      last += (extent[d] - 1) * stride[d];
    }
    return last + 1;
  }
};

struct axes_layout {
  loop_nest kept;
  loop_nest reduced;
};

inline bool is_matrix(const axes_layout& layout) {
  return layout.kept.count == 1 && layout.reduced.count == 1;
}

inline bool has_runs(const axes_layout& layout) { return layout.reduced.loop[0].stride == 1; }

// Whether every row can be read in aligned packs of `width` columns, given that the first can.
inline bool has_column_packs(const axes_layout& layout, int width) {
  const auto is_aligned = [width](const loop_nest& nest, int first) {
    for (int d = first; d < nest.count; ++d) {
      if (nest.loop[d].stride % width != 0) return false;
    }
    return true;
  };
  const dimension& columns = layout.kept.loop[0];
  return columns.stride == 1 && columns.extent % width == 0 && is_aligned(layout.kept, 1) &&
         is_aligned(layout.reduced, 0);
}

// Keeps the reduced loops from `first` outwards too, as the outermost axes of the output.
inline axes_layout keeping_from(int first, axes_layout layout) {
  for (int d = first; d < layout.reduced.count; ++d) {
    dimension axis = layout.reduced.loop[d];
    axis.step = layout.kept.volume();
    layout.kept.loop[layout.kept.count++] = axis;
  }
  layout.reduced.count = first;
  layout.kept.simplify(true);
  return layout;
}

// Bit d of `axes` says that dimension d is reduced. Results and indices count in row-major order.
inline axes_layout split_axes(const strided_shape& shape, unsigned axes, bool commutative,
                              bool uses_index) {
  axes_layout layout;
  for (int d = shape.rank - 1; d >= 0; --d) {
    const bool reduced = (axes >> d & 1U) != 0;
    loop_nest& nest = reduced ? layout.reduced : layout.kept;
    // An index that nobody reads need not keep two dimensions from joining.
    const std::int64_t step = reduced && !uses_index ? 0 : nest.volume();
    nest.loop[nest.count++] = {shape.extent[d], shape.stride[d], step};
  }
  layout.kept.simplify(true);
  layout.reduced.simplify(commutative);
  return layout;
}

}  // namespace gpuprim::detail
