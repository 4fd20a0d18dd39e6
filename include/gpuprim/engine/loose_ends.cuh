// Joins the pieces of segments that cross from one warp or block to the next. That is an ordinary
// reduction, which blocks with only whole segments skip.
#pragma once

#include <gpuprim/collective/grid.cuh>
#include <gpuprim/engine/limits.cuh>

namespace gpuprim::detail {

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

  R reducer;
  Output out;
  std::int64_t first_result;

  GPUPRIM_DEVICE void put(std::int64_t id, const identity_t<R>& whole) const {
    out.put(first_result + id, reducer.finish(whole));
  }

  GPUPRIM_DEVICE state identity() const { return {reducer.identity(), reducer.identity(), -1}; }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    const identity_t<R> joined =
        reducer.merge(left.head_id < 0 ? left.head : left.tail, right.head);
    if (left.head_id >= 0 && right.head_id >= 0) put(right.head_id, joined);
    const bool is_all_head = left.head_id < 0;
    return {is_all_head ? joined : left.head, right.head_id < 0 ? joined : right.tail,
            is_all_head ? right.head_id : left.head_id};
  }

  // For ends that have nothing to their left.
  GPUPRIM_DEVICE void finish(const state& ends) const {
    if (ends.head_id >= 0) put(ends.head_id, ends.head);
  }
};

// A meeting of blocks at which those with nothing to leave need no fence, and may draw their ticket
// long before they end. The counter's high half counts the blocks, and wraps to zero with the
// last. Its low half counts the states that they left, so one ticket tells both. After the counter
// comes a flag for each block's state.
template <class State>
struct sparse_meeting : meeting<State> {
  static constexpr std::uint32_t one_block = 1U << 16U;

  // Each block calls one of these two, which return its ticket. The thread runs on until it uses
  // it.
  GPUPRIM_DEVICE std::uint32_t pass() const { return atomic_add(this->counter, arrival()); }
  GPUPRIM_DEVICE std::uint32_t leave(const State& state) const {
    this->partials[this->blocks.rank] = state;
    this->counter[1 + this->blocks.rank] = 1;
    return atomic_add_acq_rel(this->counter, arrival() + 1) + 1;
  }

  // What a thread that drew none holds.
  GPUPRIM_DEVICE std::uint32_t no_ticket() const { return one_block - arrival(); }

  GPUPRIM_DEVICE bool is_last(std::uint32_t ticket) const { return ticket + arrival() < one_block; }
  GPUPRIM_DEVICE bool has_states(std::uint32_t ticket) const { return ticket % one_block != 0; }

  // The first block takes away all that the others add.
  GPUPRIM_DEVICE std::uint32_t arrival() const {
    const int added = this->blocks.rank == 0 ? 1 - this->blocks.size : 1;
    return static_cast<std::uint32_t>(added) * one_block;
  }

  // The last block's thread 0 gets the states merged in order. The flags are then lowered.
  template <class Owner, class R>
  GPUPRIM_DEVICE State merge(const R& reducer, team block) const {
    const State state = merge_share<3>(reducer, this->blocks.size, block, [&](int k) {
      const State left = this->partials[k];
      return this->counter[1 + k] != 0 ? left : reducer.identity();
    });
    sync_block();
    GPUPRIM_NO_UNROLL
    for (int k = block.rank; k < this->blocks.size; k += block.size) this->counter[1 + k] = 0;
    return block_merge<warps::whole, Owner>(reducer, state, block);
  }

  // Whoever gets the scratch next must find the counter and the flags at zero.
  GPUPRIM_DEVICE void close(const workspace_ref& scratch) const {
    *this->counter = 0;
    fence();
    post_receipt(scratch);
  }
};

// Finishes every segment that the ends of the block's stretches hold. In a block that has passed
// the meeting, the last thread has the ticket.
template <class Owner, class Join, class Ends, int Stretches>
GPUPRIM_DEVICE void join_ends(const Join& join, const batch<Ends, Stretches>& of_stretch,
                              bool shares_segment, std::uint32_t ticket,
                              const sparse_meeting<Ends>& meet, const workspace_ref& scratch) {
  const team block = linear_block();
  if (Stretches > 1) sync_block();
  if (block.rank < (Stretches > 1 ? warp_size : 1)) {
    const Ends ends =
        merge_lanes(join, of_stretch[block.rank % Stretches], {block.rank, Stretches}, all_lanes);
    if (block.rank == 0 && shares_segment) ticket = meet.leave(ends);
    if (block.rank == 0 && !shares_segment) join.finish(ends);
  }
  if (meet.blocks.size == 1) return;

  const bool is_last = meet.is_last(ticket);
  const bool has_states = is_last && meet.has_states(ticket);
  if (is_last && !shares_segment) {
    if (has_states) {
      fence();  // a passing ticket is relaxed, and does not make the states that it counts visible
    } else {
      post_receipt(scratch);
    }
  }
  if (!sync_block_any(has_states)) return;

  const Ends ends = meet.template merge<Owner>(join, block);
  if (block.rank == 0) join.finish(ends);
  if (block.rank == block.size - 1) meet.close(scratch);
}

}  // namespace gpuprim::detail
