// The version, function qualifiers, and the library's namespaces.
#pragma once

#include <gpuprim/platform/standard.cuh>

#define GPUPRIM_VERSION_MAJOR 0
#define GPUPRIM_VERSION_MINOR 1
#define GPUPRIM_VERSION_PATCH 0

// Inlined, a kernel would be too large for accurate debug information.
#if defined(__CUDACC_DEBUG__)
#define GPUPRIM_INLINE inline
#else
#define GPUPRIM_INLINE __forceinline__
#endif

#if defined(__CUDACC__)
#define GPUPRIM_DEVICE __device__ GPUPRIM_INLINE
#define GPUPRIM_HOST_DEVICE __host__ __device__ GPUPRIM_INLINE
#define GPUPRIM_GRID_CONSTANT __grid_constant__
#define GPUPRIM_ARCHITECTURES __CUDA_ARCH_LIST__
#else
#define GPUPRIM_DEVICE inline
#define GPUPRIM_HOST_DEVICE inline
#define GPUPRIM_GRID_CONSTANT
#define GPUPRIM_ARCHITECTURES host
#endif

#if !defined(__CUDACC__)
#define GPUPRIM_LAUNCH_BOUNDS(threads, blocks)
#elif defined(__CUDACC_RDC__) && defined(__CUDACC_DEBUG__)
// Functions are then compiled apart, with up to 255 registers, and a kernel that allows them fewer
// does not link. Only blocks of up to 256 threads have that many.
#define GPUPRIM_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__((threads) < 256 ? (threads) : 256)
#else
#define GPUPRIM_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads, blocks)
#endif

#if defined(__CUDA_ARCH__)
#define GPUPRIM_UNROLL _Pragma("unroll")
#define GPUPRIM_NO_UNROLL _Pragma("unroll 1")
#else
#define GPUPRIM_UNROLL
#define GPUPRIM_NO_UNROLL
#endif

// The most threads that a multiprocessor holds, in whole blocks of 1024.
#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ == 700 || __CUDA_ARCH__ == 800 || \
                               __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
#define GPUPRIM_MOST_RESIDENT_THREADS 2048
#else
#define GPUPRIM_MOST_RESIDENT_THREADS 1024
#endif

#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
#define GPUPRIM_DEFAULT_STREAM cudaStreamPerThread
#define GPUPRIM_STREAM_MODE per_thread_stream
#else
#define GPUPRIM_DEFAULT_STREAM cudaStreamLegacy
#define GPUPRIM_STREAM_MODE legacy_stream
#endif

#define GPUPRIM_JOIN_20(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, ...) \
  a##b##c##d##e##f##g##h##i##j##k##l##m##n##o##p##q##r##s##t
// Without a second scan, MSVC's default preprocessor passes __VA_ARGS__ on as one argument.
#define GPUPRIM_RESCAN(x) x
#define GPUPRIM_JOIN(...) \
  GPUPRIM_RESCAN(GPUPRIM_JOIN_20(__VA_ARGS__, , , , , , , , , , , , , , , , , , , , ))
#define GPUPRIM_BUILD_NAME                                                                \
  GPUPRIM_JOIN(v, GPUPRIM_VERSION_MAJOR, GPUPRIM_VERSION_MINOR, GPUPRIM_VERSION_PATCH, _, \
               GPUPRIM_STREAM_MODE, _, GPUPRIM_ARCHITECTURES)

#if defined(__GNUC__)
#define GPUPRIM_HIDDEN [[gnu::visibility("hidden")]]
#define GPUPRIM_RARE __attribute__((cold, noinline))  // also spares every user's compile time
#define GPUPRIM_PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#else
#define GPUPRIM_HIDDEN
#define GPUPRIM_RARE
#define GPUPRIM_PRINTF_LIKE(position)
#endif

// For the function that names a kernel. nvcc gives each source file its own copy of a kernel, and
// CUDA may wait for the whole device to load each. If no file inlines or clones that function, the
// linker leaves one.
#if defined(__GNUC__) && !defined(__clang__)
#define GPUPRIM_ONE_COPY __attribute__((noinline, noclone))
#elif defined(__clang__)
#define GPUPRIM_ONE_COPY __attribute__((noinline))
#else
#define GPUPRIM_ONE_COPY
#endif

// The linker merges inline functions and their statics across files and shared libraries, even
// when those were built for other GPUs or another default stream. So whatever launches a kernel
// or remembers a fact about one lives in this hidden namespace, named for how it was built.
// Types that users hold stay outside it.
#define GPUPRIM_PER_BUILD GPUPRIM_HIDDEN GPUPRIM_BUILD_NAME
// Opens and closes gpuprim::name within it.
#define GPUPRIM_BEGIN_PER_BUILD(name)  \
  namespace gpuprim {                  \
  inline namespace GPUPRIM_PER_BUILD { \
  namespace name {
#define GPUPRIM_END_PER_BUILD \
  }                           \
  }                           \
  }

// gpu:: names the library too. It is no alias, so a program may have a namespace gpu of its own.
namespace gpuprim {}
#if !defined(GPUPRIM_NO_GPU_NAMESPACE)
namespace gpu {
using namespace ::gpuprim;
}
#endif

namespace gpuprim::detail {

// The host compiler sees a __device__ lambda only as a placeholder. That has the wrong return type,
// unless the lambda states one, and cannot be called when const.
#if defined(__NVCC__) && defined(__CUDACC_EXTENDED_LAMBDA__)
template <class F>
inline constexpr bool is_device_lambda = __nv_is_extended_device_lambda_closure_type(F);
template <class F>
inline constexpr bool hides_return_type =
    is_device_lambda<F> && !__nv_is_extended_device_lambda_with_preserved_return_type(F);
#else
template <class F>
inline constexpr bool is_device_lambda = false;
template <class F>
inline constexpr bool hides_return_type = false;
#endif

#if defined(__SIZEOF_INT128__)
using int128 = __int128_t;
using uint128 = __uint128_t;
#else
struct int128 {};
struct uint128 {};
#endif

// Whether device code may call the standard library's constexpr functions.
#if defined(__NVCC__) && !defined(__CUDACC_RELAXED_CONSTEXPR__)
inline constexpr bool device_calls_constexpr = false;
#else
inline constexpr bool device_calls_constexpr = true;
#endif

}  // namespace gpuprim::detail
