// The planners' thresholds on sm_90, which other architectures use too until they are measured.
// They were chosen on an H100. benchmark/tuning.cu measures what halving and doubling each costs.
#pragma once

namespace gpuprim::detail {

struct tuning {
  struct for_flat {
    int small_block_batches = 4096;    // up to so many, blocks are halved
    int large_tally_threads = 512;     // least block with a large tally
    int one_block_each_percent = 150;  // of a round that one block each takes
    // Waves gain 1% to 2%, which is the whole lead over CUB on large inputs.
    int wave_batches = 2;  // least for each thread, in waves
    int least_waves = 4;   // worth having
    int most_waves = 8;
  } flat;

  struct for_batch {
    int most_waves = 8;
    int least_tiles = 4;  // to a block, once the GPU is full
  } batch;

  struct for_axes {             // below these, boxes take over
    int least_run_bytes = 128;  // for rows
    int least_row_bytes = 128;  // side by side, for columns
    int least_rows = 32;
    int least_column_bytes = 32768;  // in an inner loop over rows
  } axes;

  struct for_thin {  // the longest jobs that a thread takes alone
    int run_bytes = 44;
    int narrow_run_bytes = 30;  // of elements below 4 bytes
    int run_length = 23;
    int runs_length = 384;        // of several runs together
    int column = 16;              // if columns load 16 bytes
    int word_load_column = 24;    // if they load 4 or 8
    int narrow_load_column = 96;  // if they load less
    int costly_column = 48;       // if scattered, or the state is not tiny
    int jobs_per_element = 2560;  // least jobs for each element of one
  } thin;

  struct for_rows {
    int lane_percent = 175;       // most of a batch for each lane
    int full_waves = 2;           // of warps, from which states cost lanes
    int warp_batches = 128;       // longest job for a warp
    int busy_warp_batches = 512;  // if warps half fill the GPU
    int batches_per_job = 24;     // in runs, per job on a multiprocessor
    int wave_batches = 4;         // least for each thread, in waves
    int least_waves = 4;          // worth having
    int most_waves = 8;
    int prefetch_bytes = 5120;  // most for a warp
  } rows;

  struct for_columns {
    int longest_run = 200;       // that is read as columns
    int least_run_rows = 8;      // above such runs
    int large_bytes = 8 << 20;   // from which they need twice the rows
    int tile_bytes = 128;        // across
    int long_rounds = 8;         // beyond which tiles are doubled
    int wide_tile_bytes = 512;   // if rows start within cache lines
    int narrow_tile_bytes = 32;  // least, to save a meeting
    int fills_percent = 90;      // of the GPU
    int line_rounds = 4;         // least, to give up rows for alignment
  } columns;

  struct for_boxes {
    int most_bytes = 32768;  // before padding
    int least_elements = 2048;
    int least_boxes = 2;            // to a multiprocessor
    int line_bytes = 128;           // least that lie side by side
    int line_elements = 64;         // but no more results than so many
    int output_bytes = 2048;        // of input whose results lie side by side
    int conflict_bytes = 64;        // strides of which are padded
    int least_thread_elements = 8;  // of a box
    int least_waves = 4;
  } boxes;

  struct for_segments {
    int tiles_length = 200;           // tiles take shorter segments
    int narrow_length = 24;           // of elements below 4 bytes
    int costly_length = 10;           // if the state is not tiny
    int wide_length = 64;             // unless elements have 8 bytes
    int block_batches = 144;          // blocks take longer segments
    int costly_block_batches = 1024;  // if the state is not tiny
    int few_block_batches = 2;        // if the segments are few
    int few_segments = 8;             // to a multiprocessor
    int some_segments = 2;            // up to so many, blocks stay whole
    int roomy_bytes = 8 << 20;        // up to so many, they stay half
    int unbalanced_bytes = 1 << 20;   // blocks do not search in less
    int segment_bytes = 16;           // of elements that cost as much
    int wave_tiles = 4;               // least for each block, in waves
    int wave_segments_per_tile = 4;   // most, in waves
    int most_waves = 8;               // of blocks whose warps cut
    int most_blocks = 64;             // otherwise, to a multiprocessor
    int snap_percent = 62;            // of a part, by which a cut moves
    int least_snap_tiles = 3;
    int most_snap_tiles = 32;
    int least_whole_tiles = 5;     // a segment this long is not split
    int most_whole_tiles = 16;     // a longer one is
    int fetched_whole_tiles = 4;   // to a multiprocessor
    int block_prefetch_tiles = 2;  // in a larger input
  } segments;
};

}  // namespace gpuprim::detail
