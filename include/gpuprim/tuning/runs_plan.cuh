// Lays out threads' runs of neighbouring elements in shared memory. tile/runs.cuh uses it.
#pragma once

#include <gpuprim/core/shape.cuh>

namespace gpuprim::detail {

// Each thread has a row. Its results fill that from the front, and so replace only elements that it
// has read.
struct run_layout {
  struct side {
    int offset;           // in the row
    small_divisor bytes;  // of a run
  };

  small_divisor length;
  side elements;
  side results;
  int pitch;  // an odd number of 16-byte words, so that neighbours use other banks

  run_layout() = default;
  run_layout(int run_length, int element_bytes, int result_bytes)
      : length(run_length),
        elements{round_up(run_length * max_of(result_bytes - element_bytes, 0), 16),
                 run_length * element_bytes},
        results{0, run_length * result_bytes},
        pitch(round_up(elements.offset + elements.bytes.length, 16) | 16) {}
};

}  // namespace gpuprim::detail
