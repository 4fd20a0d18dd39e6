// Draws the layouts and the segments' lengths that the hunt for cliffs tries.
#pragma once

#include "../array_shape.cuh"
#include "../segments.cuh"

namespace bench {

template <class Items>
void shuffle(draws& draw, Items& items) {
  for (std::size_t k = items.size(); k > 1; --k) std::swap(items[k - 1], items[draw.below(k)]);
}

// Up to 8 axes with at least `size` elements. Most are very short, and one takes what is left.
inline std::vector<axis> draw_axes(draws& draw, std::size_t size) {
  std::vector<axis> axes(2 + draw.below(7));
  std::size_t left = size;
  for (std::size_t d = 1; d < axes.size(); ++d) {
    std::size_t extent = 1 + draw.below(5);
    if (draw.one_in(3)) extent = draw.between(6, std::max(static_cast<double>(left) / 64, 6.0));
    if (extent > 5 && draw.one_in(3)) extent = std::bit_floor(extent);
    axes[d].extent = std::min(extent, left);
    left = gpu::detail::divide_up(left, axes[d].extent);
  }
  axes[0].extent = left;
  for (axis& along : axes) along.is_reduced = draw.one_in(2);
  shuffle(draw, axes);
  axes[draw.below(axes.size())].is_reduced = true;
  return axes;
}

// Row-major or else permuted; some have padding, and some repeat along a short axis.
inline array_shape draw_array(draws& draw, std::size_t size) {
  array_shape shape{draw_axes(draw, size)};
  std::vector<axis*> outwards;
  for (axis& along : shape.axes) outwards.insert(outwards.begin(), &along);
  if (draw.one_in(3)) shuffle(draw, outwards);
  const bool is_padded = draw.one_in(3);
  std::size_t stride = 1;
  for (axis* along : outwards) {
    if (is_padded && draw.one_in(3) && stride > 1) stride += 1 + draw.below(stride / 4 + 1) % 64;
    along->stride = std::exchange(stride, stride * along->extent);
  }
  if (shape.axes.size() < 8 && draw.one_in(10)) {
    const auto place = static_cast<std::ptrdiff_t>(draw.below(shape.axes.size() + 1));
    shape.axes.insert(shape.axes.begin() + place, {2 + draw.below(2), draw.one_in(2), 0});
  }
  return shape;
}

struct named_lengths {
  std::string name;
  lengths next;
};

inline named_lengths mostly_empty(std::size_t longest, draws& draw) {
  return {"9 in 10 empty, else below " + std::to_string(longest),
          [=, own = draws(static_cast<unsigned>(draw.below(1000)))]() mutable {
            return own.one_in(10) ? own.below(longest) : 0;
          }};
}

inline named_lengths even(std::size_t length) {
  return {"even " + std::to_string(length), [=] { return length; }};
}

inline named_lengths draw_lengths(draws& draw) {
  const std::size_t length = draw.between(4, draw.one_in(2) ? 300 : 1e6);
  switch (draw.below(5)) {
    case 0: return mostly_empty(draw.between(100, 1e4), draw);
    case 1: {
      const std::size_t tenths = 5 + draw.below(11);
      return {"power law " + std::to_string(tenths) + "/10",
              power_law(static_cast<double>(tenths) / 10, draw)};
    }
    case 2:
      return {"uniform below " + std::to_string(2 * length),
              [=, own = draws(static_cast<unsigned>(draw.below(1000)))]() mutable {
                return own.below(2 * length);
              }};
    default: return even(length);
  }
}

}  // namespace bench
