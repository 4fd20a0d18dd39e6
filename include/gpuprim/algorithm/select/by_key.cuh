// Reduces each run of equal keys, in one launch. Those are called segments here, since a run is
// what a thread holds. The thread with a segment's head gives its key, and the result of the one
// before.
#pragma once

#include <gpuprim/algorithm/scan/run.cuh>
#include <gpuprim/algorithm/scan/tiles.cuh>
#include <gpuprim/op/extremes.cuh>

namespace gpuprim::detail {

template <class Key>
using equality_t =
    decltype(static_cast<bool>(promoted(std::declval<Key>()) == promoted(std::declval<Key>())));
template <class Key>
inline constexpr bool is_key = compiles<equality_t, Key>;
template <class... Keys>
inline constexpr bool is_key<zipped<Keys...>> = (is_key<Keys> && ...);

// Any other key brings its own operator==.
template <class Key>
inline constexpr bool is_plain_key = is_real<Key> || std::is_enum_v<Key>;
template <class... Keys>
inline constexpr bool is_plain_key<zipped<Keys...>> = (is_plain_key<Keys> && ...);

template <class Key>
struct same_key {
  static constexpr bool coherent_loads = is_plain_key<Key>;

  GPUPRIM_DEVICE bool operator()(const Key& a, const Key& b) const {
    if constexpr (is_float<Key> && sizeof(Key) <= 4) {
      return at_most_ieee(promoted(a), promoted(b)) && at_most_ieee(promoted(b), promoted(a));
    } else {
      return static_cast<bool>(a == b);
    }
  }
};
template <class... Keys>
struct same_key<zipped<Keys...>> {
  static constexpr bool coherent_loads = is_plain_key<zipped<Keys...>>;

  GPUPRIM_DEVICE bool operator()(const zipped<Keys...>& a, const zipped<Keys...>& b) const {
    return in_members(a, b, std::index_sequence_for<Keys...>{});
  }
  template <std::size_t... Index>
  GPUPRIM_DEVICE static bool in_members(const zipped<Keys...>& a, const zipped<Keys...>& b,
                                        std::index_sequence<Index...>) {
    return (same_key<Keys>{}(gpuprim::get<Index>(a), gpuprim::get<Index>(b)) && ...);
  }
};

}  // namespace gpuprim::detail

GPUPRIM_BEGIN_PER_BUILD(algorithm)

template <class Input, class Keys, class SameKey, class R, class KeyOutput, class Output,
          class Count>
struct by_key_task : task_base {
  using T = typename Input::value_type;
  using key = typename Keys::value_type;
  using state_type = identity_t<R>;
  using stored = stored_t<Output, finish_t<R>>;
  using link = typename restarting<R>::state;
  static constexpr int step =
      run_step(max_of(size_of<T>, size_of<key>), size_of<stored>, size_of<state_type>);
  using value_run = held_run<T, stored, step>;
  using key_run = held_run<key, key, step>;

  // Indices count from a segment's head, so tiles first pass on where the latest one is.
  using latest = extreme<std::uint64_t, prefer::largest>;
  static constexpr int link_bytes =
      4 * word_count<link> + (uses_index<R> ? size_of<std::uint64_t> : 0);

  static constexpr launch_bounds bounds = scan_bounds<identity_t<R>>;
  static constexpr scan_traits traits{step,
                                      longest_marked_run,
                                      link_bytes,
                                      bounds.blocks,
                                      {size_of<T>, size_of<stored>},
                                      {size_of<key>, size_of<key>}};
  static constexpr bool extends_storage = true;
  static constexpr bool defers_wait = true;
  struct alignas(16) storage {
    chain_scan_storage<link> links;
    chain_scan_storage<std::uint64_t> latest_heads;
    std::uint32_t ticket;
  };

  Input in;
  Keys keys;
  flat_scan_mapping map;
  KeyOutput keys_out;
  Output out;
  Count count;
  R reducer;

  GPUPRIM_DEVICE void prefetch() const {
    const sliced_t<Input> all = slice(in, 0, in.size);
    const flat_tiles tiles(all, 0, in.size, map.values.length.length);
    tiles.prefetch(all, static_cast<std::uint32_t>(linear_grid().rank));
    tiles.prefetch(slice(keys, 0, in.size), static_cast<std::uint32_t>(linear_grid().rank));
  }

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    storage& shared = context.storage;
    const int lane = lane_of(linear_block().rank);
    if (is_counted<Input> || is_counted<Keys>) context.wait();
    const std::int64_t size = min_of(current_size(in), current_size(keys));
    const sliced_t<Input> now = slice(in, 0, size);
    const sliced_t<Keys> keys_now = slice(keys, 0, size);
    const flat_tiles tiles(now, 0, size, map.values.length.length);
    const auto runs = value_runs<held_runs<T, stored, step>>(shared, map);
    const auto held_keys = key_runs<held_runs<key, key, step>>(shared, map);
    const std::uint32_t tile_count = tiles.count();
    context.wait();

