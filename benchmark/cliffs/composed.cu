// Ordered and fused operators, zips and sinks.
#include "../chain.cuh"
#include "hunt.cuh"

namespace bench {

void add_composed_cliffs(draws& draw) {
  const hunt<std::int32_t, decltype(ordered_hash()), check_chain<hash_step>> ordered{
      "ordered hash", ordered_hash(), 0.25, false};
  ordered.draw_arrays(draw, 48);
  ordered.draw_segments(draw);

  const auto both = op::fuse(op::sum{}, op::max{});
  const hunt<float, decltype(both), same_as<sum_and_max>> fused{"sum and max", both, 0.5, false};
  fused.draw_arrays(draw);
  fused.draw_segments(draw);

  hunt<std::int32_t, op::max, same_as<op::max>, through_sink>{"max", {}}.draw_arrays(draw);
  hunt<float, op::dot>{"dot", {}}.draw_segments(draw);
}

}  // namespace bench
