// Keeps the elements that pass, or their indices, in order and in one launch. Each thread moves its
// own to the front of its run, and a scan of the counts tells where they go.
#pragma once

#include <gpuprim/algorithm/scan/tiles.cuh>
#include <gpuprim/op/sum.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

enum class selected { elements, indices };

// Stands for the stencil where the elements themselves are tested.
struct no_stencil {
  using value_type = char;
  static constexpr bool coherent_loads = true;
};

template <selected What, class Input, class Stencil, class Predicate, class Output, class Count>
struct select_task : task_base {
  using T = typename Input::value_type;
  using mark = typename Stencil::value_type;
  using kept = std::conditional_t<What == selected::elements, T, std::uint8_t>;  // or its place
  static constexpr bool has_stencil = !std::is_same_v<Stencil, no_stencil>;
  static constexpr int step = run_step(max_of(size_of<T>, size_of<mark>), 1, 1);
  static constexpr int mark_bytes = has_stencil ? size_of<mark> : 0;

  static constexpr launch_bounds bounds = scan_bounds<std::uint64_t>;
  static constexpr scan_traits traits{step,
                                      longest_held_run,
                                      size_of<std::uint64_t>,
                                      bounds.blocks,
                                      {size_of<T>, size_of<kept>},
                                      {mark_bytes, mark_bytes}};
  static constexpr bool extends_storage = true;
  static constexpr bool defers_wait = true;
  struct alignas(16) storage {
    chain_scan_storage<std::uint64_t> counts;
    std::uint32_t ticket;
  };

  Input in;
  flat_scan_mapping map;
  Stencil stencil;
  Output out;
  Count count;
  Predicate predicate;

  GPUPRIM_DEVICE void prefetch() const {
    const sliced_t<Input> all = slice(in, 0, in.size);
    flat_tiles(all, 0, in.size, map.values.length.length)
        .prefetch(all, static_cast<std::uint32_t>(linear_grid().rank));
  }

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    storage& shared = context.storage;
    const int length = map.values.length.length;
    const int lane = lane_of(linear_block().rank);
    if (is_counted<Input> || is_counted<Stencil>) context.wait();
    sliced_t<Input> now = settled(in);
    if constexpr (has_stencil) now.size = min_of(now.size, current_size(stencil));
    const flat_tiles tiles(now, 0, now.size, length);
    const auto runs = value_runs<held_runs<T, kept, step>>(shared, map);
    const auto marks = key_runs<held_runs<mark, mark, step>>(shared, map);
    const std::uint32_t tile_count = tiles.count();
    context.wait();

    for (flat_chain chain(context.scratch, map.chain, tile_count, shared.ticket); chain.has_tile();
         chain.advance()) {
      const piece ours = tiles.of_warp(chain.tile());
      start_loading_runs(now, ours, runs);
      if constexpr (has_stencil) start_loading_runs(slice(stencil, 0, now.size), ours, marks);
      tiles.prefetch_ahead(now, chain.tile(), map.tiles_ahead);
      if constexpr (has_stencil) {
        tiles.prefetch_ahead(slice(stencil, 0, now.size), chain.tile(), map.tiles_ahead);
      }
      chain.make_room();
      finish_loading_runs();

      const piece mine = tiles.of_thread(chain.tile());
      const int passed = compact(runs.run(lane), marks.run(lane), mine);
      const auto before = static_cast<std::int64_t>(scan_chain(
          chain, integer_sum<std::int64_t>{}, static_cast<std::uint64_t>(passed), shared.counts));

      const auto fetch = [&](int owner, int k) {
        const kept item = runs.run(owner).result(k);
        if constexpr (What == selected::elements) {
          return item;
        } else {
          return ours.first + (owner * length + item);
        }
      };
      store_compacted(before, passed, out.size, fetch,
                      [&](std::int64_t i, const auto& item) { out.put(i, item); });
      if (tiles.is_last(mine)) count.put(0, before + passed);
    }
  }

  // Returns how many pass.
  template <class Run, class Marks>
  GPUPRIM_DEVICE int compact(const Run& run, const Marks& marks, piece mine) const {
    int passed = 0;
    run.for_each_step(mine.from, mine.to, [&](const auto& xs, int first) {
      const auto keep_if = [&](const auto& tested) {
        GPUPRIM_UNROLL
        for (int k = 0; k < batch_length<decltype(xs)>; ++k) {
          if (!call_on<bool>(predicate, tested[k])) continue;
          run.store(passed++, to_keep(xs[k], first + k));
        }
      };
      if constexpr (has_stencil) {
        keep_if(marks.template load<batch_length<decltype(xs)>>(first));
      } else {
        keep_if(xs);
      }
    });
    return passed;
  }

  GPUPRIM_DEVICE static kept to_keep([[maybe_unused]] const T& x, [[maybe_unused]] int place) {
    if constexpr (What == selected::elements) {
      return x;
    } else {
      return static_cast<kept>(place);
    }
  }
};

template <selected What, class Input, class Stencil, class Predicate, class Output, class Count>
void select(const runtime::call& call, const Input& in, const Stencil& stencil,
            const Predicate& predicate, const Output& out, const Count& count) {
  if constexpr (fit_in_runs<typename Input::value_type, typename Stencil::value_type>()) {
    using task = select_task<What, Input, Stencil, Predicate, Output, Count>;
    run_on_tiles(call, task{{}, in, {}, stencil, out, count, predicate}, in.size,
                 starts_tile(slice(in, 0, in.size)));
  }
}

GPUPRIM_END_PER_BUILD
