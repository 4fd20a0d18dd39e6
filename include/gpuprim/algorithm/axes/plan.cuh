// Chooses how to reduce over axes.
#pragma once

#include <gpuprim/algorithm/axes/layout.cuh>
#include <gpuprim/tuning/plan.cuh>

namespace gpuprim::detail {

// The longest column that a thread had better take alone. To share it pays only once each load is
// wide, and a warp's loads lie together.
inline int longest_thin_column(const axes_layout& layout, work_traits work, int column_width,
                               const thin_tuning& tune) {
  if (layout.kept.count > 1 && layout.kept.loop[0].extent * work.element_bytes < line_bytes) {
    return work.element_bytes < 4 ? tune.narrow_piece_column : tune.piece_column;
  }
  if (work.state_bytes > tiny_state_bytes) return tune.costly_column;
  const int load_bytes = column_width * work.element_bytes;
  return load_bytes >= 16  ? tune.wide_load_column
         : load_bytes >= 4 ? tune.word_load_column
                           : tune.narrow_load_column;
}

// Jobs so short that a thread needs several, and enough of them to go round.
inline bool is_thin(const axes_layout& layout, work_traits work, int column_width,
                    const thin_tuning& tune) {
  const dimension& run = layout.reduced.loop[0];
  const dimension& inner = layout.kept.loop[0];
  const std::int64_t length = layout.reduced.volume();
  const std::int64_t jobs = layout.kept.volume();
  if (layout.reduced.count > 2 || layout.kept.count > 2 || inner.step != 1) return false;

  if (layout.reduced.count == 2) {
    const bool is_costly = work.state_bytes > 8 || work.element_bytes < 4;
    const bool is_in_order = run.step <= 1;
    return is_in_order && run.extent <= clamped(tune.row_bytes / work.element_bytes, 3, 31) &&
           length <= (is_costly ? tune.costly_runs_length : tune.runs_length) &&
           jobs >= tune.close_jobs_per_element * (length - 4);
  }

  // Along a longer run, a warp's loads would scatter over too many cache lines.
  const int longest_row = clamped(
      (work.element_bytes < 4 ? tune.narrow_row_bytes : tune.row_bytes) / work.element_bytes, 3,
      23);
  const int longest =
      inner.stride == 1 ? longest_thin_column(layout, work, column_width, tune) : longest_row;
  const bool is_narrow = inner.stride == 1 && inner.extent * work.element_bytes <= 16;
  return length <= longest &&
         jobs >= (is_narrow ? tune.close_jobs_per_element : tune.jobs_per_element) * (length - 4);
}

// Short runs that lie side by side, like the channels of a small NCHW image, are best read as so
// many columns each, which merge at the end.
inline bool has_runs_as_columns(const axes_layout& layout, work_traits work,
                                const columns_tuning& tune) {
  const dimension& run = layout.reduced.loop[0];
  const loop_nest& kept = layout.kept;
  for (std::int64_t d = 0, results = 1; d < kept.count; results *= kept.loop[d++].extent) {
    if (kept.loop[d].step != results) return false;
  }
  if (!work.commutative || layout.reduced.count == 1 || !has_runs(layout) ||
      kept.loop[0].stride != run.extent || run.extent > min_of(tune.longest_run, block_threads) ||
      work.state_bytes > 128) {
    return false;
  }
  // The last merge must be small beside the rows above it.
  const std::int64_t rows = layout.reduced.volume() / run.extent;
  const bool is_large =
      layout.reduced.volume() * kept.volume() * work.element_bytes > tune.large_bytes;
  return rows >= max_of(run.extent / 4, tune.least_run_rows) * (is_large ? 2 : 1) *
                     (work.element_bytes == 1 ? 2 : 1);
}

}  // namespace gpuprim::detail
