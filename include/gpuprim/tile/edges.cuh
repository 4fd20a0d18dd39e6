// The elements on either side of a range's whole packs. An edge falls into pieces of 1, 2, 4 and 8
// elements that are each aligned, so it takes a few loads however narrow the elements are.
#pragma once

#include <gpuprim/tile/tile.cuh>

namespace gpuprim::detail {

template <class Input>
inline constexpr bool has_edges = false;
template <class T>
inline constexpr bool has_edges<span_input<T>> = size_of<T> <= 8 && alignof(T) == size_of<T>;

// Unlike find_packs, this gives a range within one pack two edges that meet at an aligned place.
template <class T>
GPUPRIM_DEVICE packed_range<int> find_edges(const span_input<T>& in, int begin, int end) {
  using read = reader<span_input<T>>;
  const int first = begin + read::lead(in, begin);
  if (first <= end) return {begin, first, first + ((end - first) & -read::width), end};
  // The highest bit in which the ends' places differ shows the best aligned place between them.
  const int differing = (begin - first) ^ (end - first);
  const int below =
      static_cast<int>(0x7fffffffU >> leading_zeros(static_cast<unsigned>(differing) | 1U));
  const int middle = end - ((end - first) & below);
  return {begin, middle, middle, end};
}

// Edge 0 lies before the packs, edge 1 after them, and any other is empty.
template <class T>
class edge {
 public:
  GPUPRIM_DEVICE edge(const span_input<T>& in, const packed_range<int>& range, int which)
      : is_head_(which == 0),
        first_(is_head_ ? range.begin : range.packs_end),
        count_(which < 2 ? (is_head_ ? range.packs_begin : range.end) - first_ : 0) {
    for_each_piece([&](auto size, int k, int at) {
      const uint4 loaded = load_bytes<decltype(size)::value * size_of<T>>(in.data + at);
      pieces_[k] = {loaded.x, loaded.y};
    });
  }

  template <class R, class State, class Indices>
  GPUPRIM_DEVICE void absorb(const R& reducer, State& state, const Indices& index_of) const {
    for_each_piece([&](auto size, int k, int at) {
      absorb_many(reducer, state, elements_in<T, decltype(size)::value>(pieces_[k]),
                  [&](int j) { return index_of(at + j); });
    });
  }

 private:
  // The larger pieces lie nearer to the packs.
  template <int K = 0, class Visit>
  GPUPRIM_DEVICE void for_each_piece(const Visit& visit) const {
    if constexpr (constexpr int size = 1 << K; size < reader<span_input<T>>::width) {
      if ((count_ & size) != 0) {
        visit(std::integral_constant<int, size>{}, K,
              first_ + (count_ & (is_head_ ? size - 1 : -2 * size)));
      }
      for_each_piece<K + 1>(visit);
    }
  }

  bool is_head_;
  int first_;
  int count_;
  batch<uint2, 4> pieces_;
};

}  // namespace gpuprim::detail
