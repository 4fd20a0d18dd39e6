// The threads that hold a row: some lanes of a warp, a block, or the blocks of a cluster.
#pragma once

#include <gpuprim/algorithm/transform_rows/plan.cuh>
#include <gpuprim/collective/block.cuh>
#include <gpuprim/collective/cluster.cuh>

namespace gpuprim::detail {

GPUPRIM_DEVICE team cluster_of_row(const row_teams& teams) {
  const int blocks = 1 << teams.cluster_bits;
  return {linear_grid().rank & (blocks - 1), blocks};
}

// Within this block.
GPUPRIM_DEVICE team team_of_row(const row_teams& teams) {
  const int lanes = 1 << teams.team_bits;
  return {linear_block().rank & (lanes - 1), min_of(lanes, linear_block().size)};
}

// What this block holds: `rows` times `length` elements, from `first` on.
struct block_part {
  std::int64_t first_row;
  int first_column;
  std::int64_t first;
  int rows;
  int length;

  GPUPRIM_DEVICE explicit block_part(const row_teams& teams)
      : first_row(std::int64_t{linear_grid().rank >> teams.cluster_bits} * teams.block_rows),
        first_column(min_of(cluster_of_row(teams).rank * teams.share, teams.width)),
        first(first_row * teams.width + first_column),
        rows(static_cast<int>(min_of(teams.rows - first_row, teams.block_rows))),
        length(min_of(teams.share, teams.width - first_column)) {}

  GPUPRIM_DEVICE int size() const { return rows * length; }
};

template <class State>
struct row_storage {
  block_storage<State> of_block;
  cluster_storage<State> of_cluster;
};

// All threads call this first.
template <class State>
GPUPRIM_DEVICE void open_rows(const row_teams& teams, row_storage<State>& storage) {
  if (teams.cluster_bits > 0) open_cluster(storage.of_cluster, cluster_of_row(teams).size);
}

// A team's first thread in each block gets the states of all the row's threads, merged in order.
template <class R, class State>
GPUPRIM_DEVICE State merge_row(const R& reducer, State state, const row_teams& teams,
                               row_storage<State>& storage) {
  if (teams.is_in_warp()) return merge_teams(reducer, state, team_of_row(teams));
  state = block_merge(reducer, state, linear_block(), storage.of_block);
  if (teams.cluster_bits == 0) return state;
  return cluster_merge(reducer, state, cluster_of_row(teams), storage.of_cluster);
}

}  // namespace gpuprim::detail
