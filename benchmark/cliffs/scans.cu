// The hunt for cliffs among scans and selections.
#include "../selection.cuh"
#include "hunt.cuh"

namespace bench {
namespace {

void add_cliff(const std::string& name, const std::function<row()>& make) {
  add_row("cliffs/" + name + "/device", [=] {
    row work = make();
    work.clock = timing::device;
    work.target_share = 0.5;
    return work;
  });
}

template <class T, class Op>
void draw_scans(draws& draw, const std::string& op_name, Op which) {
  const std::string name = "scan/" + op_name + "/" + type_facts<T>::name + "/";
  const auto draw_size = [&] {
    return draw.between(large_bytes, 256 * MiB) /
           std::max(sizeof(T), sizeof(gpu::result_t<T, Op>) / 2);
  };
  for (int k = 0; k < 10; ++k) {
    array_shape shape = draw_array(draw, draw_size());
    const std::size_t along = draw.below(shape.axes.size());
    for (std::size_t d = 0; d < shape.axes.size(); ++d) shape.axes[d].is_reduced = d == along;
    add_cliff(name + shape.name(), [=] { return axis_scan_row<T>(which, shape); });
  }
  for (int k = 0; k < 4; ++k) {
    const named_lengths drawn = draw_lengths(draw);
    const segmentation cut{draw_size(), drawn.next};
    add_cliff(name + "segments, " + drawn.name + ", in " + size_name(cut.size),
              [=] { return segment_scan_row<T>(which, cut); });
  }
}

}  // namespace

void add_scan_cliffs(draws& draw) {
  draw_scans<float>(draw, "sum", op::sum{});
  draw_scans<__half>(draw, "argmax", op::argmax{});
  for (int k = 0; k < 4; ++k) {
    const std::size_t size = draw.between(large_bytes, 256 * MiB) / sizeof(float);
    const auto percent = static_cast<int>(draw.below(101));
    const named_lengths drawn = draw_lengths(draw);
    const std::string runs = drawn.name + ", in " + size_name(size);
    add_cliff("copy_if/" + std::to_string(percent) + "% of " + size_name(size),
              [=] { return copy_if_row(size, percent); });
    add_cliff("by_key/sum/" + runs, [=] { return by_key_row(op::sum{}, {size, drawn.next}, 1); });
    add_cliff("by_key/argmax/" + runs,
              [=] { return by_key_row(op::argmax{}, {size, drawn.next}, 1); });
  }
}

}  // namespace bench
