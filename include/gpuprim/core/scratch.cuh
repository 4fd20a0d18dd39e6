// Scratch memory as a kernel sees it.
#pragma once

#include <gpuprim/core/utility.cuh>

namespace gpuprim {
namespace detail {

// No call needs more than the first, and the pool hands out no less than the second.
inline constexpr std::size_t most_scratch_bytes = std::size_t{4} << 20U;
inline constexpr std::size_t smallest_scratch_bytes = std::size_t{32} << 10U;

}  // namespace detail

// A view of a gpu::workspace, to pass to a kernel by value. Its first eighth holds counters, which
// are zero between kernels; the rest holds partial states.
struct workspace_ref {
  unsigned char* memory = nullptr;
  std::size_t bytes = 0;
  // If not null, a kernel increments this when it has finished with the memory.
  std::uint32_t* receipts = nullptr;

  static constexpr std::size_t alignment = 16;

  // The size that holds so many bytes of counters and of partial states.
  GPUPRIM_HOST_DEVICE static constexpr std::size_t bytes_for(std::size_t counters,
                                                             std::size_t partials) {
    return 8 *
           detail::round_up(detail::max_of(counters, detail::divide_up(partials, 7)), alignment);
  }

  GPUPRIM_HOST_DEVICE std::size_t counter_bytes() const { return bytes / 8; }
  GPUPRIM_HOST_DEVICE std::uint32_t* counters() const {
    return reinterpret_cast<std::uint32_t*>(memory);
  }
  template <class State>
  GPUPRIM_HOST_DEVICE State* partials() const {
    return reinterpret_cast<State*>(memory + counter_bytes());
  }
};

}  // namespace gpuprim
