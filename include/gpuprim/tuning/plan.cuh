// What a planner is told, and what it answers. A planner is a pure function on the host.
#pragma once

#include <gpuprim/core/scratch.cuh>
#include <gpuprim/tuning/kernels.cuh>
#include <gpuprim/tuning/sm90.cuh>

namespace gpuprim::detail {

// The GPU, as one kernel finds it.
struct device_facts {
  int multiprocessors;
  int resident_threads;  // on each multiprocessor
  int largest_block = most_threads;

  // A grid that is meant to fill the GPU must do so exactly. Started beside the kernel before it,
  // a smaller one would crowd onto the multiprocessors that come free first.
  int resident_blocks(int threads = block_threads) const {
    return multiprocessors * max_of(resident_threads / threads, 1);
  }
};

// What the blocks of a launch need in order to meet.
struct scratch_need {
  std::int64_t meetings = 0;
  std::size_t bytes = 0;  // none if each meeting has only one block
};

// An input and a reducer.
struct work_traits {
  int batch;          // elements that a thread loads at once
  int element_bytes;  // of memory behind each
  int state_bytes;
  bool commutative;
  int tally_size;  // of a block state, or 0

  constexpr int counters_per_meeting() const { return tally_size > 0 ? 2 + 2 * tally_size : 1; }
  std::int64_t partials_of(std::int64_t blocks) const { return tally_size > 0 ? 0 : blocks; }

  // The most partial states that fit in so much scratch.
  std::int64_t most_partials(std::size_t scratch = most_scratch_bytes) const {
    return max_of(static_cast<std::int64_t>(scratch / 8 * 7) / state_bytes, 1);
  }

  std::size_t scratch_bytes(std::int64_t counters, std::int64_t partials) const {
    return workspace_ref::bytes_for(static_cast<std::size_t>(counters) * sizeof(std::uint32_t),
                                    static_cast<std::size_t>(partials * state_bytes));
  }
};

struct launch_plan {
  std::int64_t blocks;
  int threads = block_threads;
  std::int64_t prefetching_blocks = 0;
  bool starts_next_early = true;  // or else only when the input has been read
  scratch_need scratch = {};
};

}  // namespace gpuprim::detail
