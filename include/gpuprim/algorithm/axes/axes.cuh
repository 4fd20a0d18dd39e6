// Reduces a strided array over some of its axes, with one of three tasks.
#pragma once

#include <gpuprim/algorithm/axes/columns.cuh>
#include <gpuprim/algorithm/axes/plan.cuh>
#include <gpuprim/algorithm/axes/rows.cuh>
#include <gpuprim/algorithm/axes/thin.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

template <class T, class R, class Output>
void reduce_axes(const runtime::call& call, span_input<T> in, const R& reducer, const Output& out,
                 const axes_layout& layout) {
  constexpr work_traits work = traits_of<span_input<T>, R>();
  const tuning& tune = call.tuning();
  if (is_thin(layout, work, column_width<R>(in, layout), tune.thin)) {
    reduce_thin(call, in, reducer, out, layout);
  } else if (has_runs(layout) && !has_runs_as_columns(layout, work, tune.columns)) {
    reduce_rows(call, in, reducer, out, layout);
  } else {
    reduce_columns(call, in, reducer, out, layout);
  }
}

GPUPRIM_END_PER_BUILD
