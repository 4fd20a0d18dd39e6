// Reduces segments of any lengths in one launch. Each warp finishes the segments that lie within
// its stretch, and leaves its two loose ends to be joined.
#pragma once

#include <gpuprim/engine/loose_ends.cuh>
#include <gpuprim/engine/segment_teams.cuh>
#include <gpuprim/engine/segment_tiles.cuh>
#include <gpuprim/engine/segments_plan.cuh>

namespace gpu {
namespace detail {

template <class Input, class Offset, class R, class Output>
struct segments_task {
  Input in;
  segment_path<Offset> path;
  joining<R, Output> join;
  workspace_ref scratch;
  segments_plan plan;
};

template <class Ends>
struct warp_ends {
  batch<Ends, block_warps> of_warp;
};

// Starts fetching what this warp will read first if the segments are even.
template <class Input, class Offset>
GPUPRIM_DEVICE void prefetch_stretch(const Input& in, const segment_path<Offset>& path,
                                     const segments_plan& plan) {
  const int lane = lane_of(linear_block().rank);
  const int warp = linear_grid().rank * block_warps + warp_of(linear_block().rank);
  const std::uint64_t fraction =
      (std::uint64_t{plan.block_share} << 32U) / block_warps * static_cast<unsigned>(warp);
  const auto so_far_into = [&](auto whole) {
    return static_cast<std::int64_t>(multiply_high(static_cast<std::uint64_t>(whole), fraction));
  };
  const std::int64_t begin = so_far_into(path.elements);
  const int length = lesser(plan.warp_elements, warp_size * batch_size<reader<Input>>);
  reader<Input>::prefetch(in, begin, lesser(begin + length, in.size), lane);
  prefetch_sector(path.offsets + lesser(so_far_into(path.segments) + lane, path.segments));
}

// Writes the segments that lie within the stretch, and leaves the other two in `ends`.
template <class Method, class Input, class Offset, class Join, class Ends>
GPUPRIM_DEVICE void reduce_stretch(const Input& in, const stretch<Offset>& work, const Join& join,
                                   bool prefetch, Ends& ends) {
  const auto& reducer = join.reducer;
  if (lane_of(linear_block().rank) == 0) {
    ends = {reducer.identity(), reducer.identity(), work.last > 0 ? work.first_id : -1};
  }
  sync_lanes(all_lanes);
  const auto emit = [&](int segment, const decltype(Ends::head)& state) {
    if (segment == 0 || segment == work.last) {
      (segment == 0 ? ends.head : ends.tail) = state;
    } else {
      join.put(work.first_id + segment, state);
    }
  };
  Method::reduce(slice(in, static_cast<std::int64_t>(work.begin), work.size), reducer, work,
                 prefetch, emit);
}

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace engine {

// Method says how a warp reduces its stretch.
template <class Method, class Input, class Offset, class R, class Output>
__global__ void GPUPRIM_LAUNCH_BOUNDS(detail::block_threads, Method::blocks) segments_kernel(
    const GPUPRIM_GRID_CONSTANT detail::segments_task<Input, Offset, R, Output> task) {
  using namespace detail;
  using ends_type = loose_ends<identity_t<R>>;
  const segment_path<Offset>& path = task.path;
  const segments_plan& plan = task.plan;
  const team block = linear_block();
  const team blocks = linear_grid();
  const team warps{warp_of(block.rank), block_warps};
  if (blocks.rank < plan.prefetching_blocks) prefetch_stretch(task.in, path, plan);
  wait_for_previous_kernel();
  if (plan.starts_next_early) let_next_kernel_start();

  const bool alone = plan.block_segments > 0;
  path_part<Offset> ours = path.segments_from(blocks.rank * plan.block_segments,
                                              alone ? plan.block_segments : path.segments);
  if (!alone) ours = path.part_of(ours, blocks, plan.block_share, static_cast<Offset>(plan.slack));
  const sparse_meeting<ends_type> meet{
      meeting_in<ends_type>(task.scratch, alone ? team{0, 1} : blocks)};
  const bool passes = !alone && !ours.shares_segment && block.rank == block.size - 1;
  const std::uint32_t ticket = passes ? meet.pass() : meet.no_ticket;

  const Offset slack = (ours.end - ours.begin) / (4 * block_warps);
  const path_part<Offset> mine = path.part_of(ours, warps, share_of_each(block_warps), slack);
  auto& of_warp = shared<warp_ends<ends_type>>().of_warp;
  reduce_stretch<Method>(task.in, path.stretch_of(mine), task.join, plan.prefetching_blocks > 0,
                         of_warp[warps.rank]);
  let_next_kernel_start();
  join_ends(task.join, &of_warp[0], ours.shares_segment, ticket, meet, task.scratch);
}

template <class Method, class Input, class Offset, class R, class Output>
void launch_segments(const runtime::call& call, const Input& in, const Offset* offsets,
                     const R& reducer, const Output& out) {
  constexpr auto kernel = segments_kernel<Method, Input, Offset, R, Output>;
  detail::work_traits work = detail::traits_of<Input, R>();
  work.state_bytes = detail::size_of<detail::loose_ends<detail::identity_t<R>>>;

  for (std::int64_t first = 0; first < out.size; first += detail::most_segments_at_once) {
    const std::int64_t segments = detail::lesser(out.size - first, detail::most_segments_at_once);
    detail::segments_plan plan =
        detail::plan_segments(in.size, segments, work, call.device_for<kernel>());
    if (!call.may_prefetch()) plan.prefetching_blocks = 0;
    const detail::segment_path<Offset> path{offsets + first, static_cast<Offset>(in.size),
                                            static_cast<int>(segments), plan.step_bits};
    const runtime::scratch_lease lease = call.scratch(plan.scratch_bytes, 1);
    call.launch<kernel, Input, R, Output>(
        {plan.blocks, detail::block_threads},
        detail::segments_task<Input, Offset, R, Output>{
            in, path, {reducer, out, first}, lease.scratch, plan});
  }
}

template <class Input, class Offset, class R, class Output>
void reduce_segments(const runtime::call& call, Input in, const Offset* offsets, const R& reducer,
                     const Output& out) {
  if (sizeof(Offset) == 4) {  // no offset reaches further
    in.size =
        detail::lesser(in.size, std::is_signed_v<Offset> ? INT32_MAX : std::int64_t{UINT32_MAX});
  }
  if (in.size > detail::most_segmented_elements) {
    detail::fail(cudaErrorInvalidValue, call.name(),
                 "in has %lld elements; reduce at most 2^41 in one call",
                 static_cast<long long>(in.size));
  }
  if constexpr (constexpr int limit = detail::tiles_below<Input, R>(); limit > 0) {
    if (in.size < limit * out.size) {
      using tiles = detail::segment_tiles<Input, Offset, R>;
      return launch_segments<tiles>(call, in, offsets, reducer, out);
    }
  }
  launch_segments<detail::segment_teams<Input, Offset, R>>(call, in, offsets, reducer, out);
}

}  // namespace engine
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpu
