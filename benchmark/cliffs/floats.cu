// The plain operators on floats and doubles.
#include "hunt.cuh"

namespace bench {
namespace {

// Layouts in which neither the reduced nor the kept axes are long where memory is contiguous.
std::vector<array_shape> interleaved_arrays() {
  std::vector<array_shape> shapes{
      {{{total / 8, true, 8}, {2, true, 3}, {3, false, 1}}},
      array_shape::dense({{total / 8, true}, {2}, {2, true}, {2}}),
      array_shape::dense(
          {{total / 128, true}, {2}, {2, true}, {2}, {2, true}, {2}, {2, true}, {2}}),
      array_shape::dense(
          {{total / 128}, {2, true}, {2}, {2, true}, {2}, {2, true}, {2}, {2, true}}),
      {{{4096, false, 1}, {4, true, 4096}, {4096, false, 16384}}}};
  for (const std::size_t few : {2U, 3U, 7U, 16U}) {
    shapes.push_back(array_shape::dense({{total / 4096 / few, true}, {64}, {few, true}, {64}}));
  }
  return shapes;
}

template <class Op>
void hunt_with_uneven_segments(draws& draw, const std::string& name) {
  const hunt<float, Op> floats{name, {}};
  floats.add_segments({"power law 1", power_law(1, draw)}, 0.65);
  floats.add_segments(mostly_empty(200, draw), 0.65);
  floats.draw_arrays(draw);
  floats.draw_segments(draw);
}

}  // namespace

void add_float_cliffs(draws& draw) {
  const hunt<float, op::sum> sum{"sum", {}};
  for (const array_shape& shape : interleaved_arrays()) sum.add_array(shape, 0.8);
  sum.draw_arrays(draw, 72);
  sum.draw_segments(draw);
  for (const std::size_t length : {8U, 100U, 3000U}) {
    add_row("cliffs/sum/f32/segments of " + std::to_string(length) + " in a window/device", [=] {
      const segmentation window{4 * MiB, even(length).next, 100 * MiB, 150 * MiB};
      row work = segments_row<float>(op::sum{}, window, same_as<op::sum>{});
      work.clock = timing::device;
      const row trimmed =
          segments_row<float>(op::sum{}, {window.size, window.next_length}, same_as<op::sum>{});
      work.peers.push_back({"the trimmed span", trimmed.ours, 1 / 1.3});
      return work;
    });
  }

  hunt_with_uneven_segments<op::argmax>(draw, "argmax");
  hunt_with_uneven_segments<op::moments>(draw, "moments");
  hunt<float, op::logsumexp>{"logsumexp", {}}.draw_arrays(draw);

  const hunt<double, op::sum> doubles{"sum", {}};
  doubles.draw_arrays(draw);
  doubles.draw_segments(draw);
}

}  // namespace bench
