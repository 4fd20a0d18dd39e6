// A meeting at which blocks with no state to leave need no fence, and may draw their ticket long
// before they end. The counter's high half counts the blocks and its low half the states, so one
// ticket tells both. After the counter comes a flag for each block's state.
#pragma once

#include <gpuprim/collective/grid.cuh>

namespace gpuprim::detail {

inline constexpr std::uint32_t high_half = 1U << 16U;

template <class State>
class sparse_meeting {
 public:
  GPUPRIM_DEVICE sparse_meeting(const workspace_ref& scratch, team blocks)
      : job_(scratch, blocks), ticket_(high_half - job_.arrival()) {}  // not the last

  // One thread of each block calls one of these two. It runs on until it needs its ticket.
  GPUPRIM_DEVICE void pass() { ticket_ = atomic_add(job_.counter, job_.arrival()); }
  GPUPRIM_DEVICE void leave(const State& state) {
    job_.partials[job_.blocks.rank] = state;
    flag(job_.blocks.rank) = 1;
    ticket_ = atomic_add_acq_rel(job_.counter, job_.arrival() + 1) + 1;
  }

  // All threads call this last. If any block left a state, one calls done(the states in order).
  template <class R, class Done>
  GPUPRIM_DEVICE void merge(const R& reducer, team block, bool has_passed,
                            block_storage<State>& storage, const Done& done) const {
    const bool is_last = job_.is_last(ticket_);
    const bool has_states = is_last && ticket_ % high_half != 0;
    if (is_last && !has_states) job_.close();
    if (has_states && has_passed) fence();  // passing does not make the states visible
    if (!sync_block_any(has_states)) return;

    State state = merge_share<3>(reducer, job_.blocks.size, block, [&](int k) {
      const State left = job_.partials[k];
      return flag(k) != 0 ? left : reducer.identity();
    });
    sync_block();
    // Whoever gets the scratch next must find the counter and the flags at zero.
    GPUPRIM_NO_UNROLL
    for (int k = block.rank; k < job_.blocks.size; k += block.size) flag(k) = 0;
    state = block_merge(reducer, state, block, storage);
    if (block.rank == 0) done(state);
    if (block.rank != block.size - 1) return;
    *job_.counter = 0;
    fence();
    job_.close();
  }

 private:
  GPUPRIM_DEVICE std::uint32_t& flag(int block) const { return job_.counter[1 + block]; }

  meeting<State, high_half> job_;
  std::uint32_t ticket_;
};

}  // namespace gpuprim::detail
