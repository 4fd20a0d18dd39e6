// The ways in which a flat scan is cut into segments. Each has
//   restarts                        whether there may be more than one
//   reads_memory                    whether begin and end do
//   storage                         in shared memory
//   begin(size), end(size)          of the elements that are scanned, in an input of that size
//   of_run<NeedsOrigin>(...)        this thread's run_heads; the whole block calls it
#pragma once

#include <gpuprim/algorithm/scan/run.cuh>
#include <gpuprim/core/counted.cuh>

namespace gpuprim::detail {

struct one_segment {
  static constexpr bool coherent_loads = true;
  static constexpr bool restarts = false;
  static constexpr bool reads_memory = false;
  struct storage {};

  GPUPRIM_DEVICE std::int64_t begin(std::int64_t) const { return 0; }
  GPUPRIM_DEVICE std::int64_t end(std::int64_t size) const { return size; }

  template <bool NeedsOrigin>
  GPUPRIM_DEVICE run_heads of_run(piece, piece mine, const run_layout&, storage&) const {
    return {0, mine.first};
  }
};

class even_segments : public one_segment {
 public:
  static constexpr bool restarts = true;

  explicit even_segments(std::int64_t length) : length_{length, 1, 1} {
    length_.set_reciprocal();
    for (std::int64_t k = 0; k < longest_marked_run; k += length) pattern_ |= std::uint64_t{1} << k;
  }

  template <bool NeedsOrigin>
  GPUPRIM_DEVICE run_heads of_run(piece, piece mine, const run_layout&, storage&) const {
    const std::int64_t start = mine.first + mine.from;
    const std::int64_t index = start - length_.rounds_in(start) * length_.extent;
    const std::int64_t head = mine.from + (index == 0 ? 0 : length_.extent - index);
    if (head >= mine.to) return {0, index - mine.from};
    return {pattern_ << head & ~std::uint64_t{0} >> (longest_marked_run - mine.to),
            index - mine.from};
  }

 private:
  dimension length_;
  std::uint64_t pattern_ = 0;  // of the heads from one on
};

// Bad offsets give meaningless heads, but as quickly, and only within the tile.
template <class Offsets>
struct segments_at {
  static constexpr bool coherent_loads = has_coherent_loads<Offsets>;
  static constexpr bool restarts = true;
  static constexpr bool reads_memory = true;
  struct storage {
    std::int64_t bounds[2];  // of the offsets that lie in the tile
    std::uint32_t masks[block_threads][2];
  };

  Offsets offsets;

  GPUPRIM_DEVICE std::int64_t begin(std::int64_t size) const {
    return count() == 0 ? 0 : clamped(at(0), 0, size);
  }
  GPUPRIM_DEVICE std::int64_t end(std::int64_t size) const {
    return count() == 0 ? 0 : clamped(at(count() - 1), begin(size), size);
  }

  template <bool NeedsOrigin>
  GPUPRIM_DEVICE run_heads of_run(piece tile, piece mine, const run_layout& layout,
                                  storage& shared) const {
    const team block = linear_block();
    shared.masks[block.rank][0] = shared.masks[block.rank][1] = 0;
    GPUPRIM_NO_UNROLL
    for (int side = warp_of(block.rank); side < 2; side += warp_of(block.size)) {
      const std::int64_t bound = search_by_warp(tile.first + (side == 0 ? tile.from : tile.to));
      if (lane_of(block.rank) == 0) shared.bounds[side] = bound;
    }
    sync_block();
    const std::int64_t low = shared.bounds[0];
    const std::int64_t high = max_of(shared.bounds[1], low);

    run_heads heads{0, 0};
    if (high - low <= most_marked_per_element * tile.to) {
      mark(low, static_cast<int>(high - low), tile, layout, shared);
      sync_block();
      heads.mask = from_bytes_of<std::uint64_t>(shared.masks[block.rank]);
    } else {
      GPUPRIM_NO_UNROLL
      for (std::int64_t k = mine.from, next = low; k < mine.to; ++k) {
        next = search(next, high, mine.first + k);
        if (next == high) break;
        k = clamped(at(next), mine.first + k, mine.first + mine.to) - mine.first;
        if (k < mine.to) heads.mask |= std::uint64_t{1} << k;
      }
    }
    if (NeedsOrigin && mine.from < mine.to) {
      const std::int64_t open = max_of(search(low, high, mine.first + mine.from) - 1, 0);
      heads.origin = mine.first - clamped(at(open), 0, mine.first + mine.from);
    }
    return heads;
  }

 private:
  // With more offsets, most are of empty segments, and threads search for the others.
  static constexpr int most_marked_per_element = 4;

  GPUPRIM_DEVICE std::int64_t count() const { return current_size(offsets); }
  GPUPRIM_DEVICE std::int64_t at(std::int64_t k) const {
    return static_cast<std::int64_t>(slice(offsets, 0, offsets.size).at(k));
  }

  // These two find the first offset that is at least `element`.
  GPUPRIM_DEVICE std::int64_t search(std::int64_t low, std::int64_t high,
                                     std::int64_t element) const {
    while (low < high) {
      const std::int64_t middle = low + (high - low) / 2;
      if (at(middle) < element) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
  GPUPRIM_DEVICE std::int64_t search_by_warp(std::int64_t element) const {
    std::int64_t low = 0;
    for (std::int64_t high = count(); low < high;) {
      const std::int64_t gap = ((high - low) >> 5) + 1;
      const std::int64_t probe = low + (lane_of(linear_block().rank) + 1) * gap - 1;
      low += gap * trailing_ones(ballot(all_lanes, probe < high && at(probe) < element));
      high = min_of(high, low + gap - 1);
    }
    return low;
  }

  GPUPRIM_DEVICE void mark(std::int64_t first, int total, piece tile, const run_layout& layout,
                           storage& shared) const {
    using offset = typename Offsets::value_type;
    constexpr int at_once = 8;
    const team block = linear_block();
    const auto some = slice(offsets, first, total);
    GPUPRIM_NO_UNROLL
    for (int next = block.rank; next < total; next += at_once * block.size) {
      const auto loaded = batch_of<offset, at_once>(
          [&](int k) { return some.at(min_of(next + k * block.size, total - 1)); });
      GPUPRIM_UNROLL
      for (int k = 0; k < at_once; ++k) {
        // Only a bad offset loses bits here.
        const auto place = static_cast<int>(static_cast<std::uint32_t>(loaded[k]) -
                                            static_cast<std::uint32_t>(tile.first));
        if (next + k * block.size >= total || place < tile.from || place >= tile.to) continue;
        const int thread = layout.length.rounds_in(place);
        const int bit = place - thread * layout.length.length;
        atomic_or(&shared.masks[thread][bit >> 5], 1U << (bit & 31));
      }
    }
  }
};

}  // namespace gpuprim::detail
