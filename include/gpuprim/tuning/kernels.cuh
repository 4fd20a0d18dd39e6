// The values that are compiled into kernels, as chosen on an H100.
#pragma once

#include <gpuprim/core/thread.cuh>

namespace gpuprim::detail {

inline constexpr int block_threads = 256;
inline constexpr int block_warps = block_threads / warp_size;

// A thread loads so much before it uses any. With 1024 threads to a multiprocessor, that is enough
// in flight for the full bandwidth.
inline constexpr int batch_bytes = 64;

// With one pack of each, the spans of a zip take at most this. A shifted load takes up to twice.
inline constexpr int most_pack_bytes = 96;

// Large grids start their packs at a multiple of this. A mere cache line costs up to 1.5%.
inline constexpr int best_alignment = 1024;
inline constexpr int line_bytes = 128;
inline constexpr int sector_bytes = 32;

// Larger parameters would slow a launch more than a second launch does.
inline constexpr int most_parameter_bytes = 12288;
inline constexpr int small_task_bytes = 256;  // too small to hold a table

// A range that is counted in an int ends at or before this.
inline constexpr int longest_range = 1 << 30;

// A state up to the first size fits in two registers, and its merges are next to free. Up to the
// second, it is still shuffled more quickly than it is branched around.
inline constexpr int tiny_state_bytes = 8;
inline constexpr int small_state_bytes = 32;

// A team for a short range has 2^bits lanes if its merges are cheap. Larger states get fewer.
GPUPRIM_HOST_DEVICE constexpr int team_bits_for_state(int bits, int state_bytes) {
  constexpr int warp_bits = 5;
  if (state_bytes <= tiny_state_bytes) return min_of(bits, warp_bits);
  if (state_bytes <= small_state_bytes) return clamped(bits - 1, min_of(bits, 2), warp_bits);
  return clamped(bits - 2, min_of(bits, 1), warp_bits);
}

// Among tiny segments, so many longer ones wait for teams. With fewer, lanes stand idle, which
// costs up to 25%. With 24, the memory around them has left L2 by their turn, which costs up to
// 12%.
inline constexpr int enough_waiting_segments = 10;

// A thread with several short jobs loads so many elements of each, and has at most as many jobs.
inline constexpr int thin_batch = 4;

// Shared memory for the states of a tile of columns.
inline constexpr int column_storage_bytes = 32768;

// Columns to a thread when rows are aligned: one load of up to four, whose states are small
// together. To load a whole word is worth half as much state again.
GPUPRIM_HOST_DEVICE constexpr int columns_at_once(int element_bytes, int state_bytes) {
  if (element_bytes != lowest_bit(element_bytes)) return 1;
  const int in_one_load = min_of(16 / element_bytes, 4, small_state_bytes / state_bytes);
  const int in_one_word = min_of(4 / element_bytes, small_state_bytes * 3 / 2 / state_bytes);
  return power_of_two_below(max_of(in_one_load, in_one_word));
}

// Rows of them in a batch. Each takes at least one register, and with more they would spill.
GPUPRIM_HOST_DEVICE constexpr int column_rows_at_once(int element_bytes, int columns,
                                                      int state_bytes) {
  int most = state_bytes > tiny_state_bytes || element_bytes == 1 ? 16 : 32;
  const bool unpacks_bytes = element_bytes == 1 && columns > 1;
  if (state_bytes > (unpacks_bytes ? tiny_state_bytes : small_state_bytes)) most = 8;
  return power_of_two_below(min_of(batch_bytes / (columns * element_bytes), most));
}

// In any input but a span, each member takes registers, and narrow ones one for each column.
GPUPRIM_HOST_DEVICE constexpr int composed_rows_at_once(std::size_t member_bytes, int columns) {
  return member_bytes < 4 && columns > 1 ? 4 : 8;
}

// Five blocks' boxes fit in a multiprocessor, and some arrive while others are read.
inline constexpr int box_bytes = 41 << 10;

// Threads that read slots of shared memory an even number apart would meet in the same banks. So a
// swizzle may permute each group of slots by the group's number.
inline constexpr int swizzled_slots = 8;

// A thread holds up to so many packs of a row in registers.
inline constexpr int held_packs = 4;

// A thread transforms so many packs of a held row before it stores any. One costs a layer norm up
// to 38%, and four cost small matrices up to 17%.
inline constexpr int held_packs_at_once = 2;

// A function of the column mostly loads a weight for each, and a warp's load costs L1 a cycle for
// each line that it spreads over. So neighbouring lanes then write only 8 bytes each, in place of
// a pack, which gains a layer norm up to 21%.
GPUPRIM_HOST_DEVICE constexpr int close_group(int element_bytes, int pack) {
  return element_bytes == 2 || element_bytes == 4 ? min_of(8 / element_bytes, pack) : pack;
}

// A block that holds rows has room for a state from each block of its cluster.
inline constexpr std::size_t largest_held_state = 4096;

// A thread of a scan holds a run of neighbours: at most as many as a byte tells apart or, if
// segments start among them, as a mask has bits.
inline constexpr int longest_held_run = 256;
inline constexpr int longest_marked_run = 64;

// It takes them in steps of up to a batch. Large results would leave no room for a longer run, and
// large states would bloat the code.
GPUPRIM_HOST_DEVICE constexpr int run_step(int element_bytes, int result_bytes, int state_bytes) {
  const int in_registers = min_of(batch_bytes / element_bytes, 512 / state_bytes);
  return power_of_two_below(min_of(in_registers, 256 / result_bytes, 16));
}

// A warp's runs, and the states of a chain, must have room for elements and states of this size.
inline constexpr int largest_scanned_bytes = 2560;

// Shared memory for a block's uncertain estimates. Any further ones are redone more slowly.
inline constexpr int doubt_bytes = 2048;

// ---- The register budget

inline constexpr int lean_registers = 32;
inline constexpr int usual_registers = 64;
inline constexpr int most_registers = 256;
inline constexpr int box_registers = 48;  // of five blocks
// With fewer, long segments spill. The input then drives the spills out of L1, which costs 10%.
inline constexpr int lean_segment_registers = 48;
// Fewer blocks than usual, so that their shared memory leaves L1 room for the loads in flight.
inline constexpr int segment_tile_registers = 80;

// With fewer, scans spill; and their shared memory leaves no room for more threads anyway.
inline constexpr int scan_registers = 80;

// A merge holds two states, and a quarter of a thread's registers is left for each.
GPUPRIM_HOST_DEVICE constexpr int registers_for_state(int state_bytes) {
  return clamped(power_of_two_above(state_bytes), usual_registers, most_registers);
}

struct launch_bounds {
  int threads;
  int blocks;  // to a multiprocessor
};

// Blocks shrink if so many threads cannot each have so many registers.
GPUPRIM_HOST_DEVICE constexpr launch_bounds bounds_for(int threads, int registers) {
  const int resident = min_of(65536 / registers, GPUPRIM_MOST_RESIDENT_THREADS);
  return {min_of(threads, resident), max_of(resident / threads, 1)};
}

}  // namespace gpuprim::detail
