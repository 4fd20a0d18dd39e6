// Holds rows in registers between their reduction and their transform. That has the least set-up,
// but needs a commutative reducer, and packs that start at the same columns in all the memory.
#pragma once

#include <gpuprim/algorithm/common.cuh>
#include <gpuprim/algorithm/transform_rows/function.cuh>
#include <gpuprim/algorithm/transform_rows/teams.cuh>
#include <gpuprim/tile/writer.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

template <class Input, class R, class Output, class F>
struct rows_in_registers_task : task_base {
  using T = typename Input::value_type;
  using state_type = identity_t<R>;
  using result_type = finish_t<R>;
  using row_type = sliced_t<Input>;
  using write = writer<row_type, sliced_t<Output>>;
  static constexpr int pack = write::read::width;
  static constexpr int packs = clamped(most_pack_bytes / (pack * size_of<T>), 1, held_packs);

  static constexpr launch_bounds bounds = bounds_for(most_threads, registers_for<R>);
  static constexpr bool defers_wait = true;
  struct storage : row_storage<state_type> {
    batch<result_type, 1> result;
  };

  Input in;
  R reducer;
  Output out;
  F f;
  row_teams teams;
  row_phase phase;

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    const block_part ours(teams);
    const team lanes = team_of_row(teams);
    const int row_in_block = linear_block().rank >> teams.team_bits;
    const std::int64_t row = ours.first_row + min_of(row_in_block, ours.rows - 1);
    const int length = row_in_block < ours.rows ? ours.length : 0;
    const std::int64_t first = row * teams.width + ours.first_column;
    const row_type from = slice(in, first, length);
    const auto column_of = [&](int i) {
      return std::int64_t{static_cast<unsigned>(ours.first_column + i)};
    };

    // A share is whole packs, so all of a row's have its lead. A thread takes one peeled element.
    const int lead = min_of(phase.lead_of(row, pack), length);
    const packed_range<int> range{0, lead, lead + ((length - lead) & -pack), length};
    const bool has_peeled = lanes.rank < range.peeled_count();
    const int peeled = range.peeled(lanes.rank);
    const auto for_each_pack = [&](const auto& visit) {
      GPUPRIM_UNROLL
      for (int p = 0; p < packs; ++p) {
        const int i = lead + (p * lanes.size + lanes.rank) * pack;
        if (i < range.packs_end) visit(p, i);
      }
    };

    open_rows(teams, context.storage);
    context.wait();
    batch<batch<std::uint32_t, word_count<batch<T, pack>>>, packs> words;
    batch<T, 1> x;
    for_each_pack([&](int p, int i) {
      words[p] = from_bytes_of<bare_t<decltype(words[p])>>(
          source<row_type>::template load<pack, reuse::possible, aligned::all>(from, i));
    });
    if (has_peeled) x[0] = from.at(peeled);
    const auto held = [&](int p) { return unpacked<batch<T, pack>>(words[p]); };

    state_type state = reducer.identity();
    for_each_pack([&](int p, int i) {
      absorb_many(reducer, state, held(p), [&](int k) { return column_of(i) + k; });
    });
    if (has_peeled) absorb_one(reducer, state, x[0], column_of(peeled));
    const result_type result = result_for_all(state, lanes, context.storage);

    const auto to = slice(out, first, length);
    for_each_pack([&](int p, int i) {
      const batch<T, pack> xs = held(p);
      write::store(to, i,
                   [&](int k) { return image_in_row(f, xs[k], result, row, column_of(i) + k); });
    });
    if (has_peeled) to.put(peeled, image_in_row(f, x[0], result, row, column_of(peeled)));
  }

  GPUPRIM_DEVICE result_type result_for_all(const state_type& mine, team lanes,
                                            storage& memory) const {
    const state_type all = merge_row(reducer, mine, teams, memory);
    batch<result_type, 1> result;
    if (lanes.rank == 0) result[0] = reducer.finish(all);
    const int first_lane = lane_of(linear_block().rank) - lanes.rank;
    if (teams.is_in_warp()) return shuffle(all_lanes, result[0], first_lane);
    if (lanes.rank == 0) memory.result = result;
    sync_block();
    return memory.result[0];
  }
};

// Whether packs start at the same columns in all the memory, and if so where.
template <class Input, class Output>
bool find_phase(const Input& in, const Output& out, std::int64_t width, int pack,
                row_phase& phase) {
  bool is_first = true;
  const auto agrees = [&](const auto* first, span<const dimension> loops) {
    const auto address = reinterpret_cast<std::uintptr_t>(first);
    const std::int64_t pitch = loops.size() == 1 ? width : loops[1].stride;
    const row_phase its{static_cast<int>(address / sizeof(*first) % static_cast<unsigned>(pack)),
                        static_cast<int>(pitch % pack)};
    if (std::exchange(is_first, false)) phase = its;
    return loops[0].stride == 1 && address % sizeof(*first) == 0 && its.start == phase.start &&
           its.pitch == phase.pitch;
  };
  return all_memory(in, agrees) && all_memory(out, agrees);
}

GPUPRIM_END_PER_BUILD
