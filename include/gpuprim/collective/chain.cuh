// Gives each tile the merged states of the tiles before it, in one launch.
//
// Blocks draw their tiles from a counter, so they wait only for blocks that have started. Each tile
// publishes its total; the last of a group publishes the group's; and the last of an era publishes
// all so far, as the carry. A prefix merges those in a fixed order, and no long chain of waits
// forms.
//
// Each word of a state travels beside its era's number, so it needs no fence. An era reuses the
// scratch of the last but one, once that is read. The last block to leave zeroes it all again.
#pragma once

#include <gpuprim/collective/block.cuh>
#include <gpuprim/collective/meeting.cuh>
#include <gpuprim/tuning/chain_plan.cuh>

namespace gpuprim::detail {

// Where the words of one state lie, and the tag that they have once it is there.
struct tagged_slot {
  std::uint64_t* first;
  int stride;
  std::uint32_t tag;

  GPUPRIM_DEVICE tagged_slot neighbour(int k) const { return {first + k, stride, tag}; }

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

// A flat input has one strip of one strand. To know that shortens what the whole block waits for.
enum class strands { one, many };

// All threads of all blocks go through
//   for (tile_chain chain(...); chain.has_tile(); chain.advance()) {
//     make_room(), a barrier, prefix() unless the tile is beyond the input,
//     release_previous(), a barrier
//   }
// A shape without words only shares out the tiles, and needs no scratch.
template <strands Strands>
class tile_chain {
 public:
  // There is at least one tile. `ticket` is in shared memory.
  GPUPRIM_DEVICE tile_chain(const workspace_ref& scratch, const chain_shape& shape,
                            std::uint32_t tiles, std::uint32_t& ticket)
      : scratch_(scratch), shape_(shape), tiles_(tiles), ticket_(ticket) {
    go_to(static_cast<std::uint32_t>(linear_grid().rank));
    if (!is_linked() || !has_tile()) return;
    draw_tile();
    if (!has_tile()) leave();
  }

  GPUPRIM_DEVICE bool has_tile() const { return tile_ < tiles_; }
  GPUPRIM_DEVICE std::uint32_t tile() const { return tile_; }

  // Within an era, the strips take turns.
  GPUPRIM_DEVICE std::uint32_t era() const { return row_ >> shape_.depth_bits(); }
  GPUPRIM_DEVICE int depth() const {
    return static_cast<int>(row_ & ((1U << shape_.depth_bits()) - 1));
  }
  GPUPRIM_DEVICE int strip() const { return static_cast<int>(tile_ - row_ * strips()); }

  // Waits until all eras before the previous one are released. Best called while loads are under
  // way.
  GPUPRIM_DEVICE void make_room() {
    if (!is_linked() || era() < 2 || era() == unreleased_era_) return;
    if (unreleased_era_ <= era() - 2) release_previous();
    if (linear_block().rank >= 2) return;
    const auto parity = static_cast<std::uint32_t>(linear_block().rank);
    const std::uint32_t due = (era() - parity) / 2 * era_tiles();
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

    const tagged_slot of_tiles = row_of(ours, group);
    if (rank == 0 && !ends_group) of_tiles.neighbour(member).publish(total);
    const tagged_slot of_groups = row_of(ours, groups);
    const tagged_slot of_earlier = rank > 0 ? of_groups.neighbour(rank) : carry(ours, era());
    State before = reducer.identity();
    if (member > 0) before = gathered(rank < member, of_tiles.neighbour(rank));
    if (rank == 0 && ends_group && group + 1 < groups) {
      of_groups.neighbour(group + 1).publish(reducer.merge(before, total));
    }
    if (group > 0 || follows_era) {
      before = reducer.merge(gathered(rank > 0 ? rank <= group : follows_era, of_earlier), before);
    }
    if (rank == 0 && ends_group && group + 1 == groups) {
      carry(ours, era() + 1).publish(reducer.merge(before, total));
    }
    return before;
  }

