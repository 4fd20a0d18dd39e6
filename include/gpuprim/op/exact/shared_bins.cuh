// A block's exact sum in shared memory: the block state of the exact operators.
#pragma once

#include <gpuprim/core/thread.cuh>
#include <gpuprim/op/exact/fixed_point.cuh>

namespace gpuprim::detail {

// Each lane has its own column of words, and so its own bank; the warps share the columns through
// atomics. Negative terms have their own sum, so that a change of sign never ripples upwards.
template <int Words>
struct shared_bins {
  // A tally is a list of integers that blocks merge by adding: the words, then each kind of `seen`.
  static constexpr int tally_size = Words + seen_kinds;
  static constexpr int sign_stride = tally_size * warp_size;

  struct alignas(16) storage {
    std::uint32_t bins[static_cast<std::size_t>(2 * sign_stride)];
  };

  std::uint32_t* column;
  std::uint32_t seen;

  GPUPRIM_DEVICE static shared_bins open(storage& memory, team block) {
    std::uint32_t* bins = memory.bins;
    for (int k = block.rank; k < 2 * sign_stride; k += block.size) bins[k] = 0;
    sync_block();
    return {bins + lane_of(block.rank), 0};
  }

  template <int N>
  GPUPRIM_DEVICE void add(const addend<N>& a) {
    std::uint32_t* bin = column + (a.negative ? sign_stride : 0) + a.first * warp_size;
    std::uint32_t carry = 0;
    GPUPRIM_UNROLL
    for (int k = 0; k < N; ++k, bin += warp_size) {
      const std::uint32_t x = a.word[k] + carry;
      carry = x < carry ? 1 : 0;
      carry += atomic_add(bin, x) > ~x ? 1 : 0;
    }
    for (; carry != 0; bin += warp_size) carry = atomic_add(bin, 1U) == ~0U ? 1 : 0;
  }

  // Calls emit(k, entry k of the block's tally) once for each k, on some thread.
  template <class Emit>
  GPUPRIM_DEVICE void close(const storage& memory, team block, const Emit& emit) {
    for (std::uint32_t rest = seen; rest != 0; rest &= rest - 1) {
      atomic_add(column + (Words + trailing_ones(~rest)) * warp_size, 1U);
    }
    sync_block();
    // Four threads add up each entry's columns.
    const auto* rows = reinterpret_cast<const uint4*>(memory.bins);
    const auto sum_of_eight = [rows](int slot) {
      const uint4 a = rows[2 * slot];
      const uint4 b = rows[2 * slot + 1];
      return std::int64_t{a.x} + a.y + a.z + a.w + (std::int64_t{b.x} + b.y + b.z + b.w);
    };
    for (int slot = block.rank; slot < round_up(4 * tally_size, warp_size); slot += block.size) {
      const bool is_entry = slot < 4 * tally_size;
      std::int64_t entry = is_entry ? sum_of_eight(slot) - sum_of_eight(slot + 4 * tally_size) : 0;
      entry += shuffle_xor(entry, 1);
      entry += shuffle_xor(entry, 2);
      if (is_entry && slot % 4 == 0) emit(slot / 4, entry);
    }
  }

  GPUPRIM_DEVICE static fixed_point<Words> state_of(const std::int64_t* tally) {
    std::uint32_t seen = 0;
    for (int kind = 0; kind < seen_kinds; ++kind) {
      seen |= tally[Words + kind] != 0 ? 1U << kind : 0U;
    }
    return fixed_point<Words>::carried([tally](int k) { return tally[k]; }, seen);
  }
};

}  // namespace gpuprim::detail