    for (flat_chain chain(context.scratch, map.chain, tile_count, shared.ticket); chain.has_tile();
         chain.advance()) {
      const piece mine = tiles.of_thread(chain.tile());
      start_loading_runs(keys_now, tiles.of_warp(chain.tile()), held_keys);
      start_loading_runs(now, tiles.of_warp(chain.tile()), runs);
      tiles.prefetch_ahead(keys_now, chain.tile(), map.tiles_ahead);
      tiles.prefetch_ahead(now, chain.tile(), map.tiles_ahead);
      const bool has_previous = mine.first > 0 && mine.to > 0;
      batch<key, 1> previous;
      if (has_previous && lane == 0) previous[0] = keys_now.at(mine.first - 1);
      chain.make_room();
      finish_loading_runs();
      if (mine.to > mine.from && (lane > 0 || !has_previous)) {
        previous = has_previous
                       ? held_keys.run(lane - 1).template load<1>(map.keys.length.length - 1)
                       : held_keys.run(lane).template load<1>(mine.from);
      }
      sync_lanes(all_lanes);

      run_heads heads{compact_keys(held_keys.run(lane), previous[0], mine), 0};
      if constexpr (uses_index<R>) {
        const std::int64_t last = heads.mask != 0 ? mine.first + heads.last() : 0;
        const std::uint64_t open = scan_chain(chain, latest{}, static_cast<std::uint64_t>(last),
                                              shared.latest_heads, word_count<link>);
        heads.origin = mine.first - static_cast<std::int64_t>(open);
      }
      const link ours{absorb_run(reducer, runs.run(lane), mine, heads), heads.count()};
      const link before = scan_chain(chain, restarting<R>{reducer}, ours, shared.links);

      finish_segments(runs.run(lane), before.open, mine, heads);
      const auto fetch = [&](int owner, int k) {
        return tuple<key, stored>(held_keys.run(owner).result(k), runs.run(owner).result(k));
      };
      const auto put = [&](std::int64_t i, const tuple<key, stored>& pair) {
        if (i < keys_out.size) keys_out.put(i, gpuprim::get<0>(pair));
        if (i > 0 && i <= out.size) out.put(i - 1, gpuprim::get<1>(pair));
      };
      store_compacted(before.heads, heads.count(), max_of(keys_out.size, out.size + 1), fetch, put);
      if (tiles.is_last(mine)) {
        const link all = restarting<R>{reducer}.merge(before, ours);
        if (all.heads > 0 && all.heads <= out.size) {
          out.put(all.heads - 1, reducer.finish(all.open));
        }
        count.put(0, all.heads);
      }
    }
  }

  // Moves the heads' keys to the front, and returns their mask.
  GPUPRIM_DEVICE static std::uint64_t compact_keys(const key_run& run, const key& before,
                                                   piece mine) {
    std::uint64_t mask = 0;
    int found = 0;
    batch<key, 1> previous = batch_of<key, 1>([&](int) { return before; });
    run.for_each_step(mine.from, mine.to, [&](const auto& xs, int first) {
      const bool starts_input = mine.first + first == 0;
      std::uint32_t bits = 0;
      GPUPRIM_UNROLL
      for (int k = 0; k < batch_length<decltype(xs)>; ++k) {
        if ((k == 0 && starts_input) || !SameKey{}(previous[0], xs[k])) {
          bits |= 1U << k;
          run.store(found++, xs[k]);
        }
        previous[0] = xs[k];
      }
      mask |= std::uint64_t{bits} << first;
    });
    return mask;
  }

  // Leaves a result at the run's front for each head: that of the segment which ends there.
  GPUPRIM_DEVICE void finish_segments(const value_run& run, state_type state, piece mine,
                                      run_heads heads) const {
    if (heads.mask == 0) return;
    int found = 0;
    const int end = min_of((heads.last() + step) & -step, mine.to);
    run.for_each_step(mine.from, end, [&](const auto& xs, int first) {
      const auto mask = heads.from(first);
      GPUPRIM_UNROLL
      for (int k = 0; k < batch_length<decltype(xs)>; ++k) {
        if ((mask >> k & 1U) != 0) {
          run.store(found++, converted<stored>(reducer.finish(state)));
          state = reducer.identity();
          heads.origin = -(first + k);
        }
        absorb_one(reducer, state, xs[k], heads.origin + (first + k));
      }
    });
  }
};

template <class Input, class Keys, class R, class KeyOutput, class Output, class Count>
void reduce_by_key(const runtime::call& call, const Input& in, const Keys& keys, const R& reducer,
                   const KeyOutput& keys_out, const Output& out, const Count& count) {
  using key = typename Keys::value_type;
  if constexpr (fit_in_runs<typename Input::value_type, key, identity_t<R>, finish_t<R>>()) {
    using task = by_key_task<Input, Keys, same_key<key>, R, KeyOutput, Output, Count>;
    run_on_tiles(call, task{{}, in, keys, {}, keys_out, out, count, reducer}, in.size,
                 starts_tile(slice(in, 0, in.size)));
  }
}

GPUPRIM_END_PER_BUILD
