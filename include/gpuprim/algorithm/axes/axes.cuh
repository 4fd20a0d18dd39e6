// Reduces a strided array over some of its axes, with one of four tasks.
#pragma once

#include <gpuprim/algorithm/axes/boxes.cuh>
#include <gpuprim/algorithm/axes/columns.cuh>
#include <gpuprim/algorithm/axes/jobs.cuh>
#include <gpuprim/algorithm/axes/plan.cuh>
#include <gpuprim/algorithm/axes/rows.cuh>
#include <gpuprim/algorithm/axes/thin.cuh>
#include <gpuprim/algorithm/estimates.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

// Whether each reduced loop lies within one loop of any strided memory, so that it has one step.
template <class Input>
bool has_even_steps(const Input& in, const loop_nest& reduced) {
  return all_memory(in, [&](const void*, span<const dimension> loops) {
    std::int64_t seam = 1;
    for (const dimension& inner : loops.first(loops.size() - 1)) {
      seam *= inner.extent;
      for (int d = 0; d < reduced.count; ++d) {
        const dimension& loop = reduced.loop[d];
        if (loop.stride < seam && seam < loop.stride * loop.extent) return false;
      }
    }
    return true;
  });
}

// Boxes take what cannot be walked in even steps. Elements too large for those each find their
// place.
template <class Input>
auto for_walks(const Input& in) {
  if constexpr (fits_boxes<Input>) {
    return as_runs(in);
  } else {
    return in;
  }
}

template <class Input, class R, class Output>
void choose_and_run_axes(const runtime::call& call, const Input& in, const R& reducer,
                         const Output& out, const axes_layout& layout) {
  constexpr work_traits work = traits_of<Input, R>();
  axes_method method =
      choose_method(layout, work, column_width<R>(in, layout), fits_boxes<Input>, call.tuning());
  if (fits_boxes<Input> && method != axes_method::rows && !has_even_steps(in, layout.reduced)) {
    method = axes_method::boxes;
  }
  switch (method) {
    case axes_method::thin: return reduce_thin(call, for_walks(in), reducer, out, layout);
    case axes_method::rows: return reduce_rows(call, in, reducer, out, layout);
    case axes_method::columns: return reduce_columns(call, for_walks(in), reducer, out, layout);
    case axes_method::boxes:
      if constexpr (fits_boxes<Input>) reduce_boxes(call, in, reducer, out, layout);
  }
}

template <class Input, class R, class Output>
void reduce_axes(const runtime::call& call, const Input& in, const R& reducer, const Output& out,
                 const axes_layout& layout) {
  reduce_by_estimate(
      reducer, out, [&] { return axes_jobs<Input>{in, layout, layout.reduced.volume()}; },
      [&](const auto& chosen, const auto& to) {
        choose_and_run_axes(call, in, chosen, to, layout);
      });
}

GPUPRIM_END_PER_BUILD
