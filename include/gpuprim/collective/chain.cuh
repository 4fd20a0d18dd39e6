// Gives each tile the merged states of the tiles before it, in one launch.
//
// Blocks draw their tiles from a counter, so they wait only for blocks that have started. Each tile
// publishes its total; the last of a group publishes the group's; and the last of an era publishes
// all so far, as the carry. A prefix merges those in a fixed order, and no long chain of waits forms.
//
// Each word of a state travels beside its era's number, so it needs no fence. An era reuses the
// scratch of the last but one, once that is read. The last block to leave zeroes it all again.
#pragma once

#include <gpuprim/collective/block.cuh>
#include <gpuprim/collective/cluster.cuh>
#include <gpuprim/collective/meeting.cuh>
#include <gpuprim/tuning/chain_plan.cuh>

namespace gpuprim::detail {

// Where the words of one state lie, and the tag that they have once it is there.
struct tagged_slot {
  std::uint64_t* first;
  int stride;
  std::uint32_t tag;

  template <class State>
  GPUPRIM_DEVICE void publish(const State& state) const {
    const words_of<State> words(state);
    GPUPRIM_UNROLL
    for (int k = 0; k < word_count<State>; ++k) {
      store_relaxed(first + k * stride, std::uint64_t{tag} << 32U | words.word[k]);
    }
  }

  template <class State>
  GPUPRIM_DEVICE State await() const {
    words_of<State> words;
    poll_until([&] {
      bool is_whole = true;
      GPUPRIM_UNROLL
      for (int k = 0; k < word_count<State>; ++k) {
        const std::uint64_t word = load_relaxed(first + k * stride);
        words.word[k] = static_cast<std::uint32_t>(word);
        is_whole = is_whole && word >> 32U == tag;
      }
      return is_whole;
    });
    return words.value();
  }
};

// One sequence of states that passes along a strip.
struct strand {
  team lanes = {lane_of(linear_block().rank), warp_size};  // that work on it together
  int number = 0;                                          // in the strip
  int first_word = 0;                                      // among the shape's state_words
};

// All threads of all blocks go through
//   for (tile_chain chain(...); chain.has_tile(); chain.advance()) {
//     make_room(), a barrier, prefix() unless the tile is beyond the input, a barrier
//   }
// A shape without words shares out independent tiles, and needs no scratch.
class tile_chain {
 public:
  using storage = std::uint32_t;

  // There is at least one tile.
  GPUPRIM_DEVICE tile_chain(const workspace_ref& scratch, const chain_shape& shape,
                            std::uint32_t tiles, storage& shared)
      : scratch_(scratch),
        shape_(shape),
        tiles_(shape.is_cluster ? static_cast<std::uint32_t>(linear_grid().size) : tiles),
        blocks_(min_of(static_cast<std::uint32_t>(linear_grid().size), tiles_)),
        shared_(shared),
        tile_(static_cast<std::uint32_t>(linear_grid().rank)) {
    if (is_linked() && has_tile()) draw_tile();
  }

  GPUPRIM_DEVICE bool is_cluster() const { return shape_.is_cluster; }
  GPUPRIM_DEVICE bool has_tile() const { return tile_ < tiles_; }
  GPUPRIM_DEVICE std::uint32_t tile() const { return tile_; }

  // Within an era, the strips take turns.
  GPUPRIM_DEVICE std::uint32_t era() const { return row() >> shape_.depth_bits(); }
  GPUPRIM_DEVICE int depth() const {
    return static_cast<int>(row() & ((1U << shape_.depth_bits()) - 1));
  }
  GPUPRIM_DEVICE int strip() const { return static_cast<int>(tile_ - row() * strips()); }

  // Tells that the block's previous tile is done with the scratch, and waits until all eras before
  // the previous one are. That takes a fence, so it is best called while loads are under way.
  GPUPRIM_DEVICE void make_room() const {
    if (!is_linked() || linear_block().rank >= 2) return;
    if (linear_block().rank == 0 && previous_era_ != no_era) release_previous();
    if (era() < 2) return;
    const auto parity = static_cast<std::uint32_t>(linear_block().rank);
    const std::uint32_t due = (era() - parity) / 2 * static_cast<std::uint32_t>(shape_.era_tiles());
    poll_until([&] { return load_acquire(released(parity)) >= due; });
  }

  // Whole warps call this. Lane 0 of a strand brings the tile's total, and gets its prefix.
  template <class R, class State>
  GPUPRIM_DEVICE State prefix(const R& reducer, const State& total, strand ours,
                              bool follows_era) const {
    if (!is_linked()) return reducer.identity();
    const int rank = ours.lanes.rank;
    const int member = depth() & ((1 << shape_.tile_bits) - 1);
    const int group = depth() >> shape_.tile_bits;
    const int groups = 1 << shape_.group_bits;
    const bool ends_group = member == (1 << shape_.tile_bits) - 1;
    const auto gathered = [&](bool reads, tagged_slot slot) {
      return merge_teams(reducer, reads ? slot.await<State>() : reducer.identity(), ours.lanes);
    };

    State before = reducer.identity();
    if (rank == 0 && !ends_group) slot_in_row(ours, group, member).publish(total);
    if (member > 0) before = gathered(rank < member, slot_in_row(ours, group, rank));
    if (rank == 0 && ends_group && group + 1 < groups) {
      slot_in_row(ours, groups, group + 1).publish(reducer.merge(before, total));
    }
    if (group > 0 || follows_era) {
      const State earlier = gathered(rank > 0 ? rank <= group : follows_era,
                                     rank > 0 ? slot_in_row(ours, groups, rank) : carry(ours, era()));
      before = reducer.merge(earlier, before);
    }
    if (rank == 0 && ends_group && group + 1 == groups) {
      carry(ours, era() + 1).publish(reducer.merge(before, total));
    }
    return before;
  }

  GPUPRIM_DEVICE void advance() {
    previous_era_ = era();
    if (is_linked() && blocks_ < tiles_) return draw_tile();
    tile_ = blocks_ < tiles_ ? tile_ + blocks_ : tiles_;
    if (has_tile()) sync_block();
    if (is_linked()) leave();
  }

 private:
  static constexpr std::uint32_t no_era = UINT32_MAX;

  GPUPRIM_DEVICE bool is_linked() const { return shape_.words > 0; }
  GPUPRIM_DEVICE std::uint32_t strips() const { return static_cast<std::uint32_t>(shape_.strips); }
  GPUPRIM_DEVICE std::uint32_t row() const { return strips() == 1 ? tile_ : tile_ / strips(); }

  // The first counter is that of the blocks' meeting, as they leave.
  GPUPRIM_DEVICE std::uint32_t* tickets() const { return scratch_.counters() + 1; }
  // Counts the tiles of even or of odd eras.
  GPUPRIM_DEVICE std::uint32_t* released(std::uint32_t parity) const {
    return scratch_.counters() + 2 + parity;
  }
  GPUPRIM_DEVICE std::uint64_t* words() const {
    return reinterpret_cast<std::uint64_t*>(scratch_.counters());
  }

  // In rows of 2^bits states for each strand, which follow so many states of each.
  GPUPRIM_DEVICE tagged_slot slot(strand ours, int states, int bits, int k,
                                  std::uint32_t of_era) const {
    const int all = shape_.strips * shape_.strands;
    const int number = strip() * shape_.strands + ours.number;
    const int rows = chain_shape::header_words + states * all * shape_.state_words;
    return {words() + rows + ((ours.first_word * all + number) << bits) + k, all << bits, of_era + 1};
  }
  GPUPRIM_DEVICE tagged_slot carry(strand ours, std::uint32_t into_era) const {
    return slot(ours, static_cast<int>(into_era % chain_shape::carries), 0, 0, into_era);
  }
  GPUPRIM_DEVICE tagged_slot slot_in_row(strand ours, int row_in_era, int k) const {
    const int rows = static_cast<int>(era() % 2) * shape_.era_rows() + row_in_era;
    return slot(ours, chain_shape::carries + (rows << shape_.tile_bits), shape_.tile_bits, k, era());
  }

  GPUPRIM_DEVICE void draw_tile() {
    if (linear_block().rank == 0) shared_ = atomic_add(tickets(), 1U);
    sync_block();
    tile_ = shared_;
    if (!has_tile()) leave();
  }

  GPUPRIM_DEVICE void leave() const {
    const team block = linear_block();
    // A block with a later tile may still wait for this one's last.
    if (block.rank == 0 && previous_era_ != no_era && tiles_ > 2 * static_cast<std::uint32_t>(shape_.era_tiles())) release_previous();
    const meeting<char> all(scratch_, {linear_grid().rank, static_cast<int>(blocks_)});
    if (!all.block_arrives_last(block)) return;
    GPUPRIM_NO_UNROLL
    for (int k = block.rank; k < divide_up(shape_.words, 2); k += block.size) {
      store_word(reinterpret_cast<uint4*>(words()) + k, uint4{});
    }
    if (scratch_.receipts == nullptr) return;
    sync_block();
    if (block.rank != 0) return;
    fence();
    all.close();
  }

  GPUPRIM_DEVICE void release_previous() const {
    fence();
    atomic_add(released(previous_era_ % 2), 1U);
  }

  const workspace_ref& scratch_;
  const chain_shape& shape_;
  std::uint32_t tiles_;
  std::uint32_t blocks_;  // that take part
  storage& shared_;
  std::uint32_t tile_;
  std::uint32_t previous_era_ = no_era;
};

template <class State>
struct chain_scan_storage {
  static constexpr bool suits_cluster = size_of<State> <= cluster_scan_bytes;

  exchange_slots<State, block_warps, 128> of_warps;
  cluster_storage<std::conditional_t<suits_cluster, State, char>> of_blocks;
};

// All threads call this first, with the storage of each scan_chain that they make.
template <class... States>
GPUPRIM_DEVICE void open_chain(const chain_shape& shape, chain_scan_storage<States>&... storage) {
  if (!shape.is_cluster) return;
  open_cluster(linear_grid().size, storage.of_blocks...);
  wait_for_cluster();
}

// In a chain of one strand, each thread gets the merged states of all the threads before it. This
// has the barriers on both sides of prefix().
template <class R, class State>
GPUPRIM_DEVICE State scan_chain(const tile_chain& chain, const R& reducer, const State& state,
                                chain_scan_storage<State>& storage, int first_word = 0) {
  strand ours;
  ours.first_word = first_word;
  const scanned<State> in_warp = scan_team(reducer, state, ours.lanes, ours.lanes.rank);
  const State before_warp =
      scan_warps(reducer, in_warp.inclusive, linear_block(), storage.of_warps, [&](const State& total) {
        if constexpr (chain_scan_storage<State>::suits_cluster) {
          if (chain.is_cluster()) {
            return merge_blocks(reducer, shuffle(all_lanes, total, 0), linear_grid(), linear_grid().rank, storage.of_blocks);
          }
        }
        return chain.prefix(reducer, total, ours, chain.era() > 0);
      });
  return reducer.merge(before_warp, in_warp.exclusive);
}

}  // namespace gpuprim::detail
