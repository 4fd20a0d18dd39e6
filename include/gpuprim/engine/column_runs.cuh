// Short runs that lie side by side, like the channels of a small NCHW image, are best read as so
// many columns each, which merge at the end.
#pragma once

#include <gpuprim/collective/columns.cuh>
#include <gpuprim/collective/grid.cuh>
#include <gpuprim/engine/columns_plan.cuh>

namespace gpuprim::detail {

inline bool has_runs_as_columns(const axes_layout& layout, work_traits work) {
  const dimension& run = layout.reduced.loop[0];
  const loop_nest& kept = layout.kept;
  for (std::int64_t d = 0, results = 1; d < kept.count; results *= kept.loop[d++].extent) {
    if (kept.loop[d].step != results) return false;
  }
  if (!work.commutative || layout.reduced.count == 1 || !has_runs(layout) ||
      kept.loop[0].stride != run.extent || run.extent > 200 || work.state_bytes > 128) {
    return false;
  }
  // The last merge must be small beside the rows above it.
  const std::int64_t rows = layout.reduced.volume() / run.extent;
  const bool is_large = layout.reduced.volume() * kept.volume() * work.element_bytes > 8 << 20;
  return rows >=
         max_of(run.extent / 4, 8) * (is_large ? 2 : 1) * (work.element_bytes == 1 ? 2 : 1);
}

// Moves the innermost reduced loop into the innermost kept one.
inline axes_layout with_runs_as_columns(axes_layout layout) {
  dimension& columns = layout.kept.loop[0];
  columns = {columns.extent * layout.reduced.loop[0].extent, 1, 1};
  layout.reduced.loop[0].extent = 1;
  layout.reduced.simplify(false);
  return layout;
}

// The block's first row has the states of a tile, in which each run of columns makes one result.
template <class R, class States, class Output>
GPUPRIM_DEVICE void put_runs(const R& reducer, const States& states, column_cells<States>& cells,
                             const Output& out, const columns_plan& plan, int tile) {
  constexpr int width = size_of<decltype(States::items)> / size_of<identity_t<R>>;
  const team block = linear_block();
  auto& cell = cells.cell;
  if (block.rank < plan.across) cell[block.rank] = states;
  sync_block();

  const int to_a_tile = plan.across * width / plan.run;
  const std::int64_t first = std::int64_t{tile} * to_a_tile;
  const auto runs = static_cast<int>(min_of(out.size - first, to_a_tile));
  const team lanes{block.rank & (plan.run_lanes - 1), plan.run_lanes};
  const int shift = log2_of(lanes.size);
  GPUPRIM_NO_UNROLL
  for (int done = 0; done < runs; done += block.size >> shift) {
    const int run = done + (block.rank >> shift);
    identity_t<R> state = merge_share<2>(reducer, run < runs ? plan.run : 0, lanes, [&](int k) {
      const auto column = static_cast<unsigned>(run * plan.run + k);
      return cell[static_cast<int>(column / width)][static_cast<int>(column % width)];
    });
    state = merge_teams(reducer, state, lanes);
    if (run < runs && lanes.rank == 0) out.put(first + run, reducer.finish(state));
  }
}

}  // namespace gpuprim::detail
