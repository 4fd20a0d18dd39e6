// One thread absorbs a range so short that it should not be cut at the starts of packs.
#pragma once

#include <gpuprim/tile/range.cuh>

namespace gpuprim::detail {

// Absorbs the first `count` of N elements, which are fewer than all, as a piece for each set bit.
// Narrow elements stay in their words.
template <class T, int N, class R, class State, class Words>
GPUPRIM_DEVICE void absorb_first(const R& reducer, State& state, const Words& words, int count,
                                 index_map index_of) {
  if constexpr (constexpr int half = N / 2; half > 0) {
    constexpr int bytes = half * size_of<T>;
    const bool has_half = (count & half) != 0;
    if (has_half) absorb_many(reducer, state, elements_in<T, half>(words), index_of);
    const auto rest = batch_of<std::uint32_t, divide_up(bytes, 4)>([&](int k) {
      const std::uint32_t own = words[k];
      const std::uint32_t later = words[k + bytes / 4] >> (bytes % 4 * 8);
      return has_half ? later : own;
    });
    absorb_first<T, half>(reducer, state, rest, count, {index_of(count & half), index_of.step});
  }
}

// Loads all of fewer than N elements before it absorbs any, as a piece for each set bit.
template <int N, class Input, class R, class State>
GPUPRIM_DEVICE void absorb_few(const Input& in, const R& reducer, State& state, int begin, int end,
                               index_map index_of) {
  if constexpr (constexpr int half = N / 2; half > 0) {
    using T = typename Input::value_type;
    const bool has_half = end - begin >= half;
    const int middle = has_half ? end - half : end;
    batch<T, half> xs;
    if (has_half) xs = batch_of<T, half>([&](int k) { return in.at(middle + k); });
    absorb_few<half>(in, reducer, state, begin, middle, index_of);
    if (has_half) absorb_many(reducer, state, xs, [&](int k) { return index_of(middle + k); });
  } else {
    start_loads_now();
  }
}

// Single loads of narrow elements would be too many, so those come in shifted packs.
template <class Input>
inline constexpr bool has_tiny_packs = has_edges<Input> && reader<Input>::element_bytes < 4;
template <class Input>
inline constexpr int tiny_length =
    has_tiny_packs<Input> ? batch_size<reader<Input>> : clamped(batch_size<reader<Input>>, 2, 8);

// Tiny ranges of narrow elements keep too few bytes in flight, so a warp fetches a sector for each
// lane from `next` on.
template <class Input>
GPUPRIM_DEVICE void prefetch_tiny([[maybe_unused]] const Input& in, [[maybe_unused]] int next,
                                  [[maybe_unused]] int lane) {
  if constexpr (has_tiny_packs<Input>) {
    const int i = next + lane * (sector_bytes / reader<Input>::element_bytes);
    if (i < in.size) prefetch_sector(in.data + i);
  }
}

// The range is shorter than tiny_length.
template <class Input, class R, class State>
GPUPRIM_DEVICE void absorb_tiny(const Input& in, const R& reducer, State& state, int begin, int end,
                                index_map index_of) {
  if constexpr (has_tiny_packs<Input>) {
    using T = typename Input::value_type;
    constexpr int width = reader<Input>::width;
    using packed = batch<std::uint32_t, word_count<batch<T, width>>>;
    GPUPRIM_NO_UNROLL
    for (int i = begin; i < end; i += width) {
      const bool has_margins = i >= width && i <= in.size - 2 * width;
      const packed words = has_margins
                               ? from_bytes_of<packed>(pack<T, width>::load_shifted(in.data + i))
                               : from_bytes_of<packed>(load_clamped<width>(in, i, i, end));
      const index_map from_here{index_of(i), index_of.step};
      if (end - i < width) return absorb_first<T, width>(reducer, state, words, end - i, from_here);
      absorb_many(reducer, state, elements_in<T, width>(words), from_here);
    }
  } else {
    absorb_few<tiny_length<Input>>(in, reducer, state, begin, end, index_of);
  }
}

}  // namespace gpuprim::detail
