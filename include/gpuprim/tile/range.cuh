// A team of a warp's lanes, a power of two of them, reduces a range of elements.
#pragma once

#include <gpuprim/collective/warp.cuh>
#include <gpuprim/tile/absorb.cuh>

namespace gpuprim::detail {

// The elements on either side of a range's whole packs are its edges. One falls into aligned pieces
// of 1, 2, 4 and 8 elements, so it takes a few loads however narrow the elements are.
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

// Whether a warp's teams all make a call at once. Shuffles within only some lanes are slower.
enum class teams { together, apart };

// The lanes absorb a blocked tile and merge in order, again and again. The first one gets it all.
template <teams Teams, class Input, class R, class State, class Index>
GPUPRIM_DEVICE void absorb_in_order(const Input& in, const R& reducer, State& state, Index begin,
                                    Index end, team lanes, index_map index_of) {
  using read = reader<Input>;
  constexpr int size = batch_size<read>;
  const unsigned mask = Teams == teams::together
                            ? all_lanes
                            : lane_mask(lane_of(linear_block().rank) - lanes.rank, lanes.size);
  // Starting a little early puts every other boundary at the start of a pack.
  Index round = begin - (-read::lead(in, begin) & (read::width - 1));
  GPUPRIM_NO_UNROLL
  while (Teams == teams::together ? ballot(all_lanes, round < end) != 0 : round < end) {
    const Index first = round + lanes.rank * size;
    State mine = reducer.identity();
    absorb_tiles(in, reducer, mine, clamped(first, begin, end), min_of(first + size, end), {{0, 1}},
                 index_of);
    mine = merge_lanes(reducer, mine, lanes, mask);
    if (lanes.rank == 0) state = reducer.merge(state, mine);
    round = min_of(round + lanes.size * size, end);
  }
}

// Afterwards the team's states, merged in rank order, cover [begin, end).
template <teams Teams, reuse Reuse = reuse::possible, class Input, class R, class State>
GPUPRIM_DEVICE void absorb_range(const Input& in, const R& reducer, State& state, int begin,
                                 int end, team lanes, index_map index_of) {
  if constexpr (!is_commutative<R>) {
    absorb_in_order<Teams>(in, reducer, state, begin, end, lanes, index_of);
  } else if constexpr (has_edges<Input>) {
    const packed_range<int> range = find_edges(in, begin, end);
    edge<typename Input::value_type> mine(in, range, lanes.rank);
    absorb_packs<Reuse>(in, reducer, state, range, {lanes}, index_of);
    GPUPRIM_NO_UNROLL
    for (bool has_both = lanes.size == 1 && range.packs_end < end;; has_both = false) {
      mine.absorb(reducer, state, index_of);
      if (!has_both) break;
      mine = {in, range, 1};
    }
  } else {
    absorb_tiles<Reuse>(in, reducer, state, begin, end, {lanes}, index_of);
  }
}

// The warp's teams each reduce a range. A team's first lane gets the state.
template <reuse Reuse = reuse::possible, class Input, class R>
GPUPRIM_DEVICE identity_t<R> reduce_range(const Input& in, const R& reducer, int begin, int end,
                                          team lanes, index_map index_of) {
  identity_t<R> state = reducer.identity();
  absorb_range<teams::together, Reuse>(in, reducer, state, begin, end, lanes, index_of);
  return is_commutative<R> ? merge_teams(reducer, state, lanes) : state;
}

}  // namespace gpuprim::detail
