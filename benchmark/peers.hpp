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
  // Both are in block_workload.cuh.
  block_workload,
  warp_workload,
  // Both are in cliffs/wide_workloads.cuh.
  power_sums,  // `count` of them
  pricing_summary,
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
