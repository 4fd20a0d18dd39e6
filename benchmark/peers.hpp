// CUB and Thrust behind a plain interface, so that two CCCL versions can share one program.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <functional>
#include <string>

namespace bench {

enum class element { u8, i32, f16, f32, f64 };
enum class algorithm {
  sum,
  atomic_sum,
  reproducible_sum,
  min,
  max,
  argmax,
  thrust_sum,    // waits
  add,           // of `in` and `second`
  segment_sums,  // `count` segments with the int offsets `second`
  row_sums,      // `count` rows
  scan,
  scan_by_key,  // with the int keys `second`
  copy_if,      // is_less::for_percent(count)
  sums_by_key,  // of `count` runs of the int keys `second`; the keys follow the sums
  // These are in block_workload.cuh.
  block_workload,
  warp_workload,
  block_scan_workload,
  warp_scan_workload,
  // Both are in cliffs/wide_workloads.cuh.
  power_sums,  // `count` of them
  pricing_summary,
};

struct is_less {
  static constexpr bool coherent_loads = true;
  float limit;

  // Passes that share of values that are uniform in (-1, 1).
  static is_less for_percent(std::int64_t percent) {
    return {static_cast<float>(percent) / 50 - 1};
  }
  __device__ bool operator()(float x) const { return x < limit; }
};

struct peer_arguments {
  const void* in;
  void* out;
  std::int64_t size;
  const void* second = nullptr;
  std::int64_t count = 0;
};

// Every call gets the same scratch, allocated beforehand.
struct peer_resources {
  cudaStream_t stream;
  void* scratch;
  std::size_t scratch_bytes;
};

using peer_call = cudaError_t (*)(const peer_arguments&, const peer_resources&);

struct cccl {
  std::string version;
  peer_call (*find)(algorithm, element);  // null if this version has no such call
};

cccl toolkit_cccl();
cccl newer_cccl();

}  // namespace bench
