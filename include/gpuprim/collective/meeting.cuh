// The last-block pattern: the blocks that share a job each leave a state in scratch and draw a
// ticket, and the last to arrive takes over. None waits for another, which might not be running
// yet. Tickets, fences and receipts all belong here.
#pragma once

#include <gpuprim/core/scratch.cuh>
#include <gpuprim/core/thread.cuh>

namespace gpuprim::detail {

// Where in scratch one of a launch's meetings starts.
struct meeting_place {
  int counter = 0;
  int partial = 0;
};

// Each block adds `Unit` to a counter, except that the first takes away all that the others add.
// So the last brings it back to zero, and nothing has to clear it between launches.
template <class State, std::uint32_t Unit = 1>
struct meeting {
  team blocks;
  std::uint32_t* counter;
  State* partials;
  std::uint32_t* receipts;

  // A meeting of one block has no scratch, and never looks at it.
  GPUPRIM_DEVICE meeting(const workspace_ref& scratch, team members, meeting_place at = {})
      : blocks(members),
        counter(scratch.counters() + (members.size == 1 ? 0 : at.counter)),
        partials(scratch.partials<State>() + (members.size == 1 ? 0 : at.partial)),
        receipts(scratch.receipts) {}

  // One thread of each block draws a ticket. The last sees what the others wrote before theirs.
  GPUPRIM_DEVICE std::uint32_t arrive() const { return atomic_add_acq_rel(counter, arrival()); }
  GPUPRIM_DEVICE bool is_last(std::uint32_t ticket) const { return ticket + arrival() < Unit; }

  // The whole block calls this, after the writes of its thread 0 or of any before a barrier.
  GPUPRIM_DEVICE bool block_arrives_last(team block) const {
    return sync_block_any(block.rank == 0 && is_last(arrive()));
  }

  // One thread tells the scratch pool that the last block has read all that it needs.
  GPUPRIM_DEVICE void close() const {
    if (receipts != nullptr) atomic_add(receipts, 1U);
  }

  GPUPRIM_DEVICE std::uint32_t arrival() const {
    return static_cast<std::uint32_t>(blocks.rank == 0 ? 1 - blocks.size : 1) * Unit;
  }
};

}  // namespace gpuprim::detail
