// Reduces segments of any lengths in one launch. Each warp walks its stretch of the path on its
// own, 32 segments at a time, and gives each segment as many lanes as its length calls for.
#pragma once

#include <gpuprim/collective/grid.cuh>
#include <gpuprim/engine/limits.cuh>
#include <gpuprim/engine/range.cuh>
#include <gpuprim/engine/segment_path.cuh>

namespace gpu {
namespace detail {

// The lane of the n-th set bit of `lanes`, counting from zero.
GPUPRIM_DEVICE int nth_lane(unsigned lanes, int n) {
  int lane = 0;
  GPUPRIM_UNROLL
  for (int half = warp_size / 2; half > 0; half /= 2) {
    if (count_ones(lanes & ((1U << (lane + half)) - 1)) <= n) lane += half;
  }
  return lane;
}

// The walk depends on each offset before it can load an element, so it cannot keep the bus busy by
// itself. This keeps L2 some way ahead of it.
template <class Input, int Bytes>
struct prefetcher {
  static constexpr int distance = divide_up(Bytes, reader<Input>::element_bytes);
  std::int64_t frontier = 0;

  GPUPRIM_DEVICE void advance(const Input& in, std::int64_t reached, std::int64_t limit, int lane) {
    if (reached + distance / 2 <= frontier) return;
    const std::int64_t begin = greater(frontier, reached);
    frontier = lesser(reached + distance, lesser(limit, in.size));
    if (begin < frontier) reader<Input>::prefetch(in, begin, frontier, lane);
  }
};

template <class Input, class Offset, class R, class Output>
struct segment_walk {
  using state_type = identity_t<R>;
  static constexpr int batch = batch_size<reader<Input>>;

  const Input& in;
  const R& reducer;
  const Output& out;
  const segment_path<Offset>& path;
  const workspace_ref& scratch;
  int warp;
  int lane;
  prefetcher<Input, 3072> elements_ahead = {};
  prefetcher<span_input<Offset>, 1024> offsets_ahead = {};

  GPUPRIM_DEVICE std::int64_t from() const { return warp * path.stretch; }
  GPUPRIM_DEVICE std::int64_t to() const { return from() + path.stretch; }

  GPUPRIM_DEVICE void run() {
    for (std::int64_t first = path.search(from(), warp, lane);; first += warp_size) {
      const segment s = path.at(first + lane);
      const std::int64_t start = path.step_of(s.id, s.begin);
      const bool before_end = s.id < path.segments && start < to();
      const bool mine = before_end && (start >= from() ||
                                       (path.may_cut(s) && path.step_of(s.id, s.end) > from()));
      const bool goes_on = ballot(all_lanes, before_end) == all_lanes;
      if (goes_on)
        offsets_ahead.advance({path.offsets, path.segments}, first + warp_size, path.segments,
                              lane);
      reduce_window(first, s, mine);
      if (!goes_on) return;
    }
  }

  // Each lane holds a segment. Every round takes the longest that are left, and as many others as
  // keep their lanes busy.
  GPUPRIM_DEVICE void reduce_window(std::int64_t first, const segment& held, bool pending) {
    // A batch for each lane. Up to a quarter more is cheaper than twice the lanes, half idle.
    constexpr int per_lane = batch + batch / 4;
    const auto length = static_cast<unsigned>(lesser(held.end - held.begin, warp_size * per_lane));
    const int wanted = length <= per_lane ? 0 : 32 - leading_zeros((length - 1) / per_lane);

    while (const unsigned waiting = ballot(all_lanes, pending)) {
      const auto log_lanes =
          static_cast<int>(warp_max(static_cast<std::uint32_t>(pending ? wanted : 0)));
      segment s = held;
      bool busy = pending;
      if (log_lanes == 0) {
        pending = false;
      } else {
        const int teams = warp_size >> log_lanes;
        const bool fits =
            pending && (count_ones(waiting) <= teams || wanted + (teams > 1 ? 1 : 0) >= log_lanes);
        const unsigned chosen = ballot(all_lanes, fits);
        const int source = nth_lane(chosen, lane >> log_lanes);
        s = {first + source, shuffle(all_lanes, held.begin, source),
             shuffle(all_lanes, held.end, source)};
        busy = lane >> log_lanes < count_ones(chosen);
        pending = pending && !(fits && count_ones(chosen & ((1U << lane) - 1)) < teams);
      }
      reduce_round(s, busy, 1 << log_lanes);
    }
  }

