#pragma once

namespace gpuprim::detail {

struct flat_tuning {
  int small_block_batches = 4096;
  int large_tally_threads = 512;
  int one_block_each_percent = 150;
  int wave_batches = 2;
  int least_waves = 4;
  int most_waves = 8;
};

struct batch_tuning {
  int most_waves = 8;
  int least_tiles = 4;
};

struct thin_tuning {
  int row_bytes = 44;
  int narrow_row_bytes = 30;
  int runs_length = 192;
  int costly_runs_length = 384;
  int piece_column = 48;
  int narrow_piece_column = 96;
  int costly_column = 48;
  int wide_load_column = 16;
  int word_load_column = 24;
  int narrow_load_column = 128;
  int jobs_per_element = 2560;
  int close_jobs_per_element = 1024;
};

struct rows_tuning {
  int lane_percent = 175;
  int full_half_waves = 4;
  int warp_threads_full = 512;
  int warp_threads_half = 256;
  int warp_threads_one_run = 128;
  int warp_threads_runs = 32;
  int many_jobs = 8;
  int some_jobs = 2;
  int runs_per_team = 16;
  int most_waves = 8;
  int least_waves = 4;
  int wave_batches = 4;
  int fills_percent = 75;
  int warp_bytes = 3840;
  int rounds_waves = 4;
  int prefetch_bytes = 5120;
};

struct columns_tuning {
  int longest_run = 200;
  int least_run_rows = 8;
  int large_bytes = 8 << 20;
  int piece_bytes = 128;
  int piece_batches = 4;
  int tile_bytes = 128;
  int long_rounds = 8;
  int unaligned_tile_factor = 4;
  int fills_percent = 90;
  int narrow_tile_bytes = 32;
  int waves_percent = 120;
  int line_rounds = 4;
};

struct segments_tuning {
  int unbalanced_bytes = 1 << 20;
  int segment_bytes = 16;
  int giant_tiles = 4;
  int wave_tiles = 4;
  int most_waves = 8;
  int wave_segments_per_tile = 4;
  int even_segments = 16;
  int least_snap_tiles = 2;
  int snap_percent = 62;
  int most_snap_tiles = 16;
  int prefetch_tiles = 5;
  int tiles_length = 200;
  int middling_tiles_length = 100;
  int middling_elements = 1 << 22;
  int narrow_tiles_length = 32;
  int byte_tiles_length = 24;
  int costly_tiles_length = 10;
  int costly_wide_tiles_length = 64;
  int few_segments = 8;
  int few_block_batches = 2;
  int block_batches = 144;
  int costly_block_batches = 1024;
  int some_segments = 2;
  int roomy_bytes = 8 << 20;
  int overflow_percent = 150;
  int overflow_whole_tiles = 8;
  int least_whole_tiles = 5;
  int most_whole_tiles = 16;
  int most_blocks = 64;
  int short_tiles = 16;
  int least_block_snap_tiles = 3;
  int most_block_snap_tiles = 32;
  int fetched_whole_tiles = 4;
  int block_prefetch_tiles = 2;
};

struct tuning {
  flat_tuning flat;
  batch_tuning batch;
  thin_tuning thin;
  rows_tuning rows;
  columns_tuning columns;
  segments_tuning segments;
};

}  // namespace gpuprim::detail
