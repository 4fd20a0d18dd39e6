// The planners' thresholds on sm_90, which other architectures use too until they are measured.
//
// Each comment ends with the most that any call lost on an H100, in percent, when the value was
// halved and when it was doubled. benchmark/tuning.cu measures that; it cannot see less than 3%.
// Starred figures come from the scoreboard and its hunt for cliffs, which have the calls they need.
#pragma once

namespace gpuprim::detail {

struct tuning {
  struct for_flat {
    int small_block_batches = 4096;    // up to so many, blocks are halved: 0/17
    int large_tally_threads = 512;     // least block with a large tally: 22/41
    int one_block_each_percent = 150;  // of a round that one block each takes: 13/22
    // Waves gain 1% to 2%, which is the whole lead over CUB on large inputs.
    int wave_batches = 2;  // least for each thread, in waves: 0/4
    int least_waves = 4;   // worth having: 0/5
    int most_waves = 8;    // 6/0
  } flat;

  struct for_batch {
    int most_waves = 8;   // 0/0
    int least_tiles = 4;  // to a block, once the GPU is full: 0/0
  } batch;

  struct for_transform {
    int counted_waves = 4;  // at most, in a counted input: 0/55*
    int most_indices = 8;   // to a thread of for_each: 0/2*
  } transform;

  struct for_held_rows {
    int spread_threads = 256;      // to a multiprocessor, before any takes more: 0/10*
    int team_threads = 128;        // to a block of teams of lanes: 12/7*
    int small_spread_bytes = 512;  // up to so many for each, registers hold the rows: 0/4*
    // Larger matrices gain only 3% in registers, but that is what keeps quantisation and a narrow
    // softmax level with their peers.
    int lean_state_bytes = 16;     // if states are so small: 3/0*
    int lean_fill_percent = 90;    // and a row fills its lanes so well: 11/3*
    int lane_bytes = 128;          // of shared memory, in a team of lanes: 51/39*
    int thread_bytes = 192;        // and in a whole block: 12/41*
    int most_neighbours = 4;       // for which a block leaves threads: 10/0*
    int block_bytes = 65536;       // beyond which a cluster shares a row: 11/32*
    int least_block_bytes = 8192;  // the same, if the GPU would stand idle: 3/7*
    int idle_block_bytes = 32768;  // beyond which it then reads the rows twice: 23/10*
  } held_rows;

  struct for_axes {             // below these, boxes take over
    int least_run_bytes = 128;  // for rows: 21/101
    int least_row_bytes = 128;  // side by side, for columns: 42/51
    int least_rows = 32;        // 0/57
    // In an inner loop over rows. With half, some calls reach only 36% of the limit.
    int least_column_bytes = 65536;
    // Up to this, columns keep any array with one reduced loop. None loses 85%, and 8 MiB 127%.
    int small_bytes = 2 << 20;
  } axes;

  struct for_thin {               // the longest jobs that a thread takes alone
    int run_bytes = 44;           // 52/39
    int narrow_run_bytes = 30;    // of elements below 4 bytes: 74/40
    int run_length = 23;          // 63/0
    int runs_length = 384;        // of several runs together: 0/0
    int column = 16;              // if columns load 16 bytes: 0/70
    int word_load_column = 24;    // if they load 4 or 8: 21/110
    int narrow_load_column = 96;  // if they load less: 23/0
    int costly_column = 48;       // if scattered, or the state is not tiny: 24/20
    int jobs_per_element = 2560;  // least jobs for each element of one: 109/30
  } thin;

  struct for_rows {
    int lane_percent = 175;       // most of a batch for each lane: 43/80
    int full_waves = 2;           // of warps, from which states cost lanes: 12/5
    int warp_batches = 128;       // longest job for a warp: 55/140
    int busy_warp_batches = 512;  // if warps half fill the GPU: 10/0
    int batches_per_job = 24;     // in runs, per job on a multiprocessor: 35/7
    int wave_batches = 4;         // least for each thread, in waves: 26/5
    int least_waves = 4;          // worth having: 21/4
    int most_waves = 8;           // 4/0
    int prefetch_bytes = 5120;    // most for a warp: 29/10
  } rows;

