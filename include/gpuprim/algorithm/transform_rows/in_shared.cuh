// Holds rows in shared memory between their reduction and their transform. They come and go as one
// flat range, so their width does not matter to loads and stores.
#pragma once

#include <gpuprim/algorithm/common.cuh>
#include <gpuprim/algorithm/transform_rows/held_rows.cuh>
#include <gpuprim/algorithm/transform_rows/teams.cuh>
#include <gpuprim/tile/shared_tile.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

template <class Input, class R, class Output, class F>
struct rows_in_shared_task : task_base {
  using T = typename Input::value_type;
  using state_type = identity_t<R>;
  using result_type = finish_t<R>;
  using write = writer<Input, Output>;
  using read = typename write::read;
  static constexpr int pack = read::width;
  using tile_type = shared_tile<T, pack>;

  static constexpr launch_bounds bounds = bounds_for(most_threads, registers_for<R>);
  static constexpr bool extends_storage = true;  // by the results, and then the tile
  union storage {
    row_storage<state_type> of_rows;
    uint4 whole_lines[round_up(sizeof(of_rows), line_bytes) / sizeof(uint4)];
  };

  Input in;
  R reducer;
  Output out;
  F f;
  shared_mapping map;

  GPUPRIM_DEVICE void prefetch() const {
    if (linear_block().rank >= warp_size) return;
    const block_part ours(map.teams);
    read::prefetch(in, ours.first, ours.first + ours.size());
  }

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    const block_part ours(map.teams);
    const Input from = slice(in, ours.first, ours.size());
    const Output to = slice(out, ours.first, ours.size());
    const bool stores_packs = write::stores_packs(to);
    const auto packs = stores_packs ? write::packs_of(from, to, 0) : write::packs_to_read(from, 0);
    const packed_range<int> range{0, static_cast<int>(packs.packs_begin),
                                  static_cast<int>(packs.packs_end), ours.size()};
    auto* memory = reinterpret_cast<unsigned char*>(&context.storage + 1);
    auto* results = reinterpret_cast<result_type*>(memory);
    const tile_type tile(memory + map.tile_offset, range.packs_begin, map.swizzles);

    open_rows(map.teams, context.storage.of_rows);
    hold(from, range, tile);
    sync_block();
    reduce(ours, tile, results, context.storage);
    sync_block();
    const held_rows<tile_type, result_type, F> held{
        tile, results, f, map.width, ours.first_row, ours.first_column, ours.rows};
    held.transform_into(to, stores_packs ? range : packed_range<int>{0, 0, 0, range.end});
  }

  GPUPRIM_DEVICE void hold(const Input& from, const packed_range<int>& range,
                           const tile_type& tile) const {
    const team block = linear_block();
    const int stride = block.size * pack;
    int i = range.packs_begin + block.rank * pack;
    if constexpr (is_memory<Input> && pack * sizeof(T) == 16 && !std::is_same_v<T, bool>) {
      if (has_aligned_packs<pack>(from, range.packs_begin)) {
        GPUPRIM_NO_UNROLL
        for (; i < range.packs_end; i += stride) {
          start_copy_to_shared(&tile.slot_of(i), address_of(from, i));
        }
      }
    }
    // The first peeled element loads alongside the packs.
    batch<T, 1> x;
    if (block.rank < range.peeled_count()) x[0] = from.at(range.peeled(block.rank));
    GPUPRIM_NO_UNROLL
    for (; i < range.packs_end; i += packs_per_batch<read> * stride) {
      visit_tile<read, packs_per_batch<read>>(
          from, i, stride, range.packs_end,
          [&](const batch<T, pack>& xs, int at) { tile.store_pack(at, xs); });
    }
    GPUPRIM_NO_UNROLL
    for (int k = block.rank; k < range.peeled_count(); k += block.size) {
      tile.store(range.peeled(k), x[0]);
      if (k + block.size < range.peeled_count()) x[0] = from.at(range.peeled(k + block.size));
    }
    finish_copies_to_shared();
  }

  // Each thread of a row's team takes one piece, so merging them in order keeps the elements'.
  GPUPRIM_DEVICE void reduce(const block_part& ours, const tile_type& tile, result_type* results,
                             storage& memory) const {
    const team lanes = team_of_row(map.teams);
    const int begin = min_of(lanes.rank * map.piece, ours.length);
    const int length = min_of(map.piece, ours.length - begin);
    const int teams = max_of(linear_block().size >> map.teams.team_bits, 1);
    GPUPRIM_NO_UNROLL
    for (int done = 0; done < ours.rows; done += teams) {
      const int row = done + (linear_block().rank >> map.teams.team_bits);
      state_type state = reducer.identity();
      absorb_piece<batch_size<read>>(state, tile, row * ours.length + begin,
                                     row < ours.rows ? length : 0, ours.first_column + begin);
      state = merge_row(reducer, state, map.teams, memory.of_rows);
      if (lanes.rank == 0 && row < ours.rows) results[row] = reducer.finish(state);
    }
  }

  // In batches of N, and the rest in ever smaller ones.
  template <int N>
  GPUPRIM_DEVICE void absorb_piece(state_type& state, const tile_type& tile, int i, int count,
                                   int column) const {
    GPUPRIM_NO_UNROLL
    for (; count >= N; count -= N, i += N, column += N) {
      absorb_many(reducer, state, tile.template load<N>(i),
                  [&](int k) { return std::int64_t{column + k}; });
    }
    if constexpr (N > 1) {
      if (count > 0) absorb_piece<N / 2>(state, tile, i, count, column);
    }
  }
};

GPUPRIM_END_PER_BUILD
