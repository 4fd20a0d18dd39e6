// Turns memory into elements, and back. Only bools need care: masks from other programs hold any
// bytes, of which all but zero are true, while the compiler takes a bool for 0 or 1.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/platform/intrinsics.cuh>

namespace gpuprim::detail {

template <class T>
GPUPRIM_DEVICE T load_element(const T* element) {
  return *element;
}
GPUPRIM_DEVICE bool load_element(const bool* element) {
  return *reinterpret_cast<const unsigned char*>(element) != 0;
}

// The first N elements of words that were loaded.
template <class T, int N, class Words>
GPUPRIM_DEVICE batch<T, N> elements_in(const Words& loaded) {
  if constexpr (std::is_same_v<T, bool>) {
    const auto words = from_bytes_of<batch<std::uint32_t, divide_up(N, 4)>>(loaded);
    return from_bytes_of<batch<T, N>>(batch_of<std::uint32_t, divide_up(N, 4)>([&](int k) {
      // Any of a byte's low seven bits carries into its top one.
      const std::uint32_t tops = ((words[k] & 0x7f7f7f7fU) + 0x7f7f7f7fU) | words[k];
      std::uint32_t bools = (tops & 0x80808080U) >> 7U;
      use_only_from_here(bools);  // or the compiler would work on each byte in a register
      return bools;
    }));
  } else {
    return from_bytes_of<batch<T, N>>(loaded);
  }
}

// What one instruction loads or stores, of 1 to 16 bytes.
template <int Bytes>
using word_of_size =
    std::conditional_t<Bytes == 16, uint4,
                       std::conditional_t<Bytes == 8, uint2, unsigned_of_size<std::size_t{Bytes}>>>;

template <class Word, class Value>
GPUPRIM_DEVICE void store_in_words(void* address, const Value& value) {
  constexpr int count = size_of<Value> / size_of<Word>;
  const auto words = from_bytes_of<batch<Word, count>>(value);
  GPUPRIM_UNROLL
  for (int k = 0; k < count; ++k) store_word(static_cast<Word*>(address) + k, words[k]);
}

}  // namespace gpuprim::detail
