// A strided array, described as the dimensions that a reduction keeps and those that it removes.
#pragma once

#include <gpuprim/core/shape.cuh>

namespace gpuprim::detail {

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
