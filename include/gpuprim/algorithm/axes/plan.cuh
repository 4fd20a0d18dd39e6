// Chooses how to reduce over axes.
#pragma once

#include <gpuprim/algorithm/axes/broadcast.cuh>
#include <gpuprim/tuning/plan.cuh>

namespace gpuprim::detail {

// The longest job that a thread had better take alone.
inline int longest_thin_job(const axes_layout& layout, work_traits work, int column_width,
                            const tuning::for_thin& tune) {
  const dimension& run = layout.reduced.loop[0];
  const dimension& inner = layout.kept.loop[0];
  // Along a longer run, a warp's loads would scatter over too many cache lines.
  const int run_bytes =
      work.element_bytes < 4 && layout.reduced.count == 1 ? tune.narrow_run_bytes : tune.run_bytes;
  const int longest_run = clamped(run_bytes / work.element_bytes, 3, tune.run_length);
  const bool has_short_runs = run.step <= 1 && run.extent <= longest_run;
  if (layout.reduced.count == 2) {
    if (!has_short_runs) return 0;
    return inner.stride <= longest_run ? tune.runs_length : longest_run;
  }
  if (inner.stride != 1) return longest_run;

  // To share a column pays only once each load is wide, and a warp's loads lie together.
  const bool is_scattered = layout.kept.count > 1 && inner.extent * work.element_bytes < line_bytes;
  if (is_scattered || work.state_bytes > tiny_state_bytes) return tune.costly_column;
  const int load_bytes = column_width * work.element_bytes;
  if (load_bytes < 4) return tune.narrow_load_column;
  return load_bytes < 16 ? tune.word_load_column : tune.column;
}

// Jobs so short that a thread needs several, and enough of them to go round.
inline bool is_thin(const axes_layout& layout, work_traits work, int column_width,
                    const tuning::for_thin& tune) {
  const std::int64_t length = layout.reduced.volume();
  const bool is_simple = max_of(layout.reduced.count, layout.kept.count) <= 2;
  return is_simple && layout.kept.loop[0].step == 1 &&
         length <= longest_thin_job(layout, work, column_width, tune) &&
         layout.kept.volume() >= tune.jobs_per_element * (length - thin_batch);
}

// Short runs that lie side by side, like the channels of a small NCHW image, are best read as so
// many columns each, which merge at the end.
inline bool has_runs_as_columns(const axes_layout& layout, work_traits work,
                                const tuning::for_columns& tune) {
  const dimension& run = layout.reduced.loop[0];
  const loop_nest& kept = layout.kept;
  for (std::int64_t d = 0, results = 1; d < kept.count; results *= kept.loop[d++].extent) {
    if (kept.loop[d].step != results) return false;
  }
  if (!work.commutative || layout.reduced.count == 1 || !has_runs(layout) ||
      kept.loop[0].stride != run.extent || run.extent > min_of(tune.longest_run, block_threads) ||
      work.state_bytes > column_storage_bytes / block_threads) {
    return false;
  }
  // The last merge must be small beside the rows above it.
  const std::int64_t rows = layout.reduced.volume() / run.extent;
  const bool is_large = rows * run.extent * kept.volume() * work.element_bytes > tune.large_bytes;
  const int factor = (is_large ? 2 : 1) * (work.element_bytes == 1 ? 2 : 1);
  return rows >= max_of(run.extent / 4, tune.least_run_rows) * factor;
}

// The layout in which each run's elements are so many columns.
inline axes_layout runs_as_columns(axes_layout layout) {
  layout.kept.loop[0] = {layout.kept.loop[0].extent * layout.reduced.loop[0].extent, 1, 1};
  layout.reduced.loop[0].extent = 1;
  layout.reduced.simplify(false);
  return layout;
}

// Whether threads that walk down the rows are all busy, and read memory that lies together.
inline bool suits_columns(const axes_layout& layout, work_traits work,
                          const tuning::for_axes& tune) {
  const dimension& across = layout.kept.loop[0];
  const dimension& down = layout.reduced.loop[0];
  const std::int64_t row_bytes = across.extent * work.element_bytes;
  if (across.stride != 1 || down.stride == 0) return false;
  if (is_matrix(layout)) return true;
  // Boxes take over a microsecond longer to start.
  const std::int64_t bytes = layout.kept.volume() * down.extent * work.element_bytes;
  if (layout.reduced.count == 1 && bytes <= tune.small_bytes) return true;
  if (row_bytes < tune.least_row_bytes || down.extent < tune.least_rows) return false;
  return layout.reduced.count == 1 || (down.stride < layout.reduced.loop[1].stride &&
                                       down.extent * row_bytes >= tune.least_column_bytes);
}

enum class axes_method { thin, rows, columns, boxes };

// The first three read straight into registers, which is quicker where the layout allows it. They
// also take the elements that are too large for boxes, each of which is a line of its own.
inline axes_method choose_method(const axes_layout& layout, work_traits work, int column_width,
                                 bool fits_boxes, const tuning& tune) {
  if (fits_boxes && !repetition_in(layout, work, tune.boxes).is_none()) return axes_method::boxes;
  if (is_thin(layout, work, column_width, tune.thin)) return axes_method::thin;
  if (!has_runs(layout)) {
    const bool takes_boxes = fits_boxes && !suits_columns(layout, work, tune.axes);
    return takes_boxes ? axes_method::boxes : axes_method::columns;
  }
  if (has_runs_as_columns(layout, work, tune.columns) &&
      suits_columns(runs_as_columns(layout), work, tune.axes)) {
    return axes_method::columns;
  }
  const std::int64_t run_bytes = layout.reduced.loop[0].extent * work.element_bytes;
  const bool suits_rows =
      is_matrix(layout) || run_bytes == 0 || run_bytes >= tune.axes.least_run_bytes;
  return fits_boxes && !suits_rows ? axes_method::boxes : axes_method::rows;
}

}  // namespace gpuprim::detail
