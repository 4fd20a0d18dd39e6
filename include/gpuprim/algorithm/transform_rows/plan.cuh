// Maps rows that fit on the chip onto teams of lanes, blocks or clusters.
#pragma once

#include <gpuprim/core/shape.cuh>
#include <gpuprim/tuning/plan.cuh>

namespace gpuprim::detail {

struct matrix_size {
  std::int64_t rows;
  std::int64_t width;
};

struct held_traits {
  int pack;  // elements
  int element_bytes;
  int state_bytes;
  int result_bytes;

  int pack_bytes() const { return pack * element_bytes; }
};

// A block holds some whole rows, or else its share of one.
struct row_teams {
  static constexpr int whole_block_bits = 10;

  std::int64_t rows;
  int width;
  int block_rows;
  int cluster_bits;  // 2^cluster_bits blocks share a row
  int share;         // of a row, for each of them
  int team_bits;     // 2^team_bits lanes take a row, or else the whole block does

  GPUPRIM_DEVICE bool is_in_warp() const { return team_bits < whole_block_bits; }
};
using teams_plan = mapped_plan<row_teams>;

// Row r starts start + r * pitch elements into a pack, in all the memory of input and output.
struct row_phase {
  int start;
  int pitch;

  GPUPRIM_DEVICE int lead_of(std::int64_t row, int pack) const {
    return -(start + static_cast<int>(row & (pack - 1)) * pitch) & (pack - 1);
  }
};

struct shared_mapping {
  row_teams teams;
  small_divisor width;
  int piece;        // of a share, for each thread of a team
  int tile_offset;  // in bytes, after the rows' results
  bool swizzles;
};

// A plan has no blocks if the rows had better go another way.
class held_rows_planner {
 public:
  held_rows_planner(matrix_size size, held_traits work, device_facts device,
                    const tuning::for_held_rows& tune)
      : size_(size), work_(work), device_(device), tune_(tune) {}

  // A thread holds up to so many packs. Only a plain input reaches shared memory at no cost.
  teams_plan in_registers(int packs, row_phase phase, bool is_plain) const {
    const int most_bytes = device_.largest_block * packs * work_.pack_bytes();
    const int blocks = blocks_for_row(most_bytes / 2, most_bytes);
    if (blocks == 0) return {{}, {0}};
    const int each = static_cast<int>(clamped(spread_bytes() / work_.pack_bytes(), 1, packs));
    const int useful = divide_up(share_for(blocks), each * work_.pack);
    int threads = min_of(useful, device_.largest_block);
    if (phase.start != 0 || phase.pitch != 0 || size_.width % work_.pack != 0) {
      // There must be a thread for each peeled element, and on a short row most would idle.
      if (threads < work_.pack) return {{}, {0}};
      threads = max_of(threads, 2 * work_.pack);
    }

    // In a large matrix, shared memory keeps more in flight and merges less often.
    const bool is_in_warp = blocks == 1 && threads <= warp_size;
    const int lanes = power_of_two_above(threads);
    const bool is_lean = is_in_warp && work_.state_bytes <= tune_.lean_state_bytes &&
                         100 * size_.width >= tune_.lean_fill_percent * lanes * packs * work_.pack;
    if (spread_bytes() > tune_.small_spread_bytes && !is_lean && (is_plain || blocks > 1)) {
      return {{}, {0}};
    }
    return is_in_warp ? by_lanes(lanes, team_block() / lanes) : by_blocks(blocks, threads);
  }

