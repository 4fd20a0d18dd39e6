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

// Elements to a pack, for arrays of these types that advance together.
template <class... Ts>
constexpr int choose_pack_width() {
  int width = 16;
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
  using word = std::conditional_t<word_bytes == 16, uint4,
                                  std::conditional_t<word_bytes == 8, uint2, std::uint32_t>>;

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
    drop_words_if<2>(parts, shift);
    drop_words_if<1>(parts, shift);
    if constexpr (alignof(T) < 4) {
      GPUPRIM_UNROLL
      for (int k = 0; k < bytes / 4; ++k) {
        parts[k] = funnel_right(parts[k], parts[k + 1], 8 * (static_cast<unsigned>(shift) % 4));
      }
    }
    return parts;
  }

  GPUPRIM_DEVICE static void store(T* first, const batch<T, Width>& xs) {
    const auto values = from_bytes_of<batch<word, words>>(xs);
    GPUPRIM_UNROLL
    for (int k = 0; k < words; ++k) store_word(reinterpret_cast<word*>(first) + k, values[k]);
  }

 private:
  // Moves the words down by Step if the shift, in bytes, has that bit.
  template <int Step, int Count>
  GPUPRIM_DEVICE static void drop_words_if(batch<std::uint32_t, Count>& parts, int shift) {
    if constexpr (4 * Step < word_bytes && 4 * Step >= static_cast<int>(alignof(T))) {
      parts = batch_of<std::uint32_t, Count>([&](int k) {
        // By value: a choice between two references would move the words out of registers.
        const std::uint32_t later = parts[min_of(k + Step, Count - 1)];
        const std::uint32_t own = parts[k];
        return (shift & 4 * Step) != 0 ? later : own;
      });
    }
  }
};

}  // namespace gpuprim::detail
