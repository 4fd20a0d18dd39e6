// Rows, columns and other axes, against PyTorch and CUB.
#include "axes.cuh"

namespace bench {
namespace {

// An array of outer x middle x inner, which keeps its middle axis or else only reduces it.
struct box {
  std::size_t outer;
  std::size_t middle;
  std::size_t inner;
  bool keeps_middle;
};

template <class T, class Op>
void add_axes(const std::string& group, const std::string& op_name, Op which, box shape,
              double share, double torch_target = 1) {
  const array_shape array = array_shape::dense({{shape.outer, shape.keeps_middle},
                                                {shape.middle, !shape.keeps_middle},
                                                {shape.inner, shape.keeps_middle}});
  const std::size_t size = array.size();
  add_row(group + "/" + op_name + "/" + type_facts<T>::name + "/" + array.list(&axis::extent, "x") +
              "/" + name_of(clock_for(size)),
          [=] {
            row work = axes_row<T>(which, array, same_as<Op>{});
            work.clock = clock_for(size);
            work.target_share = std::max(share, work.bytes_read >= 64 * MiB ? 0.5 : 0);
            work.torch = array.for_torch<T>(op_name, torch_target);
            if (group == "rows" && op_name == "sum") {
              add_cccl_peers(work, "CUB", algorithm::row_sums, type_facts<T>::in_cub, 1,
                             [=](const cccl_run& run, window at) {
                               run({at.in_bytes, at.out_bytes, signed_size(size), nullptr,
                                    signed_size(shape.outer)});
                             });
            }
            return work;
          });
}

box rows_of(std::size_t width, std::size_t size = total) { return {size / width, width, 1, false}; }
box columns_of(std::size_t width, std::size_t size = total) {
  return {1, size / width, width, false};
}

box any_box(draws& draw) {
  const std::size_t size = draw.between(64 * KiB, total);
  const std::size_t first = draw.between(2, static_cast<double>(size) / 4);
  const std::size_t second =
      draw.between(2, static_cast<double>(size) / static_cast<double>(2 * first));
  const std::size_t extents[] = {first, second, size / first / second};
  const std::size_t turn = draw.below(3);
  return {extents[turn], extents[(turn + 1) % 3], extents[(turn + 2) % 3], draw.below(2) == 0};
}

}  // namespace

void add_axis_rows(draws& draw) {
  for (const std::size_t width : {3U, 32U, 100U, 1000U}) {
    add_axes<float>("rows", "sum", op::sum{}, rows_of(width), 0.9);
  }
  for (const std::size_t width : {3U, 32U, 1000U, 1U << 20U}) {
    add_axes<float>("columns", "sum", op::sum{}, columns_of(width), 0.9);
  }
  for (const double low : {4.0, 10.0, 100.0, 1e3, 1e4, 1e5, 1e6}) {
    add_axes<float>("rows", "sum", op::sum{}, rows_of(draw.between(low, 10 * low)), 0.9);
    add_axes<float>("columns", "sum", op::sum{}, columns_of(draw.between(low, 10 * low)), 0.9);
  }
  add_axes<float>("rows", "sum", op::sum{}, rows_of(draw.between(8, 8000), MiB), 0);
  add_axes<float>("columns", "sum", op::sum{}, columns_of(draw.between(8, 8000), MiB), 0);
  add_axes<float>("middle axis", "sum", op::sum{},
                  {draw.between(100, 200), draw.between(500, 1000), draw.between(500, 1000), false},
                  0.9);
  const auto add_box = [](const std::string& group, std::size_t middle, std::size_t inner,
                          bool keeps_middle) {
    add_axes<float>(group, "sum", op::sum{},
                    {total / 2 / middle / inner + 1, middle, inner, keeps_middle}, 0);
  };
  const std::size_t few = draw.between(2, 16);
  const std::size_t hundreds = draw.between(64, 2000);
  add_box("short middle axis", few, hundreds, false);
  add_box("short last axis", hundreds, few, false);
  const std::size_t channels = draw.between(64, 4096);
  add_box("channels of short runs", channels, draw.between(3, 50), true);
  add_axes<__nv_bfloat16>("rows", "argmax", op::argmax{}, {32, 128256, 1, false}, 0, 5);
  add_axes<__nv_bfloat16>("rows", "argmax", op::argmax{},
                          rows_of(draw.between(100, 1e5), 2 * total), 0.9);
  add_axes<__nv_bfloat16>("columns", "argmax", op::argmax{},
                          columns_of(draw.between(100, 1e5), 2 * total), 0.9);
  add_axes<float>("NCHW", "moments", op::moments{}, {64, 64, 3136, true}, 0, 2.5);
  add_axes<float>("NHWC", "moments", op::moments{}, {1, std::size_t{64} * 3136, 64, false}, 0);

  for (int k = 0; k < 20; ++k) {
    add_axes<float>("any axes", "sum", op::sum{}, any_box(draw), 0);
    add_axes<float>("any axes", "moments", op::moments{}, any_box(draw), 0);
    add_axes<__nv_bfloat16>("any axes", "sum", op::sum{}, any_box(draw), 0);
  }
}

}  // namespace bench
