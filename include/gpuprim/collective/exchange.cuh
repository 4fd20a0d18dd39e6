// Passes values of any size between the threads of a block, through bounded shared memory.
#pragma once

#include <gpuprim/core/thread.cuh>

namespace gpuprim::detail {

// Room for so many values. One that is larger than MostBytes passes in pieces.
template <class T, int Count, int MostBytes>
using exchange_slots =
    batch<std::conditional_t<(size_of<T> <= MostBytes), T, batch<std::uint32_t, MostBytes / 4>>,
          Count>;

struct slot_use {
  bool happens;
  int slot;
};

// Returns the value in the slot that this thread reads, or else its own. All threads that meet at
// the barrier call it, and meet again before a slot that was read is written.
template <class T, class Piece, int Count, class Barrier>
GPUPRIM_DEVICE T exchange(const T& value, batch<Piece, Count>& slots, slot_use write, slot_use read,
                          const Barrier& barrier) {
  constexpr int piece_count = divide_up(size_of<T>, size_of<Piece>);
  auto pieces = from_bytes_of<batch<Piece, piece_count>>(value);
  GPUPRIM_UNROLL
  for (int k = 0; k < piece_count; ++k) {
    if (k > 0) barrier();
    if (write.happens) slots[write.slot] = pieces[k];
    barrier();
    if (read.happens) pieces[k] = slots[read.slot];
  }
  return from_bytes_of<T>(pieces);
}

struct block_barrier {
  GPUPRIM_DEVICE void operator()() const { sync_block(); }
};

}  // namespace gpuprim::detail
