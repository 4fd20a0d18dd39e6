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

  static constexpr int longest = power_of_two_below(min_of(batch_bytes / size_of<T>, 16));
  static constexpr int few = min_of(longest, thin_batch);
  static constexpr int results_at_once =
      power_of_two_below(min_of(longest / few, batch_bytes / size_of<state_type>));

  Input in;
  R reducer;
  Output out;
  boxes_mapping map;

  // A box in shared memory.
  struct held_box {
    const unsigned char* memory;
    int first;  // byte
    box_ends ends;
    std::int64_t index;  // of its first element
  };

  // A thread's elements of a result in a box: every `gap`-th from `next` on.
  struct walk {
    int next;
    int end;
    int gap;
  };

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

  GPUPRIM_DEVICE held_box fetch(place results, place elements,
                                const task_context<storage>& context) const {
    const box_ends ends = results.ends | elements.ends << most_dimensions;
    unsigned char* memory = context.storage.box;
    context.wait();
    return {memory, copy_box(in, results.offset + elements.offset, map.box.lines, ends, memory),
            ends, elements.position};
  }

  // Each thread takes several results, whose elements are all there.
  GPUPRIM_DEVICE void reduce_whole_box(const held_box& box, std::int64_t first_result) const {
    constexpr int n = results_at_once;
    const int count = map.box.results.volume(box.ends);
    const int length = map.box.elements.volume(box.ends);
    GPUPRIM_NO_UNROLL
    for (int first = linear_block().rank; first < count; first += n * block_threads) {
      const int mine = divide_up(count - first, block_threads);
      const auto at = map.box.results.template locate<n>(first, block_threads, box.ends);
      auto states = batch_of<state_type, n>([&](int) { return reducer.identity(); });
      absorb_walk<few>(states, mine, box, at.byte, {0, length, 1});
      GPUPRIM_UNROLL
      for (int c = 0; c < n; ++c) {
        if (c < mine) out.put(first_result + at.position[c], reducer.finish(states[c]));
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

    // Blocks and threads take turns, unless the order matters.
    constexpr bool in_turn = is_commutative<R>;
    const std::int64_t end = in_turn ? map.depth : min_of((blocks.rank + 1) * map.share, map.depth);
    state_type total = reducer.identity();
    GPUPRIM_NO_UNROLL
    for (std::int64_t k = blocks.rank * (in_turn ? 1 : map.share); k < end;
         k += in_turn ? blocks.size : 1) {
      const held_box box = fetch(results, map.reduced_boxes.locate(k), context);
      const int length = is_active ? map.box.elements.volume(box.ends) : 0;
      if constexpr (in_turn) {
        total = absorbed(total, box, at.byte, {down.rank, length, down.size});
        sync_block();
      } else {
        const int piece = divide_up(length, down.size) | 1;  // odd, to spread over the banks
        const walk mine{down.rank * piece, min_of((down.rank + 1) * piece, length), 1};
        state_type state = absorbed(reducer.identity(), box, at.byte, mine);
        sync_block();
        state = block_merge_columns(reducer, state, down, across, context.storage.states);
        if (down.rank == 0) total = reducer.merge(total, state);
        sync_block();
      }
    }
    context.input_is_read();

    const meeting<state_type> job(context.scratch, blocks, {tile, tile * blocks.size * map.across});
    if (!grid_merge_columns(reducer, total, down, across, job, context.storage.states)) return;
    if (is_active && down.rank == 0) {
      out.put(results.position + at.position[0], reducer.finish(total));
    }
  }

  GPUPRIM_DEVICE state_type absorbed(const state_type& state, const held_box& box,
                                     const batch<int, 1>& result, walk elements) const {
    auto states = batch_of<state_type, 1>([&](int) { return state; });
    absorb_walk<longest>(states, 1, box, result, elements);
    return states[0];
  }

  // For the first `count` results: in batches of N, then of a few, and then the rest singly.
  template <int N, int Results>
  GPUPRIM_DEVICE void absorb_walk(batch<state_type, Results>& states, int count,
                                  const held_box& box, const batch<int, Results>& results,
                                  walk elements) const {
    const box_nest& nest = map.box.elements;
    const auto element = [&](int k) { return elements.next + k * elements.gap; };
    const auto index_of = [&](int k) {
      return box.index + nest.locate<1>(element(k), 0, box.ends).position[0];
    };
    const auto locate = [&] {
      return nest.locate<N>(elements.next, elements.gap, box.ends, box.first + results[0]).byte;
    };
    const auto load = [&](int c, int byte) {
      return load_element(
          reinterpret_cast<const T*>(box.memory + (byte + results[c] - results[0])));
    };

    GPUPRIM_NO_UNROLL
    for (; element(N - 1) < elements.end; elements.next = element(N)) {
      const batch<int, N> bytes = locate();
      GPUPRIM_UNROLL
      for (int c = 0; c < Results; ++c) {
        if (c > 0 && c >= count) break;
        const auto xs = batch_of<T, N>([&](int k) { return load(c, bytes[k]); });
        absorb_many(reducer, states[c], xs, index_of);
      }
    }
    if constexpr (N > few) {
      absorb_walk<few>(states, count, box, results, elements);
    } else if (N > 1 && elements.next < elements.end) {
      const batch<int, N> bytes = locate();
      GPUPRIM_UNROLL
      for (int k = 0; k < N - 1; ++k) {
        if (k > 0 && element(k) >= elements.end) break;
        const std::int64_t index = index_of(k);
        GPUPRIM_UNROLL
        for (int c = 0; c < Results; ++c) {
          if (c == 0 || c < count) absorb_one(reducer, states[c], load(c, bytes[k]), index);
        }
      }
    }
  }
};

template <class T, class R, class Output>
void reduce_boxes(const runtime::call& call, span_input<T> in, const R& reducer, const Output& out,
                  const axes_layout& layout) {
  using task = boxes_task<span_input<T>, R, Output>;
  device_facts device = device_for<task>(call);
  device.largest_block = task::state_threads;
  const auto misalignment = reinterpret_cast<std::uintptr_t>(in.data) % chunk_bytes;
  const boxes_plan plan = plan_boxes(layout, static_cast<int>(misalignment), size_of<finish_t<R>>,
                                     traits_of<span_input<T>, R>(), device, call.tuning().boxes);
  run(call, task{{}, in, reducer, out, plan.map}, plan.launch);
}

GPUPRIM_END_PER_BUILD