  GPUPRIM_DEVICE void reduce_round(const segment& s, bool busy, int lanes) {
    std::int64_t begin = s.begin;
    std::int64_t end = s.end;
    const bool may_cut = lanes == warp_size && path.may_cut(s);
    if (may_cut) {
      begin = clamped(path.element_at(s.id, from()), s.begin, s.end);
      end = clamped(path.element_at(s.id, to()), begin, s.end);
    }
    const int last_busy = 31 - leading_zeros(ballot(all_lanes, busy));
    elements_ahead.advance(in, shuffle(all_lanes, end, last_busy),
                           shuffle(all_lanes, path.element_at(s.id, to()), last_busy), lane);
    if (!busy) return;

    const lane_group group({lane, warp_size}, lanes);
    state_type state = reducer.identity();
    absorb_range(in, reducer, state, begin, end, group.lanes, {-s.begin, 1});
    bool whole = !may_cut || (begin == s.begin && end == s.end);
    GPUPRIM_NO_UNROLL
    for (;; whole = true) {
      state = merge_lanes(reducer, state, group.lanes, group.mask);
      if (whole) break;
      if (!gather_pieces(s, state)) return;
    }
    if (group.lanes.rank == 0) out.put(s.id, reducer.finish(state));
  }

  // Leaves this warp's piece of a cut segment in scratch. The last warp to do so gets true, and all
  // the pieces in its lanes' states.
  GPUPRIM_DEVICE bool gather_pieces(const segment& s, state_type& state) const {
    const int first = path.stretch_of(s.id, s.begin);
    const int pieces = path.stretch_of(s.id, s.end - 1) - first + 1;
    // A stretch can hold the end of one cut segment and the start of another.
    state_type* partials = scratch.partials<state_type>();
    const auto slot = [&](int stretch) {
      return partials + 2 * stretch + (stretch == first ? 1 : 0);
    };
    if (lane == 0) *slot(warp) = state;
    if (ballot(all_lanes, lane == 0 && arrives_last(scratch.counters() + 1 + first, pieces)) == 0)
      return false;
    sync_lanes(all_lanes);
    state =
        merge_share(reducer, pieces, {lane, warp_size}, [&](int k) { return *slot(first + k); });
    return true;
  }
};

struct segments_plan {
  int blocks;
  int weight;
  std::size_t scratch_bytes;
};

inline segments_plan plan_segments(std::int64_t elements, std::int64_t segments, work_traits work,
                                   device_shape device) {
  // A segment costs about as much as 16 bytes of elements.
  const int weight = divide_up(16, work.element_bytes);
  const std::int64_t useful = divide_up(elements + weight * segments, block_threads * work.batch);
  const std::int64_t most =
      lesser(work.most_partials() / (2 * block_warps), resident_blocks(device));
  const std::int64_t blocks = greater(lesser(useful, most), 1);
  return {static_cast<int>(blocks), weight,
          work.scratch_bytes(1 + blocks * block_warps, 2 * blocks * block_warps)};
}

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace engine {

template <class Input, class Offset, class R, class Output>
__global__ void GPUPRIM_LAUNCH_BOUNDS(detail::block_threads, detail::blocks_per_multiprocessor)
    segments_kernel(const Input in, detail::segment_path<Offset> path, const R reducer,
                    const Output out, const workspace_ref scratch) {
  using namespace detail;
  wait_for_previous_kernel();
  const team block = linear_block();
  const team blocks = linear_grid();
  path.divide_among(blocks.size * block_warps);
  const int warp = blocks.rank * block_warps + warp_of(block.rank);
  segment_walk<Input, Offset, R, Output>{in, reducer, out, path, scratch, warp, lane_of(block.rank)}
      .run();
  let_next_kernel_start();

  // With bad offsets some pieces may never arrive, and their counters would spoil the next call.
  sync_block();
  if (!block_arrives_last(scratch.counters(), blocks.size, block)) return;
  for (int k = block.rank; k < path.stretches; k += block.size) scratch.counters()[1 + k] = 0;
  sync_block();
  if (block.rank == 0) {
    fence_device();
    post_receipt(scratch);
  }
}

template <class Input, class Offset, class R, class Output>
void reduce_segments(const runtime::call& call, const Input& in, const Offset* offsets,
                     const R& reducer, const Output& out) {
  constexpr detail::work_traits work = detail::traits_of<Input, R>();
  const detail::segments_plan plan = detail::plan_segments(in.size, out.size, work, call.device());
  // Long enough that a segment which may be cut always gets a whole warp.
  const int shortest_cut = detail::warp_size * work.batch;
  const detail::segment_path<Offset> path{offsets, out.size, in.size, plan.weight, shortest_cut};
  const runtime::scratch_lease lease = call.scratch(plan.scratch_bytes, 1);
  call.launch<segments_kernel<Input, Offset, R, Output>, Input, R, Output>(
      {plan.blocks, detail::block_threads}, in, path, reducer, out, lease.scratch);
}

}  // namespace engine
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpu
