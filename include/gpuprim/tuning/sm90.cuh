// The planners' thresholds on sm_90, which other architectures use too until they are measured.
//
// Each comment ends with the most that any call lost on an H100, in percent, when the value was
// halved and when it was doubled. benchmark/tuning.cu measures that; it cannot see less than 3%.
#pragma once

namespace gpuprim::detail {

struct tuning {
  struct for_flat {
    int small_block_batches = 4096;    // up to so many, blocks are halved: 4/17
    int large_tally_threads = 512;     // least block with a large tally: 23/41
    int one_block_each_percent = 150;  // of a round that one block each takes: 11/25
    // Waves gain 1% to 2%, which is the whole lead over CUB on large inputs.
    int wave_batches = 2;  // least for each thread, in waves: 0/0
    int least_waves = 4;   // worth having: 0/0
    int most_waves = 8;    // 0/0
  } flat;

  struct for_batch {
    int most_waves = 8;   // 0/0
    int least_tiles = 4;  // to a block, once the GPU is full: 0/9
  } batch;

  struct for_axes {                  // below these, boxes take over
    int least_run_bytes = 128;       // for rows: 52/108
    int least_row_bytes = 128;       // side by side, for columns: 55/43
    int least_rows = 32;             // 9/38
    int least_column_bytes = 32768;  // in an inner loop over rows: 0/0
  } axes;

  struct for_thin {               // the longest jobs that a thread takes alone
    int run_bytes = 44;           // 42/36
    int narrow_run_bytes = 30;    // of elements below 4 bytes: 73/41
    int run_length = 23;          // 59/0
    int runs_length = 384;        // of several runs together: 0/0
    int column = 16;              // if columns load 16 bytes: 0/71
    int word_load_column = 24;    // if they load 4 or 8: 20/113
    int narrow_load_column = 96;  // if they load less: 24/0
    int costly_column = 48;       // if scattered, or the state is not tiny: 16/28
    int jobs_per_element = 2560;  // least jobs for each element of one: 109/27
  } thin;

  struct for_rows {
    int lane_percent = 175;       // most of a batch for each lane: 42/77
    int full_waves = 2;           // of warps, from which states cost lanes: 8/15
    int warp_batches = 128;       // longest job for a warp: 56/138
    int busy_warp_batches = 512;  // if warps half fill the GPU: 9/0
    int batches_per_job = 24;     // in runs, per job on a multiprocessor: 35/8
    int wave_batches = 4;         // least for each thread, in waves: 27/5
    int least_waves = 4;          // worth having: 20/5
    int most_waves = 8;           // 3/0
    int prefetch_bytes = 5120;    // most for a warp: 26/10
  } rows;

  struct for_columns {
    int longest_run = 200;       // that is read as columns: 12/127
    int least_run_rows = 8;      // above such runs: 105/73
    int large_bytes = 8 << 20;   // from which they need twice the rows: 17/6
    int tile_bytes = 128;        // across: 28/72
    int long_rounds = 8;         // beyond which tiles are doubled: 17/11
    int wide_tile_bytes = 512;   // if rows start within cache lines: 11/44
    int narrow_tile_bytes = 32;  // least, to save a meeting: 61/30
    int fills_percent = 90;      // of the GPU: 9/49
    int line_rounds = 4;         // least, to give up rows for alignment: 7/7
  } columns;

  struct for_boxes {
    int most_bytes = 32768;         // before padding: 81/13
    int least_elements = 2048;      // 44/27
    int least_boxes = 2;            // to a multiprocessor: 31/38
    int line_bytes = 128;           // least that lie side by side: 34/0
    int line_elements = 64;         // but no more results than so many: 33/39
    int output_bytes = 2048;        // of input behind neighbouring results: 4/34
    int conflict_bytes = 64;        // strides of which are padded: 62/0
    int least_thread_elements = 8;  // of a box: 7/8
    int least_waves = 4;            // 8/10
  } boxes;

  struct for_segments {
    int tiles_length = 200;           // tiles take shorter segments: 36/9
    int narrow_length = 24;           // of elements below 4 bytes: 29/59
    int costly_length = 10;           // if the state is not tiny: 19/39
    int wide_length = 64;             // unless elements have 8 bytes: 0/13
    int block_batches = 144;          // blocks take longer segments: 12/12
    int costly_block_batches = 1024;  // if the state is not tiny: 0/25
    int few_block_batches = 2;        // if the segments are few: 0/101
    int few_segments = 8;             // to a multiprocessor: 78/26
    int some_segments = 2;            // up to so many, blocks stay whole: 15/25
    int roomy_bytes = 8 << 20;        // up to so many, they stay half: 27/0
    int unbalanced_bytes = 1 << 20;   // blocks do not search in less: 100/14
    int segment_bytes = 16;           // of elements that cost as much: 54/37
    int wave_tiles = 4;               // least for each block, in waves: 30/17
    int wave_segments_per_tile = 4;   // most, in waves: 23/22
    int most_waves = 8;               // of blocks whose warps cut: 0/0
    int most_blocks = 64;             // otherwise, to a multiprocessor: 0/0
    int snap_percent = 62;            // of a part, by which a cut moves: 5/0
    int least_snap_tiles = 3;         // 63/0
    int most_snap_tiles = 32;         // 0/0
    int least_whole_tiles = 5;        // a segment this long is not split: 60/87
    int most_whole_tiles = 16;        // a longer one is: 19/77
    int fetched_whole_tiles = 4;      // to a multiprocessor: 7/20
    int block_prefetch_tiles = 2;     // in a larger input: 20/7
  } segments;
};

}  // namespace gpuprim::detail