  struct for_columns {
    int longest_run = 200;       // that is read as columns: 6/124
    int least_run_rows = 8;      // above such runs: 115/55
    int large_bytes = 8 << 20;   // from which they need twice the rows: 14/4
    int tile_bytes = 128;        // across: 28/73
    int long_rounds = 8;         // beyond which tiles are doubled: 17/11
    int wide_tile_bytes = 512;   // if rows start within cache lines: 12/45
    int narrow_tile_bytes = 32;  // least, to save a meeting: 63/27
    int fills_percent = 90;      // of the GPU: 9/49
    int line_rounds = 4;         // least, to give up rows for alignment: 9/9
  } columns;

  struct for_boxes {
    int most_bytes = 32768;             // before padding: 90/15
    int least_elements = 2048;          // 42/26
    int least_boxes = 2;                // to a multiprocessor: 23/43
    int line_bytes = 128;               // least that lie side by side: 32/0
    int line_elements = 64;             // but no more results than so many: 33/33
    int output_bytes = 2048;            // of input behind neighbouring results: 0/32
    int conflict_bytes = 64;            // strides of which are padded: 13/8
    int least_thread_elements = 8;      // of a box: 9/15
    int least_waves = 4;                // 5/12
    int least_strand = 8;               // elements along one loop: 23/15*
    int least_copied_elements = 65536;  // distinct, to copy broadcast results: 6/0*
    int held_line_bytes = 64;           // shorter lines hold outer axes: 64/0*
    int bytes_per_held_byte = 256;      // least, of input for the states that wait: 0/170*
  } boxes;

  struct for_segments {
    int tiles_length = 200;          // tiles take shorter segments: 14/19
    int narrow_length = 12;          // for each byte of elements below 4: 68/39
    int costly_length = 10;          // if the state is not tiny: 36/36
    int wide_length = 64;            // unless elements have 8 bytes: 0/8
    int block_batches = 144;         // blocks take longer segments: 31/14
    int few_block_batches = 2;       // if the segments are few: 0/98
    int few_segments = 8;            // to a multiprocessor: 69/32
    int some_segments = 2;           // up to so many, blocks stay whole: 14/26
    int roomy_bytes = 8 << 20;       // up to so many, they stay half: 27/0
    int unbalanced_bytes = 1 << 20;  // blocks do not search in less: 96/12
    int segment_bytes = 16;          // of elements that cost as much: 44/35
    int team_cost = 8;               // times as much, in teams: 8/16
    int giant_tiles = 4;             // beyond which warps always search: 0/0
    int snap_percent = 62;           // of a part, by which a cut moves: 7/0
    int least_snap_tiles = 3;        // 62/0
    int most_snap_tiles = 32;        // 0/0
    int least_whole_tiles = 5;       // a segment this long is not split: 59/84
    int most_whole_tiles = 16;       // a longer one is: 18/78
    int fetched_whole_tiles = 4;     // to a multiprocessor: 6/21
    int block_prefetch_tiles = 2;    // in a larger input: 21/7
  } segments;

  struct for_scan {
    int run_bytes = 256;        // of shared memory, for each thread: 50/26*
    int threads = 256;          // to a block, at most: 78/0*
    int lone_steps = 3;         // up to so many for each thread, one block takes all: 53/0*
    int spread_tiles = 3;       // to a multiprocessor, before runs grow: 21/8*
    int ahead_bytes = 6 << 20;  // that blocks prefetch: 3/15*
    int era_tiles = 1024;       // if scratch allows: 11/11*
    int least_era_depth = 16;   // of each strip, which saves scratch: 0/0*
    int strip_columns = 32;     // side by side in a tile: 7/63*
    int thin_height = 16;       // tallest columns that a thread takes: untimed
  } scan;
};

}  // namespace gpuprim::detail
