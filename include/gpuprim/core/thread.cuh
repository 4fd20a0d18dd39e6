// Where a thread is, and shuffles of values of any type.
#pragma once

#include <gpuprim/core/utility.cuh>
#include <gpuprim/platform/intrinsics.cuh>

namespace gpuprim::detail {

inline constexpr int warp_size = 32;
inline constexpr int most_threads = 1024;
inline constexpr int most_warps = most_threads / warp_size;
inline constexpr int most_cluster_blocks = 8;  // on every GPU that has clusters
inline constexpr unsigned all_lanes = ~0U;

// Some threads that share a task, and this thread's place among them.
struct team {
  int rank;
  int size;
};

// For a user's kernel, whose blocks and grid may have any shape.
GPUPRIM_DEVICE team this_block() {
  return {static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x),
          static_cast<int>(blockDim.x * blockDim.y * blockDim.z)};
}
GPUPRIM_DEVICE std::int64_t block_in_grid() {
  return (std::int64_t{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}
GPUPRIM_DEVICE std::int64_t blocks_in_grid() {
  return std::int64_t{gridDim.x} * gridDim.y * gridDim.z;
}
GPUPRIM_DEVICE std::int64_t thread_in_grid() {
  return block_in_grid() * this_block().size + this_block().rank;
}

// For the library's kernels, which have one dimension.
GPUPRIM_DEVICE team linear_block() {
  return {static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x)};
}
GPUPRIM_DEVICE team linear_grid() {
  return {static_cast<int>(blockIdx.x), static_cast<int>(gridDim.x)};
}

GPUPRIM_DEVICE int lane_of(int thread) { return thread & (warp_size - 1); }
GPUPRIM_DEVICE int warp_of(int thread) { return thread >> 5; }

// How many lanes in a row, from the first, are in the mask.
GPUPRIM_DEVICE int trailing_ones(unsigned mask) { return count_ones(mask & ~(mask + 1)); }

// For a power of two.
GPUPRIM_DEVICE int log2_of(int power) { return count_ones(static_cast<unsigned>(power) - 1); }

// `count` lanes from `first` on.
GPUPRIM_DEVICE unsigned lane_mask(int first, int count) {
  return (all_lanes >> (warp_size - count)) << first;
}

template <class T, class Move>
GPUPRIM_DEVICE T shuffle_words(const T& value, const Move& move) {
  words_of<T> words(value);
  GPUPRIM_UNROLL
  for (int k = 0; k < word_count<T>; ++k) words.word[k] = move(words.word[k]);
  return words.value();
}
template <class T>
GPUPRIM_DEVICE T shuffle(unsigned mask, const T& value, int lane) {
  return shuffle_words(value, [=](std::uint32_t word) { return shuffle_word(mask, word, lane); });
}
template <class T>
GPUPRIM_DEVICE T shuffle_down(unsigned mask, const T& value, int distance) {
  return shuffle_words(value,
                       [=](std::uint32_t word) { return shuffle_word_down(mask, word, distance); });
}
template <class T>
GPUPRIM_DEVICE T shuffle_up(unsigned mask, const T& value, int distance) {
  return shuffle_words(value,
                       [=](std::uint32_t word) { return shuffle_word_up(mask, word, distance); });
}
template <class T>
GPUPRIM_DEVICE T shuffle_xor(const T& value, int bits) {
  return shuffle_words(value,
                       [=](std::uint32_t word) { return shuffle_word_xor(all_lanes, word, bits); });
}

// Every lane of a full warp gets the total, provided that join(a, b) and join(b, a) are the same.
template <class T, class Join>
GPUPRIM_DEVICE T butterfly(T value, const Join& join) {
  GPUPRIM_UNROLL
  for (int bits = 1; bits < warp_size; bits *= 2) {
    value = join(value, shuffle_xor(value, bits));
  }
  return value;
}

}  // namespace gpuprim::detail
