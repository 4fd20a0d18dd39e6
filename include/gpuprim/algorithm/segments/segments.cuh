// Reduces segments of any lengths in one launch. Each warp or block finishes the segments that lie
// within its partition, and leaves a carry for the two at its ends.
#pragma once

#include <gpuprim/algorithm/common.cuh>
#include <gpuprim/algorithm/estimates.cuh>
#include <gpuprim/algorithm/segments/blocks.cuh>
#include <gpuprim/algorithm/segments/carries.cuh>
#include <gpuprim/algorithm/segments/jobs.cuh>
#include <gpuprim/algorithm/segments/teams.cuh>
#include <gpuprim/algorithm/segments/tiles.cuh>
#include <gpuprim/collective/sparse_meeting.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

// Each of a block's warps leaves two states in shared memory.
inline constexpr std::size_t largest_segment_state = 2560;

// A method has a `storage`, and reduce(), which calls emit(segment, state) for each segment of a
// partition, but perhaps not for an empty last.
template <auto Method, class Input, class Offsets, class R, class Output>
struct segments_task : task_base {
  using Offset = offset_t<Offsets>;
  using elements_type = sliced_t<Input>;
  using bounds_type = sliced_t<Offsets>;
  using path_type = merge_path<bounds_type>;
  using method =
      std::conditional_t<Method == segment_method::blocks,
                         segment_blocks<elements_type, bounds_type, R>,
                         std::conditional_t<Method == segment_method::tiles,
                                            segment_tiles<elements_type, bounds_type, R>,
                                            segment_teams<elements_type, bounds_type, R>>>;
  using carry_type = carry<identity_t<R>>;
  static constexpr int partitions = Method == segment_method::blocks ? 1 : block_warps;
  static constexpr bool is_light = Method == segment_method::blocks && is_lean_kernel<Input, R> &&
                                   sizeof(identity_t<R>) <= tiny_state_bytes;
  static constexpr launch_bounds bounds =
      bounds_for(block_threads, Method == segment_method::tiles ? segment_tile_registers
                                : is_light                      ? lean_segment_registers
                                                                : registers_for<R>);

  struct storage {
    typename method::storage of_method;
    block_storage<carry_type> of_meeting;
    batch<carry_type, partitions> carries;
    path_part<Offset> of_block;
  };

  Input in;
  path_type whole_path;  // as if everything counted
  segments_mapping map;
  R reducer;
  Output out;
  std::int64_t first_result;
  Offsets offsets;

  GPUPRIM_DEVICE carry_fixup<R, Output> fixup() const { return {reducer, out, first_result}; }

  GPUPRIM_DEVICE path_type current_path() const {
    path_type path = whole_path;
    if (is_counted<Input>) path.elements = static_cast<Offset>(current_size(in));
    if (is_counted<Offsets>) {
      const std::int64_t left = current_size(offsets) - 1 - first_result;
      path.segments = static_cast<int>(clamped(left, 0, path.segments));
    }
    return path;
  }

  // What this warp will read first if the segments are even.
  GPUPRIM_DEVICE void prefetch() const {
    [[maybe_unused]] const int lane = lane_of(linear_block().rank);
    const int warp = warp_of(linear_block().rank);
    const auto mine = static_cast<unsigned>(linear_grid().rank * partitions + warp % partitions);
    const std::uint64_t fraction = (std::uint64_t{map.cuts.share} << 32U) / partitions * mine;
    const auto so_far_into = [&](auto whole) {
      return static_cast<std::int64_t>(multiply_high(static_cast<std::uint64_t>(whole), fraction));
    };
    const std::int64_t begin =
        min_of(so_far_into(whole_path.elements) + warp / partitions * map.warp_prefetch, in.size);
    reader<elements_type>::prefetch(slice(in, 0, in.size), begin,
                                    min_of(begin + map.warp_prefetch, in.size));
    if constexpr (is_span<bounds_type>) {
      const std::int64_t segment =
          min_of(so_far_into(whole_path.segments) + lane, whole_path.segments);
      if (warp < partitions) prefetch_sector(whole_path.offsets.data + segment);
    }
  }

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    const team block = linear_block();
    storage& memory = context.storage;
    const path_type path = current_path();
    const bool alone = map.block_segments > 0;
    if (is_counted<Offsets> && alone && linear_grid().rank * map.block_segments >= path.segments) {
      return;
    }
    const path_part<Offset> ours =
        alone ? path.segments_from(linear_grid().rank * map.block_segments, map.block_segments)
              : find_block_part(path, memory.of_block);
    sparse_meeting<carry_type> blocks(context.scratch, linear_grid());
    if (!alone && !ours.shares_segment && block.rank == block.size - 1) blocks.pass();

    reduce_partition(path.partition_of(partitions == 1 ? ours : find_warp_part(path, ours)),
                     memory);
    context.input_is_read();

