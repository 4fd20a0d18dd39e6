// The axes of an array, each with the side of a box along it, and the layout that follows.
#pragma once

#include <gpuprim/algorithm/axes/box.cuh>
#include <gpuprim/core/span.cuh>
#include <gpuprim/tuning/kernels.cuh>

namespace gpuprim::detail {

struct box_axis : dimension {
  bool is_reduced;
  std::int64_t side = 1;
  box_ends end = 0;
  std::int64_t pitch = 0;

  std::int64_t last_side() const { return end == 0 ? side : (extent - 1) % side + 1; }
  box_loop loop(std::int64_t by) const {
    return {side, last_side(), end, static_cast<int>(pitch), by};
  }
};

class box_axes {
 public:
  explicit box_axes(const axes_layout& layout)
      : kept_count_(static_cast<std::size_t>(layout.kept.count)) {
    for (int d = 0; d < layout.kept.count; ++d) axes_[count_++] = {layout.kept.loop[d], false};
    for (int d = 0; d < layout.reduced.count; ++d) axes_[count_++] = {layout.reduced.loop[d], true};
  }

  // Each in the layout's order.
  span<box_axis> all() { return {axes_, count_}; }
  span<box_axis> kept() { return all().first(kept_count_); }
  span<box_axis> reduced() { return all().subspan(kept_count_); }

  static std::int64_t volume(span<box_axis> axes) {
    std::int64_t product = 1;
    for (const box_axis& axis : axes) product *= axis.side;
    return product;
  }

  // Loops over the boxes. Gives each axis that has several its bit, from `first_end` on.
  static loop_nest boxes_along(span<box_axis> axes, box_ends first_end) {
    loop_nest nest;
    for (box_axis& axis : axes) {
      axis.end = axis.side < axis.extent ? first_end << nest.count : 0;
      if (axis.end == 0) continue;
      dimension& boxes = nest.loop[nest.count++];
      boxes = {divide_up(axis.extent, axis.side), axis.side * axis.stride, axis.side * axis.step};
      boxes.set_reciprocal();
    }
    return nest;
  }

  // Places the box in shared memory, and returns the bytes that it takes. The array starts
  // `misalignment` bytes into a chunk.
  std::int64_t lay_out(int element_bytes, int misalignment, int conflict_bytes, box_layout& box) {
    auto by_stride = sorted(all(), &dimension::stride);
    span<box_axis*> outer{&by_stride[0], count_};
    box.lines = {};
    std::int64_t starts = join_line(outer, element_bytes, conflict_bytes, box.lines.bytes);
    for (const box_axis* axis : outer) {
      if (axis->extent > 1) starts |= axis->stride * element_bytes;
    }
    const int alignment =
        lowest_bit(static_cast<int>(starts % chunk_bytes) | misalignment | chunk_bytes);
    const std::int64_t bytes = stack_lines(outer, element_bytes, alignment, box.lines);
    box.results = loops_by_step(kept());
    box.elements = loops_by_step(reduced());
    return bytes + chunk_bytes;
  }

 private:
  static constexpr int most = most_dimensions + 1;  // if none is kept, or none reduced

  // Takes the axes of a line from the front of the list. It stops before a stride that is a
  // multiple of `conflict_bytes`, so that padding can spread that axis over the banks, or of twice
  // that if a warp already spreads over a few results. Returns the bytes from one box to the next
  // along the line, if there are several.
  static std::int64_t join_line(span<box_axis*>& axes, int element_bytes, int conflict_bytes,
                                box_loop& line) {
    std::int64_t bytes = element_bytes;
    std::int64_t last_bytes = element_bytes;
    std::int64_t to_next = 0;
    std::int64_t results = 1;
    for (; !axes.empty() && to_next == 0; axes = axes.subspan(1)) {
      box_axis& axis = *axes[0];
      axis.pitch = axis.stride * element_bytes;
      if (axis.pitch == 0 || axis.extent == 1) continue;
      const int conflicting = results < 4 ? conflict_bytes : 2 * conflict_bytes;
      if (axis.pitch > bytes + sector_bytes || axis.pitch % conflicting == 0) break;
      if (!axis.is_reduced) results *= axis.side;
      bytes += (axis.side - 1) * axis.pitch;
      last_bytes += (axis.last_side() - 1) * axis.pitch;
      line.end = axis.end;
      if (axis.end != 0) to_next = axis.side * axis.pitch;
    }
    line.usual = bytes;
    line.last = last_bytes;
    return to_next;
  }

  // Gives the other axes their pitches, and returns the bytes that all the lines take. In the
  // array, each line starts at a multiple of `alignment`.
  static std::int64_t stack_lines(span<box_axis*> axes, int element_bytes, int alignment,
                                  box_lines& lines) {
    const int slack = chunk_bytes - alignment;  // that a line's first chunk may have before it
    const int line = lines.bytes.usual.length;
    std::int64_t bytes = round_up(line, alignment) + slack;
    lines.reach = line;
    int others = 1;
    for (box_axis* axis : axes) {
      if (axis->side == 1) continue;
      const std::int64_t step = axis->stride * element_bytes;
      axis->pitch = bytes + ((step - bytes) & (chunk_bytes - 1));
      if (axis->pitch % (2 * chunk_bytes) == 0) axis->pitch += chunk_bytes;  // over the banks
      bytes += (axis->side - 1) * axis->pitch;
      lines.reach += (axis->side - 1) * step;
      box_loop loop = axis->loop(step);
      if (loop.usual.length > lines.longest.usual.length) std::swap(loop, lines.longest);
      if (loop.usual.length > 1) lines.others.loop[lines.others.count++] = loop;
      others *= loop.usual.length;
    }

    // Each thread should find its place once, and then step.
    const int steps = lines.longest.usual.length;
    const int chunks = divide_up(line + slack, chunk_bytes);
    const int most_across = max_of(block_threads / others / steps, warp_size);
    lines.across = divide_up(chunks, divide_up(chunks, most_across));
    lines.along = clamped(block_threads / others / lines.across.length, 1, steps);
    return bytes;
  }

  static batch<box_axis*, most> sorted(span<box_axis> axes, std::int64_t dimension::* key) {
    batch<box_axis*, most> order;
    for (int count = 0; count < static_cast<int>(axes.size()); ++count) {
      order[count] = axes.data() + count;
      for (int k = count; k > 0 && order[k]->*key < order[k - 1]->*key; --k) {
        std::swap(order[k], order[k - 1]);
      }
    }
    return order;
  }

  static box_nest loops_by_step(span<box_axis> axes) {
    const auto by_step = sorted(axes, &dimension::step);
    box_nest nest;
    for (int k = 0; k < static_cast<int>(axes.size()); ++k) {
      if (by_step[k]->side > 1) nest.loop[nest.count++] = by_step[k]->loop(by_step[k]->step);
    }
    return nest;
  }

  box_axis axes_[most];
  std::size_t kept_count_;
  std::size_t count_ = 0;
};

}  // namespace gpuprim::detail
