// Lays out the scratch through which a chain of tiles passes states. collective/chain.cuh uses it.
#pragma once

#include <gpuprim/tuning/plan.cuh>

namespace gpuprim::detail {

// Tiles follow one another along strips. Each strip has some strands, which are scanned apart: one,
// or a matrix's columns. A group is a few consecutive tiles, and an era a few groups of each of
// some strips. The scratch holds two eras.
struct chain_shape {
  int tile_bits = 0;   // 2 to this power are in a group
  int group_bits = 0;  // and in an era
  int strips = 1;      // in an era
  int strands = 1;     // in a strip
  int state_words = 0;
  int words = 0;  // that the launch may use in all; none if no tile follows another

  static constexpr int header_words = 16;  // a cache line for the counters
  static constexpr int carries = 3;

  GPUPRIM_HOST_DEVICE int depth_bits() const { return tile_bits + group_bits; }
  int era_tiles() const { return strips << depth_bits(); }

  // For each strand, an era has a row of states for each group, and one for the groups' totals.
  GPUPRIM_HOST_DEVICE int era_rows() const { return (1 << group_bits) + 1; }
  std::int64_t words_for(int eras) const {
    const int states = carries + (eras * era_rows() << tile_bits);
    return header_words + std::int64_t{states} * strips * strands * state_words;
  }

  scratch_need scratch() const {
    const std::size_t bytes = static_cast<std::size_t>(words) * sizeof(std::uint64_t);
    return {words > 0 ? 1 : 0, workspace_ref::bytes_for(bytes, 0)};
  }
};

struct chain_work {
  std::int64_t depth;  // tiles in a strip
  std::int64_t strips;
  int strands;
  int lanes;  // for each strand, which each read one state at a time
  int state_bytes;
};

inline constexpr int most_chain_words = most_scratch_bytes / 8 / sizeof(std::uint64_t);

// So many strands fit at least in eras of one tile.
inline int most_strands(int state_bytes) {
  chain_shape least;
  least.state_words = divide_up(state_bytes, 4);
  return most_chain_words / static_cast<int>(least.words_for(2));
}

inline chain_shape plan_chain(chain_work work, const tuning::for_scan& tune) {
  chain_shape shape;
  if (work.depth <= 1) return shape;
  shape.strands = work.strands;
  shape.state_words = divide_up(work.state_bytes, 4);

  const std::int64_t wanted_depth =
      min_of(work.depth,
             max_of(divide_up<std::int64_t>(tune.era_tiles, work.strips), tune.least_era_depth));
  while (1 << shape.depth_bits() < wanted_depth && 1 << shape.group_bits < work.lanes) {
    chain_shape deeper = shape;
    ++(1 << shape.tile_bits < work.lanes ? deeper.tile_bits : deeper.group_bits);
    if (deeper.words_for(2) > most_chain_words) break;
    shape = deeper;
  }

  const std::int64_t room = (most_chain_words - chain_shape::header_words) /
                            (shape.words_for(2) - chain_shape::header_words);
  const std::int64_t bands = divide_up(
      work.strips, clamped(tune.era_tiles >> shape.depth_bits(), 1, static_cast<int>(room)));
  shape.strips = static_cast<int>(divide_up(work.strips, bands));
  const bool has_one_era = bands == 1 && work.depth <= 1 << shape.depth_bits();
  shape.words = static_cast<int>(shape.words_for(has_one_era ? 1 : 2));
  return shape;
}

}  // namespace gpuprim::detail
