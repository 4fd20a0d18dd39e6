// The emulator's version of include/gpuprim/platform/intrinsics.cuh.
#pragma once

#include <gpuprim/platform/arithmetic.cuh>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>

namespace gpuprim::detail {

inline void sync_block() { emulator::meet_block(false); }
inline bool sync_block_any(bool vote) { return emulator::meet_block(vote); }
inline void sync_lanes(unsigned mask) { emulator::meet_lanes(mask, 0); }
using emulator::converged_lanes;
inline unsigned ballot(unsigned mask, bool vote) {
  const auto& votes = emulator::meet_lanes(mask, vote ? 1U << emulator::lane() : 0);
  unsigned lanes = 0;
  for (unsigned k = 0; k < 32; ++k) lanes |= votes[k] & mask & 1U << k;
  return lanes;
}

inline std::uint32_t shuffle_word(unsigned mask, std::uint32_t word, int lane) {
  return emulator::meet_lanes(mask, word)[static_cast<unsigned>(lane) % 32];
}
inline std::uint32_t shuffle_word_down(unsigned mask, std::uint32_t word, int distance) {
  const int lane = static_cast<int>(emulator::lane());
  return shuffle_word(mask, word, lane + distance < 32 ? lane + distance : lane);
}
inline std::uint32_t shuffle_word_up(unsigned mask, std::uint32_t word, int distance) {
  const int lane = static_cast<int>(emulator::lane());
  return shuffle_word(mask, word, lane >= distance ? lane - distance : lane);
}
inline std::uint32_t shuffle_word_xor(unsigned mask, std::uint32_t word, int bits) {
  return shuffle_word(mask, word, static_cast<int>(emulator::lane()) ^ bits);
}
inline std::uint32_t warp_add(std::uint32_t word) {
  const auto& words = emulator::meet_lanes(~0U, word);
  return std::accumulate(words.begin(), words.end(), 0U);
}
inline std::uint32_t warp_max(std::uint32_t word) {
  const auto& words = emulator::meet_lanes(~0U, word);
  return *std::max_element(words.begin(), words.end());
}

inline void* dynamic_shared_memory() { return emulator::dynamic_shared_memory(); }
template <class T>
T& static_shared_memory() {
  static const char key = 0;
  return *static_cast<T*>(emulator::shared_memory(&key, sizeof(T)));
}

template <int Bytes>
uint4 load_bytes(const void* address) {
  if (reinterpret_cast<std::uintptr_t>(address) % Bytes != 0) std::abort();
  uint4 x{};
  std::memcpy(&x, address, Bytes);
  return x;
}
template <class Word>
void store_word(Word* word, Word x) {
  *word = x;
}
template <int Bytes = 16>
void start_copy_to_shared(void* to, const void* from) {
  if (reinterpret_cast<std::uintptr_t>(to) % Bytes != 0) std::abort();
  const uint4 word = load_bytes<Bytes>(from);
  std::memcpy(to, &word, Bytes);
}
inline void finish_copies_to_shared() {}
template <class T>
void step_pointer(const T*& pointer, std::int64_t count) {
  pointer += count;
}
inline void start_loads_now() {}
inline void use_only_from_here(std::uint32_t&) {}
inline void keep_memory_order() {}
inline uint4 load_once(const uint4* word) { return *word; }

inline std::uint32_t atomic_add(std::uint32_t* word, std::uint32_t x) {
  return emulator::atomically(*word, [x](std::uint32_t old) { return old + x; });
}
inline std::uint32_t atomic_add_acq_rel(std::uint32_t* word, std::uint32_t x) {
  return atomic_add(word, x);
}
inline void fence() {}
inline void atomic_add(std::uint64_t* word, std::uint64_t x) {
  emulator::atomically(*word, [x](std::uint64_t old) { return old + x; });
}
inline std::uint64_t atomic_exchange(std::uint64_t* word, std::uint64_t x) {
  return emulator::atomically(*word, [x](std::uint64_t) { return x; });
}
inline void atomic_or(std::uint32_t* word, std::uint32_t x) { *word |= x; }
inline void store_relaxed(std::uint64_t* word, std::uint64_t x) { atomic_exchange(word, x); }
inline std::uint64_t load_relaxed(const std::uint64_t* word) { return *word; }
inline std::uint32_t load_acquire(const std::uint32_t* word) { return *word; }
template <class Condition>
void poll_until(const Condition& holds) {
  emulator::wait_until(holds);
}
inline void store_for_host(std::uint64_t* word, std::uint64_t x) { *word = x; }
inline void release_to_host(std::uint64_t* word, std::uint64_t x) { *word = x; }

// These touch the memory, so that ASan checks the addresses.
inline void prefetch_sector(const void* address) {
  static_cast<void>(*static_cast<const volatile char*>(address));
}
inline void prefetch_by_warp(const void* first, const void* last) {
  if (first >= last) return;
  prefetch_sector(first);
  prefetch_sector(static_cast<const char*>(last) - 1);
}

inline void wait_for_previous_kernel() {}
inline void let_next_kernel_start() {}

inline void abort_kernel() { std::abort(); }

}  // namespace gpuprim::detail
