// Cuts an array of any layout into boxes that fit in shared memory. A box is long where memory and
// the output are contiguous, and deep along the reduced axes.
#pragma once

#include <gpuprim/algorithm/axes/box_axes.cuh>
#include <gpuprim/algorithm/axes/box_walk.cuh>
#include <gpuprim/algorithm/axes/broadcast.cuh>
#include <gpuprim/tuning/plan.cuh>

namespace gpuprim::detail {

// If the order matters, outer reduced axes may be kept at first. That leaves a matrix of states,
// with a column for each result.
struct held_states {
  int rows = 0;  // none if no axis is held
  int columns = 0;
  std::int64_t length = 0;  // elements behind each state
};

struct boxes_mapping {
  int tiles;           // boxes along the kept axes
  int tile_blocks;     // blocks that share one's boxes along the reduced axes
  int across;          // threads side by side, on different results
  int down;            // threads on one result
  std::int64_t depth;  // boxes along the reduced axes
  std::int64_t share;  // of those, to a block
  loop_nest kept_boxes;
  loop_nest reduced_boxes;
  box_layout box;
  box_strands strands;
  repetition repeated;
  held_states held;
};
using boxes_plan = mapped_plan<boxes_mapping>;

struct box_wishes {
  std::int64_t room;      // most elements
  std::int64_t results;   // most
  int line;               // least elements side by side in memory
  std::int64_t out_line;  // and results in the output
};

inline void shape_box(box_axes& axes, box_wishes wish) {
  const auto grow = [&](box_axis& axis, std::int64_t wanted) {
    std::int64_t most = min_of(wanted, axis.side * wish.room / box_axes::volume(axes.all()));
    if (!axis.is_reduced) {
      most = min_of(most, axis.side * wish.results / box_axes::volume(axes.kept()));
    }
    // Of equal sides, so that the last box is not nearly empty.
    if (most > axis.side) axis.side = divide_up(axis.extent, divide_up(axis.extent, most));
    return axis.side == axis.extent;
  };
  for (box_axis& axis : axes.all()) axis.side = 1;
  for (box_axis& axis : axes.kept()) {
    grow(axis, divide_up<std::int64_t>(wish.line, max_of(axis.stride, 1)));
  }
  for (box_axis& axis : axes.kept()) grow(axis, divide_up(wish.out_line, axis.step));
  for (const span<box_axis> group : {axes.reduced(), axes.kept()}) {
    for (box_axis& axis : group) {
      if (!grow(axis, wish.room)) return;
    }
  }
}

inline boxes_plan cut_into_boxes(const axes_layout& layout, int misalignment, int result_bytes,
                                 work_traits work, device_facts device,
                                 const tuning::for_boxes& tune) {
  const std::int64_t length = layout.reduced.volume();
  const std::int64_t spread =
      layout.kept.volume() * length / (tune.least_boxes * device.multiprocessors);
  box_wishes wish{};
  wish.room = clamped(spread, tune.least_elements, tune.most_bytes / work.element_bytes);
  wish.line = min_of(divide_up(tune.line_bytes, work.element_bytes), tune.line_elements);
  // The longer a result's input, the less it matters that results are written side by side.
  wish.out_line = clamped(tune.output_bytes / (length * work.element_bytes), 1,
                          divide_up(line_bytes, result_bytes));

  box_axes axes(layout);
  boxes_mapping map{};
  for (;;) {
    // A thread can take several results only if the box has all their elements.
    wish.results = max_of(wish.room / length, device.largest_block);
    shape_box(axes, wish);
    map.kept_boxes = box_axes::boxes_along(axes.kept(), 1);
    map.reduced_boxes = box_axes::boxes_along(axes.reduced(), 1U << most_dimensions);
    const auto bytes = axes.lay_out(work.element_bytes, misalignment, tune.conflict_bytes, map.box);
    if (bytes <= box_bytes) break;
    wish.room = box_axes::volume(axes.all()) * box_bytes / bytes;
  }
  map.tiles = static_cast<int>(map.kept_boxes.volume());
  map.depth = map.reduced_boxes.volume();
  map.across = static_cast<int>(box_axes::volume(axes.kept()));
  const std::int64_t useful = box_axes::volume(axes.reduced()) / tune.least_thread_elements;
  map.down = static_cast<int>(max_of(min_of(useful, device.largest_block / map.across), 1));
  if (work.commutative && map.across <= device.largest_block) {
    map.strands = cut_into_strands(map.box.elements, map.down, tune);
  }

  // One full wave, or else so many that the last one does not matter.
  const int resident = device.resident_blocks(block_threads);
  std::int64_t blocks = resident / map.tiles;
  if (blocks < tune.least_waves) blocks = divide_up(tune.least_waves * resident, map.tiles);
  blocks = min_of(blocks, work.most_partials() / map.across / map.tiles);
  map.share = divide_up(map.depth, max_of(blocks, 1));
  map.tile_blocks = static_cast<int>(divide_up(map.depth, map.share));

  launch_plan launch{std::int64_t{map.tiles} * map.tile_blocks, block_threads};
  launch.starts_next_early = launch.blocks <= resident / 2;
  if (map.across <= device.largest_block) {
    launch.scratch = work.scratch_for(map.tiles, launch.blocks, map.across);
  }
  return {map, launch};
}

inline int line_bytes_of(const boxes_plan& plan) { return plan.map.box.lines.bytes.usual.length; }

// In the operator's order, a box may be full before it reaches the axes that lie side by side in
// memory. It then holds as few outer axes as give it long lines.
inline boxes_plan with_held_axes(boxes_plan best, const axes_layout& layout, int misalignment,
                                 work_traits work, device_facts device,
                                 const tuning::for_boxes& tune) {
  const std::int64_t results = layout.kept.volume();
  for (int d = layout.reduced.count - 1; d > 0 && line_bytes_of(best) < tune.held_line_bytes; --d) {
    const axes_layout held = keeping_from(d, layout);
    const std::int64_t length = held.reduced.volume();
    const std::int64_t states = held.kept.volume();
    // One block merges all the states.
    if (length * work.element_bytes < tune.bytes_per_held_byte * work.state_bytes) break;

    work_traits frugal = work;
    frugal.state_bytes *= 2;  // so that its meetings leave half the scratch
    boxes_plan plan = cut_into_boxes(held, misalignment, work.state_bytes, frugal, device, tune);
    const std::int64_t sharing = plan.map.tile_blocks > 1 ? plan.launch.blocks : 0;
    plan.launch.scratch = work.scratch_with(plan.map.tiles + 1, states + sharing * plan.map.across);
    if (plan.launch.scratch.bytes > most_scratch_bytes) break;
    plan.map.held = {static_cast<int>(states / results), static_cast<int>(results), length};
    if (line_bytes_of(plan) > line_bytes_of(best) && plan.map.across <= device.largest_block) {
      best = plan;
    }
  }
  return best;
}

// The device's largest block is that of the threads that can hold a state. The array starts
// `misalignment` bytes into a chunk.
inline boxes_plan plan_boxes(const axes_layout& layout, int misalignment, int result_bytes,
                             work_traits work, device_facts device, const tuning::for_boxes& tune) {
  const repetition repeated = repetition_in(layout, work, tune);
  boxes_plan plan =
      cut_into_boxes(without(layout, repeated), misalignment, result_bytes, work, device, tune);
  plan.map.repeated = repeated;
  if (work.commutative) return plan;
  return with_held_axes(plan, layout, misalignment, work, device, tune);
}

}  // namespace gpuprim::detail
