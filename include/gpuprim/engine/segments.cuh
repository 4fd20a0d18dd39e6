// Reduces segments of any lengths in one launch. Each warp finishes the segments that lie within
// its stretch; those that cross stretches are joined by an ordinary reduction over the warps.
#pragma once

#include <gpuprim/collective/grid.cuh>
#include <gpuprim/engine/range.cuh>
#include <gpuprim/engine/short_segments.cuh>

namespace gpu {
namespace detail {

// What some neighbouring stretches leave unfinished at either end.
template <class State>
struct loose_ends {
  State head;            // up to the first end of a segment
  State tail;            // after the last
  std::int64_t head_id;  // negative if no segment ends here, and all is head
};

// Merging two loose_ends may complete the segment between them, which then goes out.
template <class R, class Output>
struct joining {
  using state = loose_ends<identity_t<R>>;

  const R& reducer;
  const Output& out;

  GPUPRIM_DEVICE state identity() const { return {reducer.identity(), reducer.identity(), -1}; }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    const identity_t<R> joined =
        reducer.merge(left.head_id < 0 ? left.head : left.tail, right.head);
    if (left.head_id < 0) return {joined, right.tail, right.head_id};
    if (right.head_id < 0) return {left.head, joined, left.head_id};
    out.put(right.head_id, reducer.finish(joined));
    return {left.head, right.tail, left.head_id};
  }
};

template <class State>
struct warp_ends {
  batch<loose_ends<State>, block_warps> of_warp;
};

// The first lane gets the stretch's loose ends, and the others the identity.
template <class Input, class Offset, class R, class Output>
GPUPRIM_DEVICE loose_ends<identity_t<R>> reduce_stretch(const Input& in,
                                                        const stretch<Offset>& work,
                                                        const joining<R, Output>& join,
                                                        bool prefetch) {
  using state_type = identity_t<R>;
  const R& reducer = join.reducer;
  const team lanes{lane_of(linear_block().rank), warp_size};
  auto& ends = shared<warp_ends<state_type>>().of_warp[warp_of(linear_block().rank)];
  if (lanes.rank == 0) {
    ends = {reducer.identity(), reducer.identity(), work.last > 0 ? work.first_id : -1};
  }
  sync_lanes(all_lanes);
  const auto emit = [&](int segment, const state_type& state) {
    if (segment == 0 || segment == work.last) {
      (segment == 0 ? ends.head : ends.tail) = state;
    } else {
      join.out.put(work.first_id + segment, reducer.finish(state));
    }
  };

  const short_segments<Input, Offset, R> short_ones{in, reducer, work, prefetch};
  for (int next = 0; next <= work.last;) {
    const std::int64_t begin = work.start(next);
    const std::int64_t end = work.start(next + 1);
    if (end - begin < short_ones.long_length) {
      next = short_ones.reduce(next, emit);
      continue;
    }
    state_type state = reducer.identity();
    absorb_range<reuse::none>(in, reducer, state, begin, end, lanes, {-work.origin(next), 1});
    state = merge_lanes(reducer, state, lanes, all_lanes);
    if (lanes.rank == 0) emit(next, state);
    ++next;
  }
  sync_lanes(all_lanes);
  return lanes.rank == 0 ? ends : join.identity();
}

struct segments_plan {
  int blocks;
  int weight;
  std::size_t scratch_bytes;
};

// work.state_bytes is the size of a loose_ends.
inline segments_plan plan_segments(std::int64_t elements, std::int64_t segments, work_traits work,
                                   device_shape device) {
  // A segment costs about as much as 16 bytes of elements.
  const int weight = divide_up(16, work.element_bytes);
  const std::int64_t useful =
      divide_up(elements + weight * segments, block_threads * work.batch * 3 / 4);
  const std::int64_t blocks =
      clamped(useful, 1, lesser(work.most_partials(), device.resident_blocks()));
  return {static_cast<int>(blocks), weight, blocks == 1 ? 0 : work.scratch_bytes(1, blocks)};
}

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace engine {

// Fewer blocks than usual, so that their shared memory leaves L1 room for the loads in flight.
template <class Input, class Offset, class R, class Output>
__global__ void GPUPRIM_LAUNCH_BOUNDS(detail::block_threads, 3)
    segments_kernel(const Input in, const detail::segment_path<Offset> path, const R reducer,
                    const Output out, const workspace_ref scratch, const bool prefetch) {
  using namespace detail;
  const team block = linear_block();
  const team blocks = linear_grid();
  const team all_warps{blocks.rank * block_warps + warp_of(block.rank), blocks.size * block_warps};
  wait_for_previous_kernel();
  const joining<R, Output> join{reducer, out};
  auto ends = reduce_stretch(in, path.stretch_of(all_warps, lane_of(block.rank)), join, prefetch);
  let_next_kernel_start();
  if (grid_merge<warps::whole>(join, ends, block, meeting_in<decltype(ends)>(scratch, blocks))) {
    if (ends.head_id >= 0) out.put(ends.head_id, reducer.finish(ends.head));
    post_receipt(scratch);
  }
}

template <class Input, class Offset, class R, class Output>
void reduce_segments(const runtime::call& call, const Input& in, const Offset* offsets,
                     const R& reducer, const Output& out) {
  constexpr auto kernel = segments_kernel<Input, Offset, R, Output>;
  detail::work_traits work = detail::traits_of<Input, R>();
  work.state_bytes = detail::size_of<detail::loose_ends<detail::identity_t<R>>>;
  const detail::segments_plan plan =
      detail::plan_segments(in.size, out.size, work, call.device_for<kernel>());
  const runtime::scratch_lease lease = call.scratch(plan.scratch_bytes, 1);
  call.launch<kernel, Input, R, Output>(
      {plan.blocks, detail::block_threads}, in,
      detail::segment_path<Offset>{offsets, out.size, in.size, plan.weight}, reducer, out,
      lease.scratch, call.may_prefetch());
}

}  // namespace engine
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpu
