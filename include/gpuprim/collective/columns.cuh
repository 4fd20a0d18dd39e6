// Merges the states of threads down each of several columns, through shared memory. The threads
// stand in rows, and the first row gets the merged states.
#pragma once

#include <gpuprim/collective/grid.cuh>

namespace gpuprim::detail {

// The most threads whose states fit.
template <class State>
inline constexpr int column_threads =
    min_of(power_of_two_below(column_storage_bytes / size_of<State>), most_threads);
template <class State>
using column_storage = batch<State, column_threads<State>>;

// The first down.size rows have a state. The block must meet at a barrier before it calls again.
template <class R, class State>
GPUPRIM_DEVICE State block_merge_columns(const R& reducer, State state, team down, team across,
                                         column_storage<State>& storage) {
  constexpr int radix = sizeof(State) <= small_state_bytes ? 4 : 2;
  State* column = &storage[across.rank];
  // Order needs neighbours to merge, whose results then lie further and further apart.
  int pitch = across.size;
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

// The same for all the meeting's blocks, each of which leaves a row. True for the one that has the
// merged states.
template <class R, class State>
GPUPRIM_DEVICE bool grid_merge_columns(const R& reducer, State& state, team down, team across,
                                       const meeting<State>& job, column_storage<State>& storage) {
  const team block = linear_block();
  state = block_merge_columns(reducer, state, down, across, storage);
  if (job.blocks.size > 1) {
    State* column = job.partials + across.rank;
    if (down.rank == 0) column[job.blocks.rank * across.size] = state;
    sync_block();
    if (!job.block_arrives_last(block)) return false;
    const auto partial = [&](int k) { return column[k * across.size]; };
    state = merge_share<8>(reducer, job.blocks.size, down, partial);
    down.size = min_of(down.size, job.blocks.size);
    state = block_merge_columns(reducer, state, down, across, storage);
    sync_block();
  }
  if (block.rank == 0) job.close();
  return true;
}

// The block calls done(column, its states merged) for a row-major matrix of states in memory.
template <class R, class State, class Done>
GPUPRIM_DEVICE void block_merge_matrix(const R& reducer, const State* matrix, int rows, int columns,
                                       column_storage<State>& storage, const Done& done) {
  const team block = linear_block();
  const int threads = min_of(block.size, column_threads<State>);
  const int width = min_of(columns, threads);
  const team down{block.rank / width, threads / width};
  const team across{block.rank % width, width};
  GPUPRIM_NO_UNROLL
  for (int first = 0; first < columns; first += width) {
    const int column = first + across.rank;
    const auto partial = [&](int row) { return matrix[row * columns + column]; };
    State state = merge_share<8>(reducer, column < columns ? rows : 0, down, partial);
    state = block_merge_columns(reducer, state, down, across, storage);
    if (down.rank == 0 && column < columns) done(column, state);
    sync_block();
  }
}

}  // namespace gpuprim::detail
