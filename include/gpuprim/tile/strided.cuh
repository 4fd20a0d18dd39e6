// A thread absorbs rows that lie apart, with a state for each of a few columns.
#pragma once

#include <gpuprim/core/operator.cuh>
#include <gpuprim/tile/packs.cuh>

namespace gpuprim::detail {

// With narrow loads, a warp reads only a short piece of each row, so L2 fetches more around it.
template <int Width, class T>
GPUPRIM_DEVICE batch<T, Width> load_columns(const T* first) {
  constexpr int bytes = Width * size_of<T>;
  constexpr bool is_word = bytes == lowest_bit(bytes) && (Width > 1 || alignof(T) == bytes);
  if constexpr (is_word && bytes == 16) {
    return pack<T, Width>::template load<reuse::none>(first);
  } else if constexpr (is_word && bytes < 16) {
    return elements_in<T, Width>(load_bytes<bytes>(first));
  } else {
    return batch_of<T, Width>([&](int c) { return load_element(first + c); });
  }
}

// The rows that a thread takes: every `turns`-th of the next `count`.
struct row_walk {
  std::int64_t count;
  int turns;
  std::int64_t index;  // of the first
  std::int64_t step;   // between the indices of those that it takes
};

// next_row() loads a row and moves on. Only the first `columns` of each row are real.
template <int AtOnce, class R, int Width, class NextRow>
GPUPRIM_DEVICE void absorb_rows(const R& reducer, batch<identity_t<R>, Width>& states, int columns,
                                row_walk rows, const NextRow& next_row) {
  using row = decltype(next_row());
  using T = bare_t<decltype(next_row()[0])>;
  const auto absorb_first = [&](auto count, const row* loaded) {
    GPUPRIM_UNROLL
    for (int c = 0; c < Width; ++c) {
      const auto xs = batch_of<T, decltype(count)::value>([&](int r) { return loaded[r][c]; });
      const auto index_of = [&](int r) { return rows.index + r * rows.step; };
      if (c < columns) absorb_many(reducer, states[c], xs, index_of);
    }
    rows.index += decltype(count)::value * rows.step;
  };

  GPUPRIM_NO_UNROLL
  for (; rows.count > (AtOnce - 1) * rows.turns; rows.count -= AtOnce * rows.turns) {
    const auto loaded = batch_of<row, AtOnce>([&](int) { return next_row(); });
    start_loads_now();
    absorb_first(std::integral_constant<int, AtOnce>{}, &loaded[0]);
  }

  // The rest are loaded together too, but absorbed in small groups to keep the code short.
  constexpr int few = min_of(AtOnce, 16 / Width);
  constexpr int group = min_of(few, 4);
  GPUPRIM_NO_UNROLL
  for (auto left = static_cast<int>(rows.count); left > 0;) {
    batch<row, few> loaded;
    GPUPRIM_UNROLL
    for (int r = 0; r < few; ++r) {
      if (r * rows.turns < left) loaded[r] = next_row();
    }
    start_loads_now();
    // The loop shifts the rows along, because indexing them would move them out of registers.
    GPUPRIM_NO_UNROLL
    for (int done = 0; done < few && left > 0; done += group, left -= group * rows.turns) {
      if (AtOnce > group && (group - 1) * rows.turns < left) {
        absorb_first(std::integral_constant<int, group>{}, &loaded[0]);
      } else {
        GPUPRIM_UNROLL
        for (int r = 0; r < group - 1; ++r) {
          if (r * rows.turns >= left) break;
          absorb_first(std::integral_constant<int, 1>{}, &loaded[r]);
        }
      }
      GPUPRIM_UNROLL
      for (int r = 0; r + group < few; ++r) loaded[r] = loaded[r + group];
    }
    if (AtOnce == few) break;
  }
}

}  // namespace gpuprim::detail
