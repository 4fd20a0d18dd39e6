// Joins the pieces of segments that cross from one partition to the next. That fix-up is an
// ordinary reduction of their carries.
#pragma once

#include <gpuprim/core/operator.cuh>

namespace gpuprim::detail {

// What some neighbouring partitions leave unfinished at either end.
template <class State>
struct carry {
  State head;            // up to the first end of a segment
  State tail;            // after the last
  std::int64_t head_id;  // negative if no segment ends here, and all is head
};

// Merging two carries may complete the segment between them, which then goes out.
template <class R, class Output>
struct carry_fixup {
  using state = carry<identity_t<R>>;

  const R& reducer;
  const Output& out;
  std::int64_t first_result;

  GPUPRIM_DEVICE void put(std::int64_t id, const identity_t<R>& whole) const {
    out.put(first_result + id, reducer.finish(whole));
  }

  GPUPRIM_DEVICE state identity() const { return {reducer.identity(), reducer.identity(), -1}; }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    const bool is_all_head = left.head_id < 0;
    const identity_t<R> joined = reducer.merge(is_all_head ? left.head : left.tail, right.head);
    if (!is_all_head && right.head_id >= 0) put(right.head_id, joined);
    return {is_all_head ? joined : left.head, right.head_id < 0 ? joined : right.tail,
            is_all_head ? right.head_id : left.head_id};
  }

  // For a carry that has nothing to its left.
  GPUPRIM_DEVICE void finish(const state& first) const {
    if (first.head_id >= 0) put(first.head_id, first.head);
  }
};

}  // namespace gpuprim::detail
