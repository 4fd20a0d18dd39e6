// Reduces over any axes of any layout. A block copies a box of the array to shared memory in the
// order that suits the memory, and then reads it in the order that suits the operator.
#pragma once

#include <gpuprim/algorithm/axes/box_copy.cuh>
#include <gpuprim/algorithm/axes/boxes_plan.cuh>
#include <gpuprim/algorithm/common.cuh>
#include <gpuprim/collective/columns.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

template <class Input, class R, class Output>
struct boxes_task : task_base {
  using T = typename Input::value_type;
  using state_type = identity_t<R>;
  union storage {
    alignas(chunk_bytes) unsigned char box[box_bytes];
    column_storage<state_type> states;
  };
  static constexpr int state_threads = min_of(column_threads<state_type>, block_threads);
  static constexpr launch_bounds bounds = bounds_for(
      block_threads, sizeof(state_type) <= tiny_state_bytes ? box_registers : registers_for<R>);
  static constexpr bool defers_wait = true;

  static constexpr int results_at_once = power_of_two_below(
      min_of(longest_box_batch<T> / short_box_batch<T>, batch_bytes / size_of<state_type>));

  Input in;
  R reducer;
  Output out;
  boxes_mapping map;

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    // Blocks that start together read neighbouring boxes.
    const team blocks{linear_grid().rank / map.tiles, map.tile_blocks};
    const int tile = linear_grid().rank - blocks.rank * map.tiles;
    const place results = map.kept_boxes.locate(tile);
    if (map.across > state_threads) {
      reduce_whole_box(fetch(results, {}, context), results.position);
    } else {
      reduce_boxes(results, tile, blocks, context);
    }
  }

  GPUPRIM_DEVICE fetched_box fetch(place results, place elements,
                                   const task_context<storage>& context) const {
    const box_ends ends = results.ends | elements.ends << most_dimensions;
    unsigned char* memory = context.storage.box;
    context.wait();
    return {memory, copy_box(in, results.offset + elements.offset, map.box.lines, ends, memory),
            ends};
  }

  // Each thread takes several results, whose elements are all there.
  GPUPRIM_DEVICE void reduce_whole_box(const fetched_box& box, std::int64_t first_result) const {
    constexpr int n = results_at_once;
    const int count = map.box.results.volume(box.ends);
    const int length = map.box.elements.volume(box.ends);
    GPUPRIM_NO_UNROLL
    for (int first = linear_block().rank; first < count; first += n * block_threads) {
      const int mine = divide_up(count - first, block_threads);
      const auto at = map.box.results.template locate<n>(first, block_threads, box.ends);
      auto states = batch_of<state_type, n>([&](int) { return reducer.identity(); });
      absorb_walk<T, short_box_batch<T>>(reducer, states, mine, box, at.byte, map.box.elements,
                                         {0, length, 1, 0, 0});
      GPUPRIM_UNROLL
      for (int c = 0; c < n; ++c) {
        if (c < mine) put(first_result + at.position[c], states[c]);
      }
    }
  }

  // The threads stand in rows, and each keeps to one result.
  GPUPRIM_DEVICE void reduce_boxes(place results, int tile, team blocks,
                                   const task_context<storage>& context) const {
    const team down{linear_block().rank / map.across, map.down};
    const team across{linear_block().rank - down.rank * map.across, map.across};
    const bool is_active =
        down.rank < down.size && across.rank < map.box.results.volume(results.ends);
    const auto at = map.box.results.template locate<1>(across.rank, 0, results.ends);

    const std::int64_t position = results.position + at.position[0];
    const bool holds = !is_commutative<R> && map.held.rows > 0;
    const std::int64_t origin =
        holds ? static_cast<int>(position) / map.held.columns * map.held.length : 0;

    // Blocks and threads take turns, unless the order matters.
    constexpr bool in_turn = is_commutative<R>;
    const std::int64_t end = in_turn ? map.depth : min_of((blocks.rank + 1) * map.share, map.depth);
    state_type total = reducer.identity();
    GPUPRIM_NO_UNROLL
    for (std::int64_t k = blocks.rank * (in_turn ? 1 : map.share); k < end;
         k += in_turn ? blocks.size : 1) {
      const place elements = map.reduced_boxes.locate(k);
      const fetched_box box = fetch(results, elements, context);
      const std::int64_t index = origin + elements.position;
      const int length = is_active ? map.box.elements.volume(box.ends) : 0;
      if constexpr (in_turn) {
        const int strands = is_active ? map.strands.starts.volume(box.ends) : 0;
        GPUPRIM_NO_UNROLL
        for (int s = down.rank; s < strands; s += down.size) {
          total =
              absorbed(total, box, at.byte, map.strands.at(s, box.ends, {0, length, 1, 0, index}));
        }
        sync_block();
      } else {
        const int piece = divide_up(length, down.size) | 1;  // odd, to spread over the banks
        const box_walk mine{down.rank * piece, min_of((down.rank + 1) * piece, length), 1, 0,
                            index};
        state_type state = absorbed(reducer.identity(), box, at.byte, mine);
        sync_block();
        state = block_merge_columns(reducer, state, down, across, context.storage.states);
        if (down.rank == 0) total = reducer.merge(total, state);
        sync_block();
      }
    }
    context.input_is_read();

    const int held = holds ? map.held.rows * map.held.columns : 0;
    const meeting<state_type> job(context.scratch, blocks,
                                  {tile, held + tile * blocks.size * map.across});
    if (!grid_merge_columns(reducer, total, down, across, job, context.storage.states)) return;
    const bool has_state = is_active && down.rank == 0;
    if (holds) {
      if (has_state) context.scratch.template partials<state_type>()[position] = total;
      merge_held(tile, context);
    } else if (has_state) {
      put(position, total);
    }
  }

  // The last tile to finish merges the held states.
  GPUPRIM_DEVICE void merge_held(int tile, const task_context<storage>& context) const {
    const meeting<state_type> tiles(context.scratch, {tile, map.tiles}, {map.tiles, 0});
    sync_block();
    if (!tiles.block_arrives_last(linear_block())) return;
    block_merge_matrix(
        reducer, tiles.partials, map.held.rows, map.held.columns, context.storage.states,
        [&](int column, const state_type& state) { out.put(column, reducer.finish(state)); });
    if (linear_block().rank == 0) tiles.close();
  }

  GPUPRIM_DEVICE void put(std::int64_t position, const state_type& state) const {
    if (map.repeated.is_none()) return out.put(position, reducer.finish(state));
    map.repeated.put(reducer, out, position, state);
  }

  GPUPRIM_DEVICE state_type absorbed(const state_type& state, const fetched_box& box,
                                     const batch<int, 1>& result, const box_walk& walk) const {
    auto states = batch_of<state_type, 1>([&](int) { return state; });
    absorb_walk<T, longest_box_batch<T>>(reducer, states, 1, box, result, map.box.elements, walk);
    return states[0];
  }
};

template <class Input, class R, class Output>
void reduce_boxes(const runtime::call& call, const Input& in, const R& reducer, const Output& out,
                  const axes_layout& layout) {
  using task = boxes_task<Input, R, Output>;
  device_facts device = device_for<task>(call);
  device.largest_block = task::state_threads;
  work_traits work = traits_of<Input, R>();
  work.element_bytes = cell_bytes<Input>;
  const boxes_plan plan = plan_boxes(layout, place_in_chunk(in, 0), size_of<finish_t<R>>, work,
                                     device, call.tuning().boxes);
  run(call, task{{}, in, reducer, out, plan.map}, plan.launch);
}

GPUPRIM_END_PER_BUILD
