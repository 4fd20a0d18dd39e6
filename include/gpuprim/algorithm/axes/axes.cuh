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

template <class T, class R, class Output>
void choose_and_run_axes(const runtime::call& call, span_input<T> in, const R& reducer,
                         const Output& out, const axes_layout& layout) {
  constexpr work_traits work = traits_of<span_input<T>, R>();
  constexpr bool fits_boxes = sizeof(T) <= batch_bytes && alignof(T) <= chunk_bytes;
  switch (choose_method(layout, work, column_width<R>(in, layout), fits_boxes, call.tuning())) {
    case axes_method::thin: return reduce_thin(call, in, reducer, out, layout);
    case axes_method::rows: return reduce_rows(call, in, reducer, out, layout);
    case axes_method::columns: return reduce_columns(call, in, reducer, out, layout);
    case axes_method::boxes:
      if constexpr (fits_boxes) reduce_boxes(call, in, reducer, out, layout);
  }
}

template <class T, class R, class Output>
void reduce_axes(const runtime::call& call, span_input<T> in, const R& reducer, const Output& out,
                 const axes_layout& layout) {
  reduce_by_estimate(
      reducer, out, [&] { return axes_jobs<T>{in.data, layout, layout.reduced.volume()}; },
      [&](const auto& chosen, const auto& to) {
        choose_and_run_axes(call, in, chosen, to, layout);
      });
}

GPUPRIM_END_PER_BUILD
