// A thread absorbs some of the elements of a box in shared memory.
#pragma once

#include <gpuprim/algorithm/axes/box.cuh>
#include <gpuprim/core/elements.cuh>
#include <gpuprim/core/operator.cuh>
#include <gpuprim/tuning/plan.cuh>

namespace gpuprim::detail {

struct fetched_box {
  const unsigned char* memory;
  int first;  // byte
  box_ends ends;
};

// Iterations of a nest over elements, from `next` up to `end` and `gap` apart. The nest starts at
// this byte, counted from its result's first, and at this index.
struct box_walk {
  int next;
  int end;
  int gap;
  int byte;
  std::int64_t index;
};

// If order does not matter, a thread walks along only the longest loop, which takes one addition
// for each element. Such a walk is a strand.
struct box_strands {
  int place = 0;  // of the loop in `starts` that counts the strands that take turns
  box_nest starts;

  GPUPRIM_DEVICE box_walk at(int i, box_ends ends, box_walk whole) const {
    GPUPRIM_NO_UNROLL
    for (int d = 0; d < starts.count; ++d) {
      const small_divisor side = starts.loop[d].side(ends);
      const int outer = side.rounds_in(i);
      const int here = i - outer * side.length;
      if (d == place) {
        whole.next = here;
        whole.gap = side.length;
      }
      whole.byte += here * starts.loop[d].pitch;
      whole.index += here * starts.loop[d].step;
      i = outer;
    }
    return whole;
  }
};

// Leaves in `elements` only the loops along which so many threads walk.
inline box_strands cut_into_strands(box_nest& elements, int threads,
                                    const tuning::for_boxes& tune) {
  box_strands strands{0, elements};
  int volume = 1;
  box_loop longest;
  for (int d = 0; d < elements.count; ++d) {
    volume *= elements.loop[d].usual.length;
    if (elements.loop[d].usual.length <= longest.usual.length) continue;
    longest = elements.loop[d];
    strands.place = d;
  }
  const int side = longest.usual.length;
  // If no loop is long, a walk goes through them all.
  if (side < tune.least_strand) return {0, {1, {{threads, threads}}}};
  const int turns = max_of(threads * side / volume, 1);
  strands.starts.loop[strands.place] = {turns, turns};
  elements = {1, {longest}};
  return strands;
}

template <class T>
inline constexpr int longest_box_batch = power_of_two_below(min_of(batch_bytes / size_of<T>, 16));
template <class T>
inline constexpr int short_box_batch = min_of(longest_box_batch<T>, thin_batch);

// For the first `count` results, which start at these bytes: in batches of N, then in short ones,
// and then the rest singly.
template <class T, int N, class R, int Results>
GPUPRIM_DEVICE void absorb_walk(const R& reducer, batch<identity_t<R>, Results>& states, int count,
                                const fetched_box& box, const batch<int, Results>& results,
                                const box_nest& nest, box_walk walk) {
  const auto has = [&](int k) { return walk.next + k * walk.gap < walk.end; };
  const auto index_of = [&](int k) {
    return walk.index + nest.locate<1>(walk.next + k * walk.gap, 0, box.ends).position[0];
  };
  const auto locate = [&] {
    return nest.locate<N>(walk.next, walk.gap, box.ends, box.first + walk.byte + results[0]).byte;
  };
  const auto load = [&](int c, int byte) {
    return load_element(reinterpret_cast<const T*>(box.memory + (byte + results[c] - results[0])));
  };

  GPUPRIM_NO_UNROLL
  for (; has(N - 1); walk.next += N * walk.gap) {
    const batch<int, N> bytes = locate();
    GPUPRIM_UNROLL
    for (int c = 0; c < Results; ++c) {
      if (c > 0 && c >= count) break;
      const auto xs = batch_of<T, N>([&](int k) { return load(c, bytes[k]); });
      absorb_many(reducer, states[c], xs, index_of);
    }
  }
  if constexpr (N > short_box_batch<T>) {
    absorb_walk<T, short_box_batch<T>>(reducer, states, count, box, results, nest, walk);
  } else if (N > 1 && has(0)) {
    const batch<int, N> bytes = locate();
    GPUPRIM_UNROLL
    for (int k = 0; k < N - 1; ++k) {
      if (k > 0 && !has(k)) break;
      const std::int64_t index = index_of(k);
      GPUPRIM_UNROLL
      for (int c = 0; c < Results; ++c) {
        if (c == 0 || c < count) absorb_one(reducer, states[c], load(c, bytes[k]), index);
      }
    }
  }
}

}  // namespace gpuprim::detail
