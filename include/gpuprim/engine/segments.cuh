// Reduces segments of any lengths in one launch. Each warp or block finishes the segments that lie
// within its stretch, and leaves its two loose ends to be joined.
#pragma once

#include <gpuprim/engine/loose_ends.cuh>
#include <gpuprim/engine/segment_blocks.cuh>
#include <gpuprim/engine/segment_teams.cuh>
#include <gpuprim/engine/segment_tiles.cuh>
#include <gpuprim/engine/segments_plan.cuh>

namespace gpuprim {
namespace detail {

template <class Input, class Offset, class R, class Output>
struct segments_task {
  Input in;
  segment_path<Offset> path;
  joining<R, Output> join;
  workspace_ref scratch;
  segments_plan plan;
};

// Each of a block's warps leaves two states in shared memory, of which a block has 48 KiB.
inline constexpr std::size_t largest_segment_state = 2560;

template <class Ends, int Stretches>
struct stretch_ends {
  batch<Ends, Stretches> of_stretch;
};

// Starts fetching what this warp will read first if the segments are even.
template <int Stretches, class Input, class Offset>
GPUPRIM_DEVICE void prefetch_stretch(const Input& in, const segment_path<Offset>& path,
                                     const segments_plan& plan) {
  const int lane = lane_of(linear_block().rank);
  const int warp = warp_of(linear_block().rank);
  const std::uint64_t fraction =
      (std::uint64_t{plan.between_blocks.share} << 32U) / Stretches *
      static_cast<unsigned>(linear_grid().rank * Stretches + warp % Stretches);
  const auto so_far_into = [&](auto whole) {
    return static_cast<std::int64_t>(multiply_high(static_cast<std::uint64_t>(whole), fraction));
  };
  const std::int64_t begin =
      min_of(so_far_into(path.elements) + warp / Stretches * plan.warp_prefetch, in.size);
  reader<Input>::prefetch(in, begin, min_of(begin + plan.warp_prefetch, in.size), lane);
  if (warp < Stretches) {
    prefetch_sector(path.offsets + min_of(so_far_into(path.segments) + lane, path.segments));
  }
}

// One warp searches for the whole block.
template <class Owner, class Offset>
GPUPRIM_DEVICE path_part<Offset> find_block_part(const segment_path<Offset>& path,
                                                 const segments_plan& plan) {
  auto& found = shared<path_part<Offset>, Owner>();
  if (linear_block().rank < warp_size) {
    path_part<Offset> part =
        path.part_of(path.segments_from(0, path.segments), linear_grid(), plan.between_blocks);
    // Bad offsets could give each block most of the path.
    if (path.steps_in(part) > plan.most_block_steps) {
      part.last_id = part.first_id;
      part.end = part.begin;
    }
    if (linear_block().rank == 0) found = part;
  }
  sync_block();
  return found;
}

template <class Offset>
GPUPRIM_DEVICE path_part<Offset> find_warp_part(const segment_path<Offset>& path,
                                                const path_part<Offset>& of_block, int leeway) {
  const int slack =
      static_cast<int>(min_of(of_block.end - of_block.begin, longest_range)) / (4 * block_warps);
  return path.part_of(of_block, {warp_of(linear_block().rank), block_warps},
                      {share_of_each(block_warps), min_of(leeway, slack >> path.step_bits), slack});
}

// Writes the segments that lie within the stretch, and leaves the other two in `ends`.
template <class Method, class Input, class Offset, class Join, class Ends>
GPUPRIM_DEVICE void reduce_stretch(const Input& in, const stretch<Offset>& work, const Join& join,
                                   bool prefetch, Ends& ends) {
  const auto& reducer = join.reducer;
  if (linear_block().rank % (block_threads / Method::stretches) == 0) {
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

// Method says how many stretches a block has, one or one for each warp, and how to reduce them.
template <class Method, class Input, class Offset, class R, class Output>
__global__ void GPUPRIM_LAUNCH_BOUNDS(detail::block_threads, Method::blocks) segments_kernel(
    const GPUPRIM_GRID_CONSTANT detail::segments_task<Input, Offset, R, Output> task) {
  using namespace detail;
  struct this_kernel;
  using ends_type = loose_ends<identity_t<R>>;
  const segment_path<Offset>& path = task.path;
  const segments_plan& plan = task.plan;
  const team block = linear_block();
  const team blocks = linear_grid();
  const team stretches{warp_of(block.rank) % Method::stretches, Method::stretches};
  if (blocks.rank < plan.prefetching_blocks) {
    prefetch_stretch<Method::stretches>(task.in, path, plan);
  }
  kernel_wait{plan.starts_next_early}();

  const bool alone = plan.block_segments > 0;
  const path_part<Offset> ours =
      alone ? path.segments_from(blocks.rank * plan.block_segments, plan.block_segments)
            : find_block_part<this_kernel>(path, plan);
  const sparse_meeting<ends_type> meet{
      meeting_in<ends_type>(task.scratch, alone ? team{0, 1} : blocks)};
  const bool passes = !alone && !ours.shares_segment && block.rank == block.size - 1;
  const std::uint32_t ticket = passes ? meet.pass() : meet.no_ticket();

  const path_part<Offset> mine =
      stretches.size == 1 ? ours : find_warp_part(path, ours, plan.between_blocks.leeway);
  auto& ends = shared<stretch_ends<ends_type, Method::stretches>, this_kernel>().of_stretch;
  reduce_stretch<Method>(task.in, path.stretch_of(mine), task.join, plan.prefetching_blocks > 0,
                         ends[stretches.rank]);
  let_next_kernel_start();
  join_ends<this_kernel>(task.join, ends, ours.shares_segment, ticket, meet, task.scratch);
}

template <class Method, class Input, class Offset, class R, class Output>
GPUPRIM_LAUNCHER void launch_segments(const runtime::call& call, const Input& in,
                                      const Offset* offsets, const R& reducer, const Output& out) {
  constexpr auto kernel = segments_kernel<Method, Input, Offset, R, Output>;
  constexpr auto planner = Method::stretches == 1 ? detail::plan_by_blocks : detail::plan_by_warps;
  detail::work_traits work = detail::traits_of<Input, R>();
  work.state_bytes = detail::size_of<detail::loose_ends<detail::identity_t<R>>>;

  for (std::int64_t first = 0; first < out.size; first += detail::most_segments_at_once) {
    const std::int64_t segments = detail::min_of(out.size - first, detail::most_segments_at_once);
    detail::segments_plan plan =
        planner(detail::segments_shape{in.size, segments}, work, call.device_for<kernel>());
    if (!call.may_prefetch()) plan.prefetching_blocks = 0;
    const detail::segment_path<Offset> path{offsets + first, static_cast<Offset>(in.size),
                                            static_cast<int>(segments), plan.step_bits,
                                            detail::line_of(work)};
    const runtime::scratch_lease lease = call.scratch(plan.scratch_bytes, 1);
    const detail::segments_task<Input, Offset, R, Output> task{
        in, path, {reducer, out, first}, lease.scratch, plan};
    call.launch<kernel, Input, R, Output>({plan.blocks, plan.threads}, task);
  }
}

template <class Input, class Offset, class R, class Output>
void reduce_segments(const runtime::call& call, Input in, const Offset* offsets, const R& reducer,
                     const Output& out) {
  if (sizeof(Offset) == 4) {  // no offset reaches further
    in.size =
        detail::min_of(in.size, std::is_signed_v<Offset> ? INT32_MAX : std::int64_t{UINT32_MAX});
  }
  if (in.size > detail::most_segmented_elements) {
    detail::fail(cudaErrorInvalidValue, call.name(),
                 "in has %lld elements; reduce at most 2^41 in one call",
                 static_cast<long long>(in.size));
  }
  [[maybe_unused]] const detail::segments_shape shape{in.size, out.size};
  constexpr detail::work_traits work = detail::traits_of<Input, R>();
  if constexpr (detail::is_commutative<R>) {
    if (detail::suits_blocks(shape, work, call.multiprocessors())) {
      using blocks = detail::segment_blocks<Input, Offset, R>;
      return launch_segments<blocks>(call, in, offsets, reducer, out);
    }
  }
  if constexpr (detail::fits_tiles(work)) {
    if (detail::suits_tiles(shape, work)) {
      using tiles = detail::segment_tiles<Input, Offset, R>;
      return launch_segments<tiles>(call, in, offsets, reducer, out);
    }
  }
  launch_segments<detail::segment_teams<Input, Offset, R>>(call, in, offsets, reducer, out);
}

}  // namespace engine
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim
