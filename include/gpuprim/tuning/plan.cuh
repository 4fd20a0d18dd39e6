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
  int largest_cluster = 1;
  int shared_bytes = 0;  // that a plan may add to the storage of each block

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
  int tally_size = 0;  // of the block state, if the task keeps one

  constexpr int counters_per_meeting() const { return tally_size > 0 ? 2 + 2 * tally_size : 1; }

  // The most partial states that fit in so much scratch.
  std::int64_t most_partials(std::size_t scratch = most_scratch_bytes) const {
    return max_of(static_cast<std::int64_t>(scratch / 8 * 7) / state_bytes, 1);
  }

  // For so many meetings and partial states in all.
  scratch_need scratch_with(std::int64_t meetings, std::int64_t states,
                            std::int64_t flags = 0) const {
    const auto counters = static_cast<std::size_t>(meetings * counters_per_meeting() + flags);
    const auto partials = static_cast<std::size_t>(tally_size > 0 ? 0 : states * state_bytes);
    return {meetings, workspace_ref::bytes_for(4 * counters, partials)};
  }

  // For so many blocks in all, which each leave so many states, and perhaps a flag.
  scratch_need scratch_for(std::int64_t meetings, std::int64_t blocks, int states = 1,
                           int flags = 0) const {
    if (blocks <= meetings) return {meetings, 0};
    return scratch_with(meetings, blocks * states, blocks * flags);
  }
};

struct launch_plan {
  std::int64_t blocks;
  int threads = block_threads;
  std::int64_t prefetching_blocks = 0;
  bool starts_next_early = true;  // or else only when the input has been read
  scratch_need scratch = {};
  int cluster_blocks = 1;
  int extra_shared_bytes = 0;  // after the task's storage
};

// A launch, and how its task maps threads onto the work.
template <class Mapping>
struct mapped_plan {
  Mapping map;
  launch_plan launch;
};

}  // namespace gpuprim::detail
