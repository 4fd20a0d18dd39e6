// The sizes that every kernel and planner shares.
#pragma once

#include <gpuprim/core/thread.cuh>
#include <gpuprim/engine/reader.cuh>
#include <gpuprim/runtime/call.cuh>

namespace gpuprim::detail {

// 1024 threads to a multiprocessor fit on every GPU, leave each thread 64 registers, and at 64
// bytes in flight apiece reach the full bandwidth.
inline constexpr int block_threads = 256;
inline constexpr int block_warps = block_threads / warp_size;
inline constexpr int blocks_per_multiprocessor = most_threads / block_threads;

// Whether a kernel fits in 32 registers. A zip needs too many.
template <class Input, class R>
inline constexpr bool has_lean_kernel = false;
template <class T, class R>
inline constexpr bool has_lean_kernel<span_input<T>, R> = is_lean<R>;

// Blocks of 1024 threads that a multiprocessor should hold.
template <class Input, class R>
inline constexpr int full_blocks =
    min_of(has_lean_kernel<Input, R> ? 2 : 1, GPUPRIM_MOST_FULL_BLOCKS);

// A team for a short range has 2^bits lanes if its merges are cheap. Larger states get fewer.
GPUPRIM_HOST_DEVICE constexpr int team_bits_for_state(int bits, int state_bytes) {
  const int fewer = state_bytes <= 8    ? bits
                    : state_bytes <= 32 ? max_of(bits - 1, min_of(bits, 2))
                                        : max_of(bits - 2, min_of(bits, 1));
  return min_of(fewer, 5);
}

// What a planner needs to know of an input and a reducer.
struct work_traits {
  int batch;          // elements that a thread loads at once
  int element_bytes;  // of memory behind each
  int state_bytes;
  bool commutative;
  bool uses_index;
  int least_threads;  // that a block among others should have

  // The most partial states that fit in so much scratch.
  std::int64_t most_partials(std::size_t scratch = workspace::default_bytes) const {
    return max_of(static_cast<std::int64_t>(scratch / 8 * 7) / state_bytes, 1);
  }

  std::size_t scratch_bytes(std::int64_t counters, std::int64_t partials) const {
    return workspace_ref::bytes_for(static_cast<std::size_t>(counters) * sizeof(std::uint32_t),
                                    static_cast<std::size_t>(partials * state_bytes));
  }
};

template <class Input, class R>
constexpr work_traits traits_of() {
  static_assert(alignof(identity_t<R>) <= workspace_ref::alignment,
                "gpuprim: an operator's state may be aligned to at most 16 bytes.");
  return {batch_size<reader<Input>>,
          reader<Input>::element_bytes,
          size_of<identity_t<R>>,
          is_commutative<R>,
          uses_index<R>,
          has_block_state<R> && sizeof(identity_t<R>) > 128 ? 512 : 128};
}

}  // namespace gpuprim::detail
