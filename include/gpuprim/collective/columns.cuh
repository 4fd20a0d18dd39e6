// Merges the states of a block's threads down each of several columns, through shared memory.
#pragma once

#include <gpuprim/core/operator.cuh>
#include <gpuprim/core/thread.cuh>

namespace gpuprim::detail {

inline constexpr int column_cell_bytes = 32768;

// The most threads whose states fit in shared memory.
template <class State>
inline constexpr int column_threads =
    min_of(power_of_two_below(column_cell_bytes / size_of<State>), most_threads);

template <class State>
struct column_cells {
  batch<State, column_threads<State>> cell;
};

// Threads stand in rows of `across`, and those of the first down.size rows have a state. The first
// row gets the merged ones. The block must meet at a barrier before it calls again.
template <class R, class State>
GPUPRIM_DEVICE State merge_columns(const R& reducer, State state, column_cells<State>& cells,
                                   team down, int across) {
  constexpr int radix = sizeof(State) <= 32 ? 4 : 2;
  State* column = &cells.cell[linear_block().rank - down.rank * across];
  // Order needs neighbours to merge, whose results then lie further and further apart.
  int pitch = across;
  GPUPRIM_NO_UNROLL
  for (int rows = down.size; rows > 1;) {
    if (down.rank < rows) column[down.rank * pitch] = state;
    sync_block();
    const int groups = divide_up(rows, radix);
    if (down.rank < groups) {
      state = merge_all<radix>(reducer, [&](int k) {
        const int row = is_commutative<R> ? down.rank + k * groups : down.rank * radix + k;
        return row < rows ? column[row * pitch] : reducer.identity();
      });
    }
    if (!is_commutative<R>) pitch *= radix;
    rows = groups;
  }
  return state;
}

}  // namespace gpuprim::detail