  // Tells that the block's previous tile is done with the scratch. The block's last thread then
  // waits for a fence. Before the tile's total is published, that would hold up all later tiles.
  GPUPRIM_DEVICE void release_previous() {
    const bool is_awaited = is_linked() && (tiles_ - 1) / 2 >= era_tiles();
    if (is_awaited && unreleased_era_ != no_era && linear_block().rank == linear_block().size - 1) {
      fence();
      atomic_add(released(unreleased_era_ % 2), 1U);
    }
    unreleased_era_ = no_era;
  }

  GPUPRIM_DEVICE void advance() {
    unreleased_era_ = era();
    if (!is_linked()) {
      go_to(tile_ + blocks());
      if (has_tile()) sync_block();
      return;
    }
    tile_ = tiles_;
    if (blocks() < tiles_) draw_tile();
    if (!has_tile()) leave();
  }

 private:
  static constexpr std::uint32_t no_era = UINT32_MAX;

  GPUPRIM_DEVICE bool is_linked() const { return shape_.words > 0; }
  GPUPRIM_DEVICE std::uint32_t strips() const {
    return Strands == strands::one ? 1 : static_cast<std::uint32_t>(shape_.strips);
  }
  GPUPRIM_DEVICE std::uint32_t era_tiles() const { return strips() << shape_.depth_bits(); }
  // Any beyond the tiles take no part.
  GPUPRIM_DEVICE std::uint32_t blocks() const {
    return min_of(static_cast<std::uint32_t>(linear_grid().size), tiles_);
  }

  // The first counter is that of the blocks' meeting, as they leave.
  GPUPRIM_DEVICE std::uint32_t* tickets() const { return scratch_.counters() + 1; }
  // Counts the tiles of even or of odd eras.
  GPUPRIM_DEVICE std::uint32_t* released(std::uint32_t parity) const {
    return scratch_.counters() + 2 + parity;
  }
  GPUPRIM_DEVICE std::uint64_t* words() const {
    return reinterpret_cast<std::uint64_t*>(scratch_.counters());
  }

  // The first of a row of 2^bits states, which follows so many states of each strand.
  GPUPRIM_DEVICE tagged_slot slot(strand ours, int states, int bits, std::uint32_t of_era) const {
    const int all = Strands == strands::one ? 1 : shape_.strips * shape_.strands;
    const int number = strip() * shape_.strands + ours.number;
    const int before = chain_shape::header_words + states * all * shape_.state_words;
    return {words() + (before + ((ours.first_word * all + number) << bits)), all << bits,
            of_era + 1};
  }
  // The next era reads it, so the third after this one is the first that may write there again.
  GPUPRIM_DEVICE tagged_slot carry(strand ours, std::uint32_t into_era) const {
    return slot(ours, static_cast<int>(into_era % chain_shape::carries), 0, into_era);
  }
  GPUPRIM_DEVICE tagged_slot row_of(strand ours, int row_in_era) const {
    const int rows = static_cast<int>(era() % 2) * shape_.era_rows() + row_in_era;
    return slot(ours, chain_shape::carries + (rows << shape_.tile_bits), shape_.tile_bits, era());
  }

  GPUPRIM_DEVICE void go_to(std::uint32_t tile) {
    tile_ = tile;
    row_ = tile / strips();
  }

  GPUPRIM_DEVICE void draw_tile() {
    if (linear_block().rank == 0) ticket_ = atomic_add(tickets(), 1U);
    sync_block();
    go_to(ticket_);
  }

  GPUPRIM_DEVICE void leave() {
    const team block = linear_block();
    release_previous();
    sync_block();
    const meeting<char> all(scratch_, {linear_grid().rank, static_cast<int>(blocks())});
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

  const workspace_ref& scratch_;
  const chain_shape& shape_;
  std::uint32_t tiles_;
  std::uint32_t& ticket_;
  std::uint32_t tile_ = 0;
  std::uint32_t row_ = 0;  // of tiles, one from each strip
  std::uint32_t unreleased_era_ = no_era;
};

}  // namespace gpuprim::detail
