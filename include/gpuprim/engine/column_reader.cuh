// A thread absorbs its share of the rows of a pack of columns.
#pragma once

#include <gpuprim/engine/columns_plan.cuh>

namespace gpuprim::detail {

// Each row takes at least one register. With more than these, loaded rows would spill.
template <class T, int Width, int State>
GPUPRIM_HOST_DEVICE constexpr int most_rows_at_once() {
  if (State > 32 || (sizeof(T) == 1 && Width > 1 && State > 8)) return 8;
  return State > 8 || sizeof(T) == 1 ? 16 : 32;
}

template <class T, int Width, class R>
inline constexpr int rows_per_batch = power_of_two_below(
    min_of(64 / (Width * size_of<T>), most_rows_at_once<T, Width, size_of<identity_t<R>>>()));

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

// Row r has the index index + r * step.
template <int Rows, class R, class T, int Width>
GPUPRIM_DEVICE void absorb_loaded(const R& reducer, batch<identity_t<R>, Width>& states,
                                  const batch<T, Width>* rows, std::int64_t index,
                                  std::int64_t step) {
  GPUPRIM_UNROLL
  for (int c = 0; c < Width; ++c) {
    absorb_many(reducer, states[c], batch_of<T, Rows>([&](int r) { return rows[r][c]; }),
                [&](int r) { return index + r * step; });
  }
}

// Absorbs every `turns`-th of `count` rows, from `row` on, which has `index`.
template <class T, int Width, class R>
GPUPRIM_DEVICE void absorb_rows(const R& reducer, batch<identity_t<R>, Width>& states, const T* row,
                                const dimension& rows, std::int64_t index, std::int64_t count,
                                int turns, kernel_wait wait) {
  constexpr int at_once = rows_per_batch<T, Width, R>;
  const std::int64_t stride = turns * rows.stride;
  const std::int64_t step = turns * rows.step;
  wait();
  GPUPRIM_NO_UNROLL
  for (; count > (at_once - 1) * turns; count -= at_once * turns) {
    const auto loaded = batch_of<batch<T, Width>, at_once>([&](int r) {
      if (r > 0) step_pointer(row, stride);
      return load_columns<Width>(row);
    });
    start_loads_now();
    absorb_loaded<at_once>(reducer, states, &loaded[0], index, step);
    step_pointer(row, stride);
    index += at_once * step;
  }

  constexpr int few = min_of(at_once, 16 / Width);
  constexpr int group = min_of(few, 4);
  GPUPRIM_NO_UNROLL
  for (auto left = static_cast<int>(count); left > 0;) {
    batch<batch<T, Width>, few> loaded;
    GPUPRIM_UNROLL
    for (int r = 0; r < few; ++r) {
      if (r * turns < left) loaded[r] = load_columns<Width>(row);
      step_pointer(row, stride);
    }
    start_loads_now();
    // The loop shifts the rows along, because indexing them would move them out of registers.
    GPUPRIM_NO_UNROLL
    for (int done = 0; done < few && left > 0; done += group) {
      if ((group - 1) * turns < left) {
        absorb_loaded<group>(reducer, states, &loaded[0], index, step);
      } else {
        GPUPRIM_UNROLL
        for (int r = 0; r < group - 1; ++r) {
          if (r * turns >= left) break;
          absorb_loaded<1>(reducer, states, &loaded[r], index + r * step, step);
        }
      }
      GPUPRIM_UNROLL
      for (int r = 0; r + group < few; ++r) loaded[r] = loaded[r + group];
      left -= group * turns;
      index += group * step;
    }
  }
}

// A thread takes every turns.size-th row of a range. Taking turns keeps a narrow matrix's loads
// coalesced and the memory's pages open, but an order that matters forbids it.
struct row_share {
  std::int64_t begin = 0;
  team turns{0, 1};

  GPUPRIM_DEVICE row_share(const columns_plan& plan, bool commutative, int block, team down) {
    const team all{block * down.size + down.rank, plan.tile_blocks * down.size};
    if (!commutative) {
      begin = all.rank * plan.share;
    } else if (plan.share == plan.rows) {
      turns = all;
    } else {
      begin = block * plan.share;
      turns = down;
    }
  }
};

// This thread's rows of the pack at `column`, whose first row has `index`.
template <class T, int Width, class R>
GPUPRIM_DEVICE void absorb_column(const R& reducer, batch<identity_t<R>, Width>& states,
                                  const T* column, std::int64_t index, const columns_plan& plan,
                                  row_share mine, kernel_wait wait) {
  const dimension& rows = plan.layout.reduced.loop[0];
  const auto absorb_run = [&](place run, std::int64_t from, std::int64_t to) {
    const std::int64_t first = from + mine.turns.rank;
    if (first >= to) return;
    absorb_rows<T, Width>(reducer, states, column + run.offset + first * rows.stride, rows,
                          index + run.position + first * rows.step, to - first, mine.turns.size,
                          wait);
  };
  plan.layout.reduced.for_each_run(mine.begin, min_of(mine.begin + plan.share, plan.rows),
                                   absorb_run);
}

// The first batch of this thread's rows.
template <class T, int Width, class R>
GPUPRIM_DEVICE void prefetch_column(const T* column, const dimension& rows, row_share mine) {
  GPUPRIM_NO_UNROLL
  for (int r = 0; r < rows_per_batch<T, Width, R>; ++r) {
    const std::int64_t row = mine.begin + mine.turns.rank + r * mine.turns.size;
    if (row < rows.extent) prefetch_sector(column + row * rows.stride);
  }
}

}  // namespace gpuprim::detail
