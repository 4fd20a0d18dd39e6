// Nine kernels that sum ints, each without one flaw of the last. docs/ladder.md explains them.
// All are right for any n, as long as the sum fits in an int.
#pragma once

#include <cstddef>

constexpr unsigned threads = 256;
constexpr unsigned unroll = 8;

// ---- In global memory. Each block sums its tile in place, and so destroys it.

struct tile {
  int* x;
  unsigned size;

  __device__ tile(int* all, std::size_t n, unsigned capacity)
      : x(all + std::size_t{blockIdx.x} * capacity) {
    const std::size_t left = n - std::size_t{blockIdx.x} * capacity;
    size = left < capacity ? static_cast<unsigned>(left) : capacity;
  }

  __device__ void add(unsigned to, unsigned from) const {
    if (from < size) x[to] += x[from];
  }
};

// 1. Neighbouring pairs. The busy threads are scattered over all the warps.
__global__ void neighbored_divergent(int* all, std::size_t n, int* sums) {
  const tile t(all, n, threads);
  for (unsigned stride = 1; stride < blockDim.x; stride *= 2) {
    if (threadIdx.x % (2 * stride) == 0) t.add(threadIdx.x, threadIdx.x + stride);
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = t.x[0];
}

// 2. The same pairs, on the first threads. Their addresses are still scattered.
__global__ void neighbored(int* all, std::size_t n, int* sums) {
  const tile t(all, n, threads);
  for (unsigned stride = 1; stride < blockDim.x; stride *= 2) {
    t.add(2 * stride * threadIdx.x, 2 * stride * threadIdx.x + stride);
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = t.x[0];
}

__device__ void halve_in_place(const tile& t, int* sums) {
  for (unsigned stride = blockDim.x / 2; stride > 0; stride /= 2) {
    if (threadIdx.x < stride) t.add(threadIdx.x, threadIdx.x + stride);
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = t.x[0];
}

// 3. Interleaved pairs: neighbouring threads touch neighbouring addresses.
__global__ void interleaved(int* all, std::size_t n, int* sums) {
  halve_in_place(tile(all, n, threads), sums);
}

// The loads do not depend on each other, so all are in flight at once.
template <unsigned Loads>
__device__ int sum_of_loads(const tile& t) {
  int sum = 0;
  for (unsigned k = 0; k < Loads; ++k) {
    const unsigned i = k * threads + threadIdx.x;
    sum += i < t.size ? t.x[i] : 0;
  }
  return sum;
}

// 4. Eight loads for each thread before the tree.
__global__ void unrolled(int* all, std::size_t n, int* sums) {
  const tile t(all, n, unroll * threads);
  const int sum = sum_of_loads<unroll>(t);
  if (threadIdx.x < t.size) t.x[threadIdx.x] = sum;
  __syncthreads();
  halve_in_place(t, sums);
}

// ---- In shared memory. The input is only read.

// Halves the block's values until `width` are left, and returns them. Neighbouring threads use
// neighbouring banks, so there is no conflict.
__device__ int* halve_in_shared(int value, unsigned width) {
  __shared__ int values[threads];
  values[threadIdx.x] = value;
  __syncthreads();
  for (unsigned stride = threads / 2; stride >= width; stride /= 2) {
    if (threadIdx.x < stride) values[threadIdx.x] += values[threadIdx.x + stride];
    __syncthreads();
  }
  return values;
}

// 5 and 6. The tree in shared memory, after one load for each thread or after eight.
template <unsigned Loads>
__global__ void shared_tree(int* all, std::size_t n, int* sums) {
  const int* values = halve_in_shared(sum_of_loads<Loads>(tile(all, n, Loads * threads)), 1);
  if (threadIdx.x == 0) sums[blockIdx.x] = values[0];
}

// 7. The last warp works alone. Its lanes need not run in step, so `volatile` would not do.
__global__ void warp_unrolled(int* all, std::size_t n, int* sums) {
  int* values = halve_in_shared(sum_of_loads<unroll>(tile(all, n, unroll * threads)), 32);
  if (threadIdx.x >= 32) return;
  for (unsigned stride = 16; stride > 0; stride /= 2) {
    if (threadIdx.x < stride) values[threadIdx.x] += values[threadIdx.x + stride];
    __syncwarp();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = values[0];
}

// ---- In registers

__device__ int warp_sum(int value) {
  for (unsigned distance = 16; distance > 0; distance /= 2) {
    value += __shfl_down_sync(~0U, value, distance);
  }
  return value;
}

// Thread 0 gets the sum.
__device__ int block_sum(int value) {
  __shared__ int of_warp[threads / 32];
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return threadIdx.x < 32 ? warp_sum(threadIdx.x < threads / 32 ? of_warp[threadIdx.x] : 0) : 0;
}

// 8. Shuffles: one barrier instead of four.
__global__ void shuffle(int* all, std::size_t n, int* sums) {
  const int sum = block_sum(sum_of_loads<unroll>(tile(all, n, unroll * threads)));
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

// 9. One launch: a fixed grid strides over the input, and the last block to finish sums the sums.
__global__ void last_block_finishes(int* all, std::size_t n, int* sums, unsigned* counter,
                                    int* total) {
  constexpr std::size_t capacity = std::size_t{unroll} * threads;
  int sum = 0;
  for (std::size_t done = 0; done + blockIdx.x * capacity < n; done += gridDim.x * capacity) {
    sum += sum_of_loads<unroll>(tile(all + done, n - done, capacity));
  }
  sum = block_sum(sum);

  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = sum;
    __threadfence();  // the sum must be visible before the ticket is
    is_last = atomicInc(counter, gridDim.x - 1) == gridDim.x - 1;  // this wraps to 0 for next time
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;
  sum = 0;
  for (unsigned k = threadIdx.x; k < gridDim.x; k += threads) sum += sums[k];
  sum = block_sum(sum);
  if (threadIdx.x == 0) *total = sum;
}