  mapped_plan<shared_mapping> in_shared() const {
    const int blocks = blocks_for_row(tune_.block_bytes, device_.shared_bytes);
    if (blocks == 0) return {{}, {0}};
    const int share = share_for(blocks);
    const int lanes = divide_up(share * work_.element_bytes, bytes_each(tune_.lane_bytes));
    const int nearest = power_of_two_below(lanes + lanes / 2);
    const bool is_in_warp = blocks == 1 && nearest <= warp_size;
    auto [teams, launch] = is_in_warp ? by_lanes(nearest, rows_in_shared(nearest))
                                      : by_blocks(blocks, threads_in_shared(blocks));

    const int threads = is_in_warp ? nearest : launch.threads;
    const int piece = round_up(divide_up(share, threads), work_.pack);
    const int lane_stride = threads > 1 ? piece : share + work_.pack / 2;
    const shared_mapping map{teams, size_.width, piece,
                             round_up(teams.block_rows * work_.result_bytes, line_bytes),
                             lane_stride / work_.pack % 2 == 0};
    // The elements may start anywhere in a slot.
    const int slots = round_up(divide_up(teams.block_rows * share, work_.pack) + 1, swizzled_slots);
    launch.extra_shared_bytes = map.tile_offset + slots * work_.pack_bytes();
    launch.prefetching_blocks = launch.blocks;
    if (launch.extra_shared_bytes > device_.shared_bytes) launch.blocks = 0;
    return {map, launch};
  }

 private:
  // As few as keep each one's share usual, or more if the GPU would stand idle. None if a share
  // would be too large, or if the whole GPU had better read the rows twice.
  int blocks_for_row(int usual_bytes, int most_bytes) const {
    const std::int64_t bytes = size_.width * work_.element_bytes;
    const auto idles = [&](int blocks) {
      return 2 * blocks * size_.rows <= device_.multiprocessors;
    };
    int blocks = 1;
    while (blocks < device_.largest_cluster &&
           bytes > blocks * (idles(blocks) ? tune_.least_block_bytes : usual_bytes)) {
      blocks *= 2;
    }
    if (idles(blocks)) most_bytes = min_of(most_bytes, tune_.idle_block_bytes);
    return bytes > blocks * most_bytes ? 0 : blocks;
  }

  int share_for(int blocks) const {
    const std::int64_t whole_packs = round_up(divide_up(size_.width, blocks), work_.pack);
    return static_cast<int>(min_of(whole_packs, size_.width));
  }

  // What each thread would take if the matrix just kept the GPU busy.
  std::int64_t spread_bytes() const {
    return size_.rows * size_.width * work_.element_bytes /
           (device_.multiprocessors * tune_.spread_threads);
  }
  int bytes_each(int most) const {
    return max_of(static_cast<int>(min_of(spread_bytes(), most)), work_.pack_bytes());
  }
  int team_block() const { return min_of(tune_.team_threads, device_.largest_block); }

  // A lane may take several short rows in turn.
  int rows_in_shared(int lanes) const {
    const int row_bytes = share_for(1) * work_.element_bytes + work_.result_bytes;
    const int rounds = max_of(bytes_each(tune_.lane_bytes) * lanes / row_bytes, 1);
    return clamped(device_.shared_bytes / 2 / row_bytes, 1, team_block() / lanes * rounds);
  }

  // A large block leaves threads for as many others as its shared memory leaves room for.
  int threads_in_shared(int blocks) const {
    const int bytes = share_for(blocks) * work_.element_bytes;
    const std::int64_t neighbours =
        min_of(divide_up(size_.rows * blocks, device_.multiprocessors), tune_.most_neighbours,
               max_of(device_.shared_bytes / bytes, 1));
    const int most = device_.largest_block / static_cast<int>(neighbours) & -warp_size;
    return min_of(divide_up(bytes, bytes_each(tune_.thread_bytes)), most);
  }

  static int bits_for(int power_of_two) {
    int bits = 0;
    while (1 << bits < power_of_two) ++bits;
    return bits;
  }

  teams_plan by_lanes(int lanes, int block_rows) const {
    const int width = share_for(1);
    return {{size_.rows, width, block_rows, 0, width, bits_for(lanes)},
            {divide_up(size_.rows, block_rows), team_block()}};
  }

  teams_plan by_blocks(int blocks, int threads) const {
    launch_plan launch{size_.rows * blocks, round_up(threads, warp_size)};
    launch.cluster_blocks = blocks;
    return {{size_.rows, share_for(1), 1, bits_for(blocks), share_for(blocks),
             row_teams::whole_block_bits},
            launch};
  }

  matrix_size size_;
  held_traits work_;
  device_facts device_;
  const tuning::for_held_rows& tune_;
};

}  // namespace gpuprim::detail
