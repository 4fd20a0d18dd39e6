// The intrinsics and PTX for threads and memory. The test emulator replaces this file.
#pragma once

#include <gpuprim/platform/arithmetic.cuh>

namespace gpuprim::detail {

// ---- Threads working together

GPUPRIM_DEVICE void sync_block() { __syncthreads(); }
GPUPRIM_DEVICE bool sync_block_any(bool vote) { return __syncthreads_or(vote) != 0; }
GPUPRIM_DEVICE void sync_lanes(unsigned mask) { __syncwarp(mask); }
GPUPRIM_DEVICE unsigned converged_lanes() { return __activemask(); }
GPUPRIM_DEVICE unsigned ballot(unsigned mask, bool vote) { return __ballot_sync(mask, vote); }

GPUPRIM_DEVICE std::uint32_t shuffle_word(unsigned mask, std::uint32_t word, int lane) {
  return __shfl_sync(mask, word, lane);
}
GPUPRIM_DEVICE std::uint32_t shuffle_word_down(unsigned mask, std::uint32_t word, int distance) {
  return __shfl_down_sync(mask, word, static_cast<unsigned>(distance));
}
GPUPRIM_DEVICE std::uint32_t shuffle_word_up(unsigned mask, std::uint32_t word, int distance) {
  return __shfl_up_sync(mask, word, static_cast<unsigned>(distance));
}
GPUPRIM_DEVICE std::uint32_t shuffle_word_xor(unsigned mask, std::uint32_t word, int bits) {
  return __shfl_xor_sync(mask, word, bits);
}

// These two take all 32 lanes, and one instruction from sm_80 on.
GPUPRIM_DEVICE std::uint32_t warp_add(std::uint32_t word) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(~0U, word);
#else
  for (int bits = 1; bits < 32; bits *= 2) word += shuffle_word_xor(~0U, word, bits);
  return word;
#endif
}
GPUPRIM_DEVICE std::uint32_t warp_max(std::uint32_t word) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(~0U, word);
#else
  for (int bits = 1; bits < 32; bits *= 2) word = umax(word, shuffle_word_xor(~0U, word, bits));
  return word;
#endif
}

// The block's one uninitialised T in static shared memory, for use in a user's kernel.
template <class T>
GPUPRIM_DEVICE T& static_shared_memory() {
  __shared__ alignas(T) unsigned char bytes[sizeof(T)];
  return *reinterpret_cast<T*>(bytes);
}

// The shared memory that the launch asked for.
GPUPRIM_DEVICE void* dynamic_shared_memory() {
  extern __shared__ uint4 gpuprim_dynamic_shared_memory[];
  return gpuprim_dynamic_shared_memory;
}

// ---- Memory

// A load of data that no thread will read again, which leaves L1 alone.
GPUPRIM_DEVICE uint4 load_once(const uint4* word) {
  uint4 x;
  asm volatile("ld.global.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(x.x), "=r"(x.y), "=r"(x.z), "=r"(x.w)
               : "l"(__cvta_generic_to_global(word)));
  return x;
}

// A load of 1 to 16 aligned bytes, for which L2 fetches the 256 around them.
template <int Bytes>
GPUPRIM_DEVICE uint4 load_bytes(const void* address) {
#if __CUDA_ARCH__ >= 800
#define GPUPRIM_LOAD "ld.global.L2::256B"
#else
#define GPUPRIM_LOAD "ld.global"
#endif
  const std::size_t at = __cvta_generic_to_global(address);
  uint4 x{};
  if (Bytes == 1) asm volatile(GPUPRIM_LOAD ".u8 %0, [%1];" : "=r"(x.x) : "l"(at));
  if (Bytes == 2) asm volatile(GPUPRIM_LOAD ".u16 %0, [%1];" : "=r"(x.x) : "l"(at));
  if (Bytes == 4) asm volatile(GPUPRIM_LOAD ".u32 %0, [%1];" : "=r"(x.x) : "l"(at));
  if (Bytes == 8) {
    asm volatile(GPUPRIM_LOAD ".v2.u32 {%0, %1}, [%2];" : "=r"(x.x), "=r"(x.y) : "l"(at));
  }
  if (Bytes == 16) {
    asm volatile(GPUPRIM_LOAD ".v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x.x), "=r"(x.y), "=r"(x.z), "=r"(x.w)
                 : "l"(at));
  }
  return x;
#undef GPUPRIM_LOAD
}

// Stores that the compiler cannot split, or narrow to skip a struct's padding.
GPUPRIM_DEVICE void store_word(std::uint32_t* word, std::uint32_t x) {
  asm volatile("st.global.cg.u32 [%0], %1;" ::"l"(__cvta_generic_to_global(word)), "r"(x)
               : "memory");
}
GPUPRIM_DEVICE void store_word(uint2* word, uint2 x) {
  asm volatile("st.global.cg.v2.u32 [%0], {%1, %2};" ::"l"(__cvta_generic_to_global(word)),
               "r"(x.x), "r"(x.y)
               : "memory");
}
GPUPRIM_DEVICE void store_word(uint4* word, uint4 x) {
  asm volatile("st.global.cg.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(word)),
               "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w)
               : "memory");
}

GPUPRIM_DEVICE std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

