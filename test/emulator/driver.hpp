// What the emulator's runtime and driver share.
#pragma once

#include <cuda.h>

#include <span>

struct CUctx_st {
  unsigned long long id;
  bool is_green;
  emulator::device_model device;
};
struct CUstream_st {
  unsigned long long id;
  CUcontext context;
};

namespace emulator {

void bind_primary_context();

inline constexpr int unasked_shared_bytes = 48 << 10;

// For a pointer into one.
std::span<const char> allocation_around(const void* pointer);

template <class T, class Value>
cudaError_t answer(T* where, const Value& value) {
  *where = value;
  return cudaSuccess;
}

}  // namespace emulator
