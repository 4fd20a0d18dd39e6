// An axis of stride 0 repeats its elements. They are read once, and the repeats made up afterwards.
#pragma once

#include <gpuprim/algorithm/axes/layout.cuh>
#include <gpuprim/core/operator.cuh>
#include <gpuprim/tuning/plan.cuh>

namespace gpuprim::detail {

struct repetition {
  std::int64_t repeats = 1;  // of each element within its result
  std::int64_t copies = 1;   // of each result
  std::int64_t step = 0;     // between the copies

  GPUPRIM_HOST_DEVICE bool is_none() const { return repeats == 1 && copies == 1; }

  // `once` is the state of the distinct elements.
  template <class R, class Output>
  GPUPRIM_DEVICE void put(const R& reducer, const Output& out, std::int64_t position,
                          identity_t<R> once) const {
    identity_t<R> all = once;
    if constexpr (is_commutative<R> && !uses_index<R>) {
      GPUPRIM_NO_UNROLL
      for (std::int64_t more = repeats - 1; more > 0; more /= 2) {
        if (more % 2 != 0) all = reducer.merge(all, once);
        if (more > 1) once = reducer.merge(once, once);
      }
    }
    const finish_t<R> result = reducer.finish(all);
    GPUPRIM_NO_UNROLL
    for (std::int64_t copy = 0; copy < copies; ++copy) out.put(position + copy * step, result);
  }
};

// Loops that may be reordered have the smallest stride first.
inline repetition repetition_in(const axes_layout& layout, work_traits work,
                                const tuning::for_boxes& tune) {
  repetition found;
  if (layout.reduced.volume() < tune.least_thread_elements) return found;
  const dimension& reduced = layout.reduced.loop[0];
  if (work.commutative && reduced.stride == 0 && reduced.step == 0) found.repeats = reduced.extent;
  // One thread writes all of a result's copies, which must take less time than it saves.
  const dimension& kept = layout.kept.loop[0];
  const std::int64_t length = layout.reduced.volume() / found.repeats;
  if (kept.stride == 0 && length >= tune.least_thread_elements &&
      layout.kept.volume() / kept.extent * length >= tune.least_copied_elements) {
    found.copies = kept.extent;
    found.step = kept.step;
  }
  return found;
}

inline axes_layout without(axes_layout layout, const repetition& repeated) {
  if (repeated.is_none()) return layout;
  layout.reduced.loop[0].extent /= repeated.repeats;
  layout.kept.loop[0].extent /= repeated.copies;
  layout.reduced.simplify(false);
  layout.kept.simplify(false);
  return layout;
}

}  // namespace gpuprim::detail