// Starts copying 4, 8 or 16 aligned bytes, which need no registers on their way.
template <int Bytes = 16>
GPUPRIM_DEVICE void start_copy_to_shared(void* to, const void* from) {
#if __CUDA_ARCH__ >= 800
  const std::size_t source = __cvta_generic_to_global(from);
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(source)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared_address(to)), "l"(source),
                 "n"(Bytes)
                 : "memory");
  }
#else
  using word =
      std::conditional_t<Bytes == 16, uint4, std::conditional_t<Bytes == 8, uint2, unsigned> >;
  *static_cast<word*>(to) = *static_cast<const word*>(from);
#endif
}
// Waits for all that this thread started.
GPUPRIM_DEVICE void finish_copies_to_shared() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// pointer += count. Left to itself, the compiler fills registers with multiples of the count.
template <class T>
GPUPRIM_DEVICE void step_pointer(const T*& pointer, std::int64_t count) {
  asm volatile("add.s64 %0, %0, %1;" : "+l"(pointer) : "l"(count * std::int64_t{sizeof(T)}));
}

// Keeps the compiler from moving earlier loads down to their uses, where each would wait in turn.
// An empty asm statement would not hold ptxas back.
GPUPRIM_DEVICE void start_loads_now() { sync_lanes(converged_lanes()); }

// Keeps the compiler from unpacking the word any earlier.
GPUPRIM_DEVICE void use_only_from_here(std::uint32_t& word) { asm volatile("" : "+r"(word)); }

// Keeps the compiler from moving a store above a load of the same bytes as another type.
GPUPRIM_DEVICE void keep_memory_order() { asm volatile("" ::: "memory"); }

// What this thread wrote before is visible to whoever adds to the word later. That costs less than
// two fences.
GPUPRIM_DEVICE std::uint32_t atomic_add_acq_rel(std::uint32_t* word, std::uint32_t x) {
  std::uint32_t old;
  asm volatile("atom.acq_rel.gpu.add.u32 %0, [%1], %2;" : "=r"(old) : "l"(word), "r"(x) : "memory");
  return old;
}

GPUPRIM_DEVICE void fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

GPUPRIM_DEVICE std::uint32_t atomic_add(std::uint32_t* word, std::uint32_t x) {
  return atomicAdd(word, x);
}
GPUPRIM_DEVICE void atomic_add(std::uint64_t* word, std::uint64_t x) {
  atomicAdd(reinterpret_cast<unsigned long long*>(word), x);
}
GPUPRIM_DEVICE std::uint64_t atomic_exchange(std::uint64_t* word, std::uint64_t x) {
  return atomicExch(reinterpret_cast<unsigned long long*>(word), x);
}

GPUPRIM_DEVICE void atomic_or(std::uint32_t* word, std::uint32_t x) { atomicOr(word, x); }

// Indivisible accesses to a word that other blocks poll. Only the last orders any others.
GPUPRIM_DEVICE void store_relaxed(std::uint64_t* word, std::uint64_t x) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(word)), "l"(x)
               : "memory");
}
GPUPRIM_DEVICE std::uint64_t load_relaxed(const std::uint64_t* word) {
  std::uint64_t x;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];"
               : "=l"(x)
               : "l"(__cvta_generic_to_global(word))
               : "memory");
  return x;
}
GPUPRIM_DEVICE std::uint32_t load_acquire(const std::uint32_t* word) {
  std::uint32_t x;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];"
               : "=r"(x)
               : "l"(__cvta_generic_to_global(word))
               : "memory");
  return x;
}

template <class Condition>
GPUPRIM_DEVICE void poll_until(const Condition& holds) {
  while (!holds()) continue;
}

// Indivisible stores to pinned memory that the host may be polling. A host that sees the second
// kind also sees whatever was written before it, by earlier kernels too.
GPUPRIM_DEVICE void store_for_host(std::uint64_t* word, std::uint64_t x) {
  asm volatile("st.relaxed.sys.u64 [%0], %1;" ::"l"(word), "l"(x) : "memory");
}
// Out of line, so that a branch around it stays a branch: its fence is slow even if predicated off.
__device__ __noinline__ inline void release_to_host(std::uint64_t* word, std::uint64_t x) {
  asm volatile("st.release.sys.u64 [%0], %1;" ::"l"(word), "l"(x) : "memory");
}

GPUPRIM_DEVICE void prefetch_sector(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

// Starts fetching the whole 16-byte words of [first, last) into L2. All 32 lanes call it alike.
GPUPRIM_DEVICE void prefetch_by_warp(const void* first, const void* last) {
  const unsigned lane = threadIdx.x % 32;
  const std::size_t begin = (__cvta_generic_to_global(first) + 15) & ~std::size_t{15};
  const std::size_t end = __cvta_generic_to_global(last) & ~std::size_t{15};
#if __CUDA_ARCH__ >= 900
  if (lane == 0 && begin < end) {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(begin),
                 "r"(static_cast<std::uint32_t>(end - begin)));
  }
#else
  for (std::size_t at = begin + 64U * lane; at < end; at += 64U * 32U) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(at));
  }
#endif
}

// ---- Programmatic dependent launch: a kernel starts while the one before it drains

// Must come before any access to memory. The compiler moves non-coherent loads (__ldg,
// const __restrict__) above it, so the library uses none.
GPUPRIM_DEVICE void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}
GPUPRIM_DEVICE void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

GPUPRIM_DEVICE void abort_kernel() { __trap(); }

}  // namespace gpuprim::detail
