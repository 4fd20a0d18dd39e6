// Scans a flat input, whole or in segments, in one launch.
#pragma once

#include <gpuprim/algorithm/scan/heads.cuh>
#include <gpuprim/algorithm/scan/tiles.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

template <scan_kind Kind, class Input, class Segments, class R, class Output>
struct scan_task : task_base {
  using T = typename Input::value_type;
  using stored = stored_t<Output, finish_t<R>>;
  using link = std::conditional_t<Segments::restarts, typename restarting<R>::state, identity_t<R>>;
  static constexpr int step = run_step(size_of<T>, size_of<stored>, size_of<identity_t<R>>);
  using runs_type = held_runs<T, stored, step>;

  static constexpr launch_bounds bounds = scan_bounds<identity_t<R>>;
  static constexpr scan_traits traits{step,
                                      Segments::restarts ? longest_marked_run : longest_held_run,
                                      size_of<link>,
                                      bounds.blocks,
                                      {size_of<T>, size_of<stored>}};
  static constexpr bool extends_storage = true;
  static constexpr bool defers_wait = true;
  struct alignas(16) storage {
    chain_scan_storage<link> links;
    typename Segments::storage of_segments;
    std::uint32_t ticket;
  };

  Input in;
  Output out;  // which may have room for the total too
  flat_scan_mapping map;
  Segments segments;
  R reducer;

  GPUPRIM_DEVICE void prefetch() const {
    flat_tiles(out, 0, in.size, map.values.length.length)
        .prefetch(slice(in, 0, in.size), static_cast<std::uint32_t>(linear_grid().rank));
  }

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    storage& shared = context.storage;
    if (is_counted<Input> || Segments::reads_memory) context.wait();
    const sliced_t<Input> now = settled(in);
    const flat_tiles tiles(out, segments.begin(now.size), segments.end(now.size),
                           map.values.length.length);
    const auto runs = value_runs<runs_type>(shared, map);
    const auto run = runs.run(lane_of(linear_block().rank));
    const std::uint32_t tile_count = tiles.count();
    context.wait();

    for (flat_chain chain(context.scratch, map.chain, tile_count, shared.ticket); chain.has_tile();
         chain.advance()) {
      start_loading_runs(now, tiles.of_warp(chain.tile()), runs);
      tiles.prefetch_ahead(now, chain.tile(), map.tiles_ahead);
      chain.make_room();
      const piece mine = tiles.of_thread(chain.tile());
      const run_heads heads = segments.template of_run<uses_index<R>>(
          tiles.of_block(chain.tile()), mine, map.values, shared.of_segments);
      finish_loading_runs();

      identity_t<R> state = absorb_run(reducer, run, mine, heads);
      if constexpr (Segments::restarts) {
        const link ours{state, heads.mask != 0 ? 1 : 0};
        state = scan_chain(chain, restarting<R>{reducer}, ours, shared.links).open;
      } else {
        state = scan_chain(chain, reducer, state, shared.links);
      }

      scan_run<Kind, Output>(reducer, state, run, mine, heads);
      store_runs(out, tiles.of_warp(chain.tile()), runs);
      if constexpr (Kind == scan_kind::exclusive && !Segments::restarts) {
        if (out.size > in.size && tiles.is_last(mine)) out.put(now.size, reducer.finish(state));
      }
    }
  }
};

template <scan_kind Kind, class Input, class Segments, class R, class Output>
void scan_flat(const runtime::call& call, const Input& in, const Segments& segments,
               const R& reducer, const Output& out) {
  if constexpr (fit_in_runs<typename Input::value_type, identity_t<R>, finish_t<R>>()) {
    using task = scan_task<Kind, Input, Segments, R, Output>;
    if (out.size > 0) {
      run_on_tiles(call, task{{}, in, out, {}, segments, reducer}, in.size,
                   !Segments::reads_memory && starts_tile(out));
    }
  }
}

GPUPRIM_END_PER_BUILD
