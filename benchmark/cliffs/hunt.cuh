// Adds the rows of the hunt for cliffs for one operator on one type.
#pragma once

#include "../axes.cuh"
#include "draw.cuh"

namespace bench {

// From this size on, a row must reach its share of the limit.
inline constexpr std::size_t large_bytes = 64 * MiB;

template <class T, class Op, class Check = same_as<Op>, class Outs = in_memory>
struct hunt {
  std::string op_name;
  Op which;
  double least_share = 0.5;
  bool is_in_torch = true;

  void add_array(const array_shape& shape, double share) const {
    add_row(name(shape.name()), [=, *this] {
      row work = axes_row<T, Outs>(which, shape, Check{});
      work.clock = timing::device;
      work.target_share = share;
      const bool torch_can = op_name != "argmax" || shape.reduced_axes().size() == 1;
      if (is_in_torch && torch_can) work.torch = shape.for_torch<T>(op_name, 1);
      return work;
    });
  }

  void add_segments(const named_lengths& drawn, double share, std::size_t bytes = 256 * MiB) const {
    const std::size_t size = bytes / sizeof(T);
    add_row(name("segments, " + drawn.name + ", in " + size_name(size)), [=, *this] {
      row work = segments_row<T, Outs>(which, {size, drawn.next}, Check{});
      work.clock = timing::device;
      work.target_share = share;
      return work;
    });
  }

  // A small array has a target only if PyTorch can be its peer.
  void draw_arrays(draws& draw, int count = 24) const {
    for (int k = 0; k < count; ++k) {
      const bool is_small = is_in_torch && op_name != "argmax" && k % 3 == 2;
      const std::size_t bytes = is_small ? draw.between(16 * KiB, large_bytes) : draw_large(draw);
      array_shape shape = draw_array(draw, bytes / sizeof(T));
      while (shape.results() * sizeof(gpu::result_t<T, Op>) > 2048 * MiB) {
        shape = draw_array(draw, bytes / sizeof(T));
      }
      add_array(shape, is_small ? 0 : least_share);
    }
  }

  void draw_segments(draws& draw) const {
    for (int k = 0; k < 8; ++k) {
      const std::size_t bytes = draw_large(draw);
      add_segments(draw_lengths(draw), least_share, bytes);
    }
  }

 private:
  static std::size_t draw_large(draws& draw) { return draw.between(large_bytes, 256 * MiB); }

  std::string name(const std::string& shape) const {
    return "cliffs/" + op_name + "/" + type_facts<T>::name + "/" + shape + "/device";
  }
};

inline array_shape rows_of(std::size_t width, std::size_t size) {
  return array_shape::dense({{size / width}, {width, true}});
}
inline array_shape columns_of(std::size_t width, std::size_t size) {
  return array_shape::dense({{size / width, true}, {width}});
}

}  // namespace bench
