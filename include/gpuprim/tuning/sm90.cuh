#pragma once

namespace gpuprim::detail {

struct flat_tuning {
  int small_block_batches = 4096;
  int one_block_each_percent = 150;
  int large_tally_threads = 512;
  int wave_batches = 2;
  int least_waves = 4;
  int most_waves = 8;
};

struct batch_tuning {
  int most_waves = 8;
  int least_tiles = 4;
};

struct thin_tuning {
  int run_bytes = 44;
  int narrow_run_bytes = 30;
  int run_length = 23;
  int runs_length = 384;
  int column = 16;
  int word_load_column = 24;
  int costly_column = 48;
  int narrow_load_column = 96;
  int jobs_per_element = 2560;
};

struct rows_tuning {
  int lane_percent = 175;
  int full_waves = 2;
  int busy_warp_batches = 512;
  int warp_batches = 128;
  int batches_per_job = 24;
  int most_waves = 8;
  int least_waves = 4;
  int wave_batches = 4;
  int prefetch_bytes = 10240;
};

struct columns_tuning {
  int longest_run = 200;
  int least_run_rows = 8;
  int large_bytes = 8 << 20;
  int piece_bytes = 128;
  int piece_batches = 4;
  int tiny_piece_bytes = 16;
  int tile_bytes = 128;
  int unaligned_tile_bytes = 512;
  int fills_percent = 90;
  int narrow_tile_bytes = 32;
};

struct segments_tuning {
  int unbalanced_bytes = 1 << 20;
  int segment_bytes = 16;
  int wave_tiles = 4;
  int most_waves = 8;
  int wave_segments_per_tile = 4;
  int least_snap_tiles = 3;
  int snap_percent = 62;
  int most_snap_tiles = 32;
  int tiles_length = 200;
  int narrow_tiles_length = 24;
  int costly_tiles_length = 10;
  int costly_wide_tiles_length = 64;
  int few_segments = 8;
  int few_block_batches = 2;
  int block_batches = 144;
  int costly_block_batches = 1024;
  int some_segments = 2;
  int roomy_bytes = 8 << 20;
  int least_whole_tiles = 5;
  int most_whole_tiles = 16;
  int most_blocks = 64;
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
