// A thread absorbs rows that lie apart, with a state for each of a few columns.
#pragma once

#include <gpuprim/core/operator.cuh>
#include <gpuprim/tile/cursor.cuh>

namespace gpuprim::detail {

// The rows that a thread takes: every `turns`-th of the next `count`.
template <class Count>
struct row_walk {
  Count count;
  int turns;
  std::int64_t index;  // of the first
  std::int64_t step;   // between the indices of those that it takes
};

// Absorbs rows that were loaded, of which only the first so many columns are real.
template <int Rows, class R, class T, int Width>
GPUPRIM_DEVICE void absorb_rows(const R& reducer, batch<identity_t<R>, Width>& states, int columns,
                                const batch<T, Width>* loaded, std::int64_t index,
                                std::int64_t step) {
  GPUPRIM_UNROLL
  for (int c = 0; c < Width; ++c) {
    const auto xs = batch_of<T, Rows>([&](int r) { return loaded[r][c]; });
    if (c < columns) absorb_many(reducer, states[c], xs, [&](int r) { return index + r * step; });
  }
}

// The same where the walk, which is not empty, may end before them.
template <int Rows, class R, class T, int Width>
GPUPRIM_DEVICE void absorb_some_rows(const R& reducer, batch<identity_t<R>, Width>& states,
                                     int columns, const batch<T, Width>* loaded,
                                     row_walk<int> walk) {
  const bool has_all = (Rows - 1) * walk.turns < walk.count;
  if (has_all) return absorb_rows<Rows>(reducer, states, columns, loaded, walk.index, walk.step);
  GPUPRIM_UNROLL
  for (int r = 0; r < Rows - 1; ++r) {
    if (r > 0 && r * walk.turns >= walk.count) break;
    absorb_rows<1>(reducer, states, columns, loaded + r, walk.index + r * walk.step, walk.step);
  }
}

// Loads and absorbs the walk's rows, from element `first` on and `stride` apart.
template <int AtOnce, class Input, class R, int Width>
GPUPRIM_DEVICE void absorb_columns(const Input& in, const R& reducer,
                                   batch<identity_t<R>, Width>& states, std::int64_t first,
                                   std::int64_t stride, row_walk<std::int64_t> walk) {
  using T = typename Input::value_type;
  using through = walk_in<Input>;
  auto row = through::at(in, first);
  const auto step = through::step_of(in, stride, 0);
  GPUPRIM_NO_UNROLL
  for (; walk.count > (AtOnce - 1) * walk.turns; walk.count -= AtOnce * walk.turns) {
    const auto loaded = batch_of<batch<T, Width>, AtOnce>([&](int r) {
      if (r > 0) through::advance(row, step);
      return through::template columns<Width>(in, row);
    });
    start_loads_now();
    absorb_rows<AtOnce>(reducer, states, Width, &loaded[0], walk.index, walk.step);
    through::advance(row, step);
    walk.index += AtOnce * walk.step;
  }

  // The rest are loaded together too, but absorbed in small groups to keep the code short.
  constexpr int few = min_of(AtOnce, 16 / Width);
  constexpr int group = min_of(few, 4);
  GPUPRIM_NO_UNROLL
  for (auto left = static_cast<int>(walk.count); left > 0;) {
    batch<batch<T, Width>, few> loaded;
    GPUPRIM_UNROLL
    for (int r = 0; r < few; ++r) {
      if (r * walk.turns < left) loaded[r] = through::template columns<Width>(in, row);
      through::advance(row, step);
    }
    start_loads_now();
    // The loop shifts the rows along, because indexing them would move them out of registers.
    GPUPRIM_NO_UNROLL
    for (int done = 0; done < few && left > 0; done += group, left -= group * walk.turns) {
      absorb_some_rows<group>(reducer, states, Width, &loaded[0],
                              {left, walk.turns, walk.index, walk.step});
      GPUPRIM_UNROLL
      for (int r = 0; r + group < few; ++r) loaded[r] = loaded[r + group];
      walk.index += group * walk.step;
    }
  }
}

}  // namespace gpuprim::detail
