// Loads and stores of several elements at once, 16 bytes to an instruction where the type allows.
#pragma once

#include <gpuprim/core/elements.cuh>
#include <gpuprim/tuning/kernels.cuh>

namespace gpuprim::detail {

// The fewest elements that fill whole words of so many bytes.
template <class T>
GPUPRIM_HOST_DEVICE constexpr int elements_to_fill(int word_bytes) {
  return word_bytes / min_of(word_bytes, lowest_bit(size_of<T>));
}

// A type moves 16-byte words, unless so many of its elements would not fit in registers.
template <class T>
inline constexpr int widest_pack =
    elements_to_fill<T>(16) * size_of<T> <= batch_bytes ? elements_to_fill<T>(16) : 1;

// Stands for elements that are not loaded as packs. They take a register, and suit any width.
struct computed {
  std::uint32_t word;
};
template <>
inline constexpr int widest_pack<computed> = 16;

// Elements to a pack, for arrays of these types that advance together.
template <class... Ts>
constexpr int choose_pack_width() {
  int width = (std::is_same_v<Ts, computed> && ...) ? 1 : 16;
  ((width = min_of(width, widest_pack<Ts>)), ...);
  // Those of very many arrays must still fit in registers together.
  while (width > 1 && width * (0 + ... + size_of<Ts>) > most_pack_bytes) width /= 2;
  ((width = max_of(width, elements_to_fill<Ts>(4))), ...);
  return width;
}

// The bytes of `packed`, which stay in whole words until here.
template <class Elements, class Packed>
GPUPRIM_DEVICE Elements unpacked(const Packed& packed) {
  auto words = from_bytes_of<batch<std::uint32_t, word_count<Packed>>>(packed);
  GPUPRIM_UNROLL
  for (int k = 0; k < word_count<Packed>; ++k) use_only_from_here(words[k]);
  return from_bytes_of<Elements>(words);
}

// Moves the words down by `shift` bytes, which is below Limit and a multiple of Grain.
template <int Limit, int Grain, int Step = power_of_two_above(Limit) / 8, int Count>
GPUPRIM_DEVICE void drop_bytes(batch<std::uint32_t, Count>& words, [[maybe_unused]] int shift) {
  if constexpr (Step > 0 && 4 * Step >= Grain) {
    words = batch_of<std::uint32_t, Count>([&](int k) {
      // By value: a choice between two references would move the words out of registers.
      const std::uint32_t later = words[min_of(k + Step, Count - 1)];
      const std::uint32_t own = words[k];
      return (shift & 4 * Step) != 0 ? later : own;
    });
    drop_bytes<Limit, Grain, Step / 2>(words, shift);
  } else if constexpr (Grain < 4) {
    GPUPRIM_UNROLL
    for (int k = 0; k < Count; ++k) {
      const unsigned bits = 8 * (static_cast<unsigned>(shift) % 4);
      words[k] = funnel_right(words[k], words[min_of(k + 1, Count - 1)], bits);
    }
  }
}

// Whether another load may want the rest of a cache line that a warp reads.
enum class reuse { possible, none };

template <class T, int Width>
struct pack {
  static constexpr int bytes = Width * size_of<T>;
  static constexpr int word_bytes = min_of(16, lowest_bit(bytes));
  static constexpr int words = bytes / word_bytes;
  static constexpr int grain = min_of(word_bytes, lowest_bit(size_of<T>));
  // False for struct {float a, b;}, which can lie so that no element starts a word.
  static constexpr bool always_aligns = static_cast<int>(alignof(T)) >= grain;
  using word = word_of_size<word_bytes>;

  // How many bytes past the start of a word `first` lies.
  GPUPRIM_DEVICE static int offset(const T* first) {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(first) % word_bytes);
  }

  // How many elements to skip for one to start a word and, if possible, a multiple of `alignment`
  // bytes.
  GPUPRIM_DEVICE static int lead(const T* first, int alignment) {
    constexpr int odd = size_of<T> / lowest_bit(size_of<T>) % 16;
    const int boundary = size_of<T> == grain ? max_of(alignment, word_bytes) : word_bytes;
    const int gap = static_cast<int>(0 - reinterpret_cast<std::uintptr_t>(first)) & (boundary - 1);
    // An odd number's cube is its inverse modulo 16.
    return (gap / grain * (odd * odd * odd)) & (boundary / grain - 1);
  }

  template <reuse Reuse, bool IsAligned = true>
  GPUPRIM_DEVICE static batch<T, Width> load(const T* first) {
    [[maybe_unused]] const auto* from = reinterpret_cast<const word*>(first);
    if constexpr (!IsAligned && static_cast<int>(alignof(T)) < word_bytes) {
      return elements_in<T, Width>(load_shifted(first));
    } else if constexpr (Reuse == reuse::none && bytes == 16) {
      return elements_in<T, Width>(load_once(from));
    } else {
      const auto loaded = batch_of<word, words>([&](int k) { return from[k]; });
      // The compiler would split words into bytes at once, and put them together again for use.
      return sizeof(T) == 1 && !std::is_same_v<T, bool> ? unpacked<batch<T, Width>>(loaded)
                                                        : elements_in<T, Width>(loaded);
    }
  }

  // From any address: loads the words that cover the pack, and shifts it to their front. It reads
  // up to 15 bytes on either side. There is no branch, which would hold up the loads that follow.
  GPUPRIM_DEVICE static auto load_shifted(const T* first) {
    const int shift = offset(first);
    const auto* from = reinterpret_cast<const word*>(reinterpret_cast<const char*>(first) - shift);
    constexpr int count = (bytes + word_bytes) / 4;
    auto parts = from_bytes_of<batch<std::uint32_t, count>>(batch_of<word, words + 1>(
        [&](int k) { return k < words || shift != 0 ? from[k] : word{}; }));
    drop_bytes<word_bytes, alignof(T)>(parts, shift);
    return parts;
  }

  GPUPRIM_DEVICE static void store(T* first, const batch<T, Width>& xs) {
    store_in_words<word>(first, xs);
  }
};

}  // namespace gpuprim::detail