    if (partitions > 1) sync_block();
    // Read again, since to keep it in a register would make some kernels spill.
    const bool shares = !alone && memory.of_block.shares_segment;
    if (block.rank < (partitions > 1 ? warp_size : 1)) {
      const carry_type joined = merge_lanes(fixup(), memory.carries[block.rank % partitions],
                                            {block.rank, partitions}, all_lanes);
      if (block.rank == 0 && shares) blocks.leave(joined);
      if (block.rank == 0 && !shares) fixup().finish(joined);
    }
    if (alone) return;
    blocks.merge(fixup(), block, !shares, memory.of_meeting,
                 [&](const carry_type& all) { fixup().finish(all); });
  }

  // One warp searches for the whole block.
  GPUPRIM_DEVICE path_part<Offset> find_block_part(const path_type& path,
                                                   path_part<Offset>& found) const {
    if (linear_block().rank < warp_size) {
      path_part<Offset> part =
          path.part_of(path.segments_from(0, path.segments), linear_grid(), map.cuts);
      // Bad offsets could give each block most of the path.
      if (path.steps_in(part) > map.most_block_steps) {
        part.last_id = part.first_id;
        part.end = part.begin;
      }
      if (linear_block().rank == 0) found = part;
    }
    sync_block();
    return found;
  }

  // A warp's cuts may move by a quarter of its share.
  GPUPRIM_DEVICE path_part<Offset> find_warp_part(const path_type& path,
                                                  const path_part<Offset>& ours) const {
    const int snap = path.partition_of(ours).size / (4 * block_warps);
    const int drift = min_of(map.cuts.drift, snap >> path.step_bits);
    return path.part_of(ours, {warp_of(linear_block().rank), block_warps},
                        {share_of_each(block_warps), drift, snap});
  }

  GPUPRIM_DEVICE void reduce_partition(const partition<bounds_type>& work, storage& memory) const {
    carry_type& ends = memory.carries[warp_of(linear_block().rank) % partitions];
    if (linear_block().rank % (block_threads / partitions) == 0) {
      ends = {reducer.identity(), reducer.identity(), work.last > 0 ? work.first_id : -1};
    }
    sync_lanes(all_lanes);
    const auto emit = [&](int segment, const identity_t<R>& state) {
      if (segment == 0 || segment == work.last) {
        identity_t<R>& unfinished = segment == 0 ? ends.head : ends.tail;
        unfinished = state;
      } else {
        fixup().put(work.first_id + segment, state);
      }
    };
    const elements_type elements = slice(in, static_cast<std::int64_t>(work.begin), work.size);
    method::reduce(elements, reducer, work, memory.of_method, emit);
  }
};

template <segment_method Method, class Input, class Offsets, class R, class Output>
void run_segments(const runtime::call& call, const Input& in, const Offsets& offsets,
                  const R& reducer, const Output& out) {
  using task = segments_task<Method, Input, Offsets, R, Output>;
  work_traits work = traits_of<Input, R>();
  work.state_bytes = size_of<typename task::carry_type>;

  for (std::int64_t first = 0; first < out.size; first += most_segments_at_once) {
    const std::int64_t segments = min_of(out.size - first, most_segments_at_once);
    const segments_plan plan = plan_segments(Method, {in.size, segments}, work,
                                             device_for<task>(call), call.tuning().segments);
    const typename task::path_type path{
        slice(offsets, first, segments + 1), static_cast<typename task::Offset>(in.size),
        static_cast<int>(segments), plan.map.step_bits, line_of(work)};
    run(call, task{{}, in, path, plan.map, reducer, out, first, offsets}, plan.launch);
  }
}

template <class Input, class Offsets, class R, class Output>
void choose_and_run_segments(const runtime::call& call, const Input& in, const Offsets& offsets,
                             const R& reducer, const Output& out) {
  constexpr work_traits work = traits_of<Input, R>();
  const segment_method method =
      choose_method({in.size, out.size}, work, call.multiprocessors(), call.tuning().segments);
  // A method that cannot serve is never chosen, and is not compiled.
  constexpr auto teams = segment_method::teams;
  constexpr auto blocks = work.commutative ? segment_method::blocks : teams;
  constexpr auto tiles = fits_tiles(work) ? segment_method::tiles : teams;
  if (method == blocks) return run_segments<blocks>(call, in, offsets, reducer, out);
  if (method == tiles) return run_segments<tiles>(call, in, offsets, reducer, out);
  run_segments<teams>(call, in, offsets, reducer, out);
}

template <class Input, class Offsets, class R, class Output>
void reduce_segments(const runtime::call& call, const Input& in, const Offsets& offsets,
                     const R& reducer, const Output& out) {
  reduce_by_estimate(
      reducer, out,
      [&] { return segment_jobs<Input, sliced_t<Offsets>>{in, slice(offsets, 0, offsets.size)}; },
      [&](const auto& chosen, const auto& to) {
        choose_and_run_segments(call, in, offsets, chosen, to);
      });
}

GPUPRIM_END_PER_BUILD
