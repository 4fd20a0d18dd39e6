// Compiled once for each CCCL; GPUPRIM_CCCL_ENTRY names the entry point.
#include "peers.hpp"

#include <cuda_fp16.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "block_workload.cuh"
#include "cliffs/wide_workloads.cuh"

namespace bench {
namespace {

// CUB is quickest with 32-bit sizes, and every benchmark fits them.
template <class T>
struct typed {
  // As wide as gpuprim's.
  using total = std::conditional_t<std::is_integral_v<T>, std::int64_t,
                                   std::conditional_t<sizeof(T) == 2, float, T>>;

  const T* in;
  void* out;
  int size;
  void* scratch;
  std::size_t bytes;
  cudaStream_t stream;

  typed(const peer_arguments& a, const peer_resources& r)
      : in(static_cast<const T*>(a.in)),
        out(a.out),
        size(static_cast<int>(a.size)),
        scratch(r.scratch),
        bytes(r.scratch_bytes),
        stream(r.stream) {}

  template <class U>
  U* as() const {
    return static_cast<U*>(out);
  }
};

struct widening_plus {
  template <class A, class B>
  __device__ float operator()(A a, B b) const {
    return static_cast<float>(a) + static_cast<float>(b);
  }
};

template <class T>
cudaError_t sum(const peer_arguments& a, const peer_resources& r) {
  typed<T> t(a, r);
  if constexpr (std::is_same_v<T, __half>) {
    return cub::DeviceReduce::Reduce(t.scratch, t.bytes, t.in, t.template as<float>(), t.size,
                                     widening_plus{}, 0.0F, t.stream);
  } else {
    return cub::DeviceReduce::Sum(t.scratch, t.bytes, t.in,
                                  t.template as<typename typed<T>::total>(), t.size, t.stream);
  }
}

template <class T, algorithm Which>
cudaError_t extreme(const peer_arguments& a, const peer_resources& r) {
  typed<T> t(a, r);
  T* value = t.template as<T>();
  if constexpr (Which == algorithm::min) {
    return cub::DeviceReduce::Min(t.scratch, t.bytes, t.in, value, t.size, t.stream);
  } else if constexpr (Which == algorithm::max) {
    return cub::DeviceReduce::Max(t.scratch, t.bytes, t.in, value, t.size, t.stream);
  } else {
    return cub::DeviceReduce::ArgMax(t.scratch, t.bytes, t.in, value,
                                     t.template as<std::int64_t>() + 1, a.size, t.stream);
  }
}

cudaError_t thrust_sum(const peer_arguments& a, const peer_resources& r) {
  const typed<float> t(a, r);
  thrust::reduce(thrust::cuda::par.on(t.stream), t.in, t.in + t.size);
  return cudaSuccess;
}

template <class T>
cudaError_t add(const peer_arguments& a, const peer_resources& r) {
  const typed<T> t(a, r);
  return cub::DeviceTransform::Transform(
      cuda::std::make_tuple(t.in, static_cast<const T*>(a.second)), t.template as<T>(), t.size,
      cuda::std::plus<T>{}, t.stream);
}

cudaError_t segment_sums(const peer_arguments& a, const peer_resources& r) {
  typed<float> t(a, r);
  const auto* offsets = static_cast<const int*>(a.second);
  return cub::DeviceSegmentedReduce::Sum(t.scratch, t.bytes, t.in, t.as<float>(), a.count, offsets,
                                         offsets + 1, t.stream);
}

template <class T>
cudaError_t scan(const peer_arguments& a, const peer_resources& r) {
  typed<T> t(a, r);
  using total = typename typed<T>::total;
  if constexpr (std::is_same_v<T, total>) {
    return cub::DeviceScan::InclusiveSum(t.scratch, t.bytes, t.in, t.template as<T>(), t.size,
                                         t.stream);
  } else {
    return cub::DeviceScan::InclusiveScanInit(t.scratch, t.bytes, t.in, t.template as<total>(),
                                              cuda::std::plus<total>{}, total{0}, t.size, t.stream);
  }
}

cudaError_t scan_by_key(const peer_arguments& a, const peer_resources& r) {
  typed<float> t(a, r);
  return cub::DeviceScan::InclusiveSumByKey(t.scratch, t.bytes, static_cast<const int*>(a.second),
                                            t.in, t.as<float>(), t.size, cuda::std::equal_to<>{},
                                            t.stream);
}

// The last word of the scratch takes the count.
int* count_in(typed<float>& t) {
  t.bytes -= sizeof(int);
  return reinterpret_cast<int*>(static_cast<char*>(t.scratch) + t.bytes);
}

cudaError_t copy_if(const peer_arguments& a, const peer_resources& r) {
  typed<float> t(a, r);
  int* count = count_in(t);
  return cub::DeviceSelect::If(t.scratch, t.bytes, t.in, t.as<float>(), count, t.size,
                               is_less::for_percent(a.count), t.stream);
}

cudaError_t sums_by_key(const peer_arguments& a, const peer_resources& r) {
  typed<float> t(a, r);
  int* count = count_in(t);
  return cub::DeviceReduce::ReduceByKey(t.scratch, t.bytes, static_cast<const int*>(a.second),
                                        t.as<int>() + a.count, t.in, t.as<float>(), count,
                                        cuda::std::plus<float>{}, t.size, t.stream);
}

struct scanned {
  float exclusive;
  float inclusive;
  float total;
};

// CUB's storage needs a barrier before its next use.
template <int Threads>
struct scan_in_block {
  __device__ float operator()(float x) const {
    using scan = cub::BlockScan<float, Threads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename scan::TempStorage storage;
    scanned all{};
    scan(storage).ExclusiveSum(x, all.exclusive, all.total);
    all.inclusive = all.exclusive + x;
    __syncthreads();
    return use_all(all);
  }
};

template <int Width>
struct scan_in_warp {
  __device__ float operator()(float x) const {
    using scan = cub::WarpScan<float, Width>;
    __shared__ typename scan::TempStorage storage[256 / Width];
    scan lanes(storage[threadIdx.x / Width]);
    scanned all{};
    lanes.Scan(x, all.inclusive, all.exclusive, 0.0F, cuda::std::plus<float>{});
    all.total = lanes.Broadcast(all.inclusive, Width - 1);
    return use_all(all);
  }
};

template <int Threads>
struct reduce_and_broadcast {
  __device__ float operator()(float x) const {
    using reduce = cub::BlockReduce<float, Threads>;
    __shared__ typename reduce::TempStorage storage;
    __shared__ float result;
    const float total = reduce(storage).Sum(x);
    if (threadIdx.x == 0) result = total;
    __syncthreads();
    return result;
  }
};

template <int Width>
struct reduce_and_shuffle {
  __device__ float operator()(float x) const {
    using reduce = cub::WarpReduce<float, Width>;
    __shared__ typename reduce::TempStorage storage[256 / Width];
    return __shfl_sync(~0U, reduce(storage[threadIdx.x / Width]).Sum(x), 0, Width);
  }
};

// a.count is one of the Groups. Blocks have so many Threads, or else one group.
template <template <int> class Reduce, int Threads, int... Groups>
cudaError_t run_workload(const peer_arguments& a, const peer_resources& r) {
  const typed<float> t(a, r);
  const int threads = Threads > 0 ? Threads : static_cast<int>(a.count);
  void (*kernel)(const float*, float*) = nullptr;
  ((kernel = a.count == Groups ? block_workload<Reduce<Groups>> : kernel), ...);
  kernel<<<t.size / threads, threads, 0, t.stream>>>(t.in, t.as<float>());
  return cudaGetLastError();
}

template <class Sums, class Input, class OfOne>
cudaError_t sum_of_images(const typed<float>& t, Input in, OfOne of_one) {
  std::size_t bytes = t.bytes;
  return cub::DeviceReduce::TransformReduce(t.scratch, bytes, in, t.as<Sums>(), t.size,
                                            cuda::std::plus<Sums>{}, of_one, Sums{}, t.stream);
}

template <int N>
struct powers_of {
  __device__ power_sums<N> operator()(float x) const { return power_sums<N>::of_one(x); }
};

// a.count is one of the Counts.
template <int... Counts>
cudaError_t sum_powers(const peer_arguments& a, const peer_resources& r) {
  const typed<float> t(a, r);
  cudaError_t status = cudaErrorInvalidValue;
  ((status = a.count == Counts ? sum_of_images<power_sums<Counts>>(t, t.in, powers_of<Counts>{})
                               : status),
   ...);
  return status;
}

struct summary_of_row {
  line_items table;
  __device__ pricing_summary operator()(int i) const { return pricing_summary::of_one(table, i); }
};

cudaError_t summarise_prices(const peer_arguments& a, const peer_resources& r) {
  return sum_of_images<pricing_summary>({a, r}, thrust::counting_iterator<int>(0),
                                        summary_of_row{{a.in, static_cast<std::size_t>(a.size)}});
}

#if CUB_VERSION >= 300200
// Hands the calls that take an environment the scratch that the others get.
struct prepared_memory {
  void* scratch;

  void* allocate_sync(std::size_t, std::size_t = 0) { return scratch; }
  void* allocate(cuda::stream_ref, std::size_t, std::size_t = 0) { return scratch; }
  void deallocate_sync(void*, std::size_t, std::size_t = 0) noexcept {}
  void deallocate(cuda::stream_ref, void*, std::size_t, std::size_t = 0) noexcept {}
  bool operator==(const prepared_memory&) const { return true; }
  bool operator!=(const prepared_memory&) const { return false; }
  [[maybe_unused]] friend constexpr void get_property(const prepared_memory&,
                                                      cuda::mr::device_accessible) noexcept {}
};

template <class T, class Determinism>
cudaError_t sum_requiring(const peer_arguments& a, const peer_resources& r) {
  namespace execution = cuda::std::execution;
  const typed<T> t(a, r);
  const execution::env environment{
      cuda::execution::require(Determinism{}), cuda::stream_ref{t.stream},
      execution::prop{cuda::mr::get_memory_resource_t{}, prepared_memory{t.scratch}}};
  return cub::DeviceReduce::Sum(t.in, t.template as<T>(), t.size, environment);
}

cudaError_t row_sums(const peer_arguments& a, const peer_resources& r) {
  typed<float> t(a, r);
  return cub::DeviceSegmentedReduce::Sum(t.scratch, t.bytes, t.in, t.as<float>(), a.count,
                                         static_cast<int>(a.size / a.count), t.stream);
}
#endif

template <class T>
peer_call find_for(algorithm which) {
  if (which == algorithm::sum) return sum<T>;
  if (which == algorithm::min) return extreme<T, algorithm::min>;
  if (which == algorithm::max) return extreme<T, algorithm::max>;
  if (which == algorithm::argmax) return extreme<T, algorithm::argmax>;
  if (which == algorithm::add) return add<T>;
  if (which == algorithm::pricing_summary) return summarise_prices;
  if constexpr (sizeof(T) == 4) {
    if (which == algorithm::scan) return scan<T>;
  }
  if constexpr (std::is_same_v<T, float>) {
    if (which == algorithm::scan_by_key) return scan_by_key;
    if (which == algorithm::copy_if) return copy_if;
    if (which == algorithm::sums_by_key) return sums_by_key;
    if (which == algorithm::block_scan_workload)
      return run_workload<scan_in_block, 0, 32, 64, 128, 256, 512, 1024>;
    if (which == algorithm::warp_scan_workload) return run_workload<scan_in_warp, 256, 8, 32>;
    if (which == algorithm::power_sums) return sum_powers<48, 72, 128, 256>;
    if (which == algorithm::thrust_sum) return thrust_sum;
    if (which == algorithm::segment_sums) return segment_sums;
    if (which == algorithm::block_workload)
      return run_workload<reduce_and_broadcast, 0, 32, 64, 128, 256, 512, 1024>;
    if (which == algorithm::warp_workload) return run_workload<reduce_and_shuffle, 256, 8, 32>;
  }
#if CUB_VERSION >= 300200
  namespace determinism = cuda::execution::determinism;
  if constexpr (std::is_floating_point_v<T>) {
    if (which == algorithm::reproducible_sum) return sum_requiring<T, determinism::gpu_to_gpu_t>;
  }
  if constexpr (std::is_same_v<T, float>) {
    if (which == algorithm::atomic_sum) return sum_requiring<T, determinism::not_guaranteed_t>;
    if (which == algorithm::row_sums) return row_sums;
  }
#endif
  return nullptr;
}

peer_call find(algorithm which, element type) {
  switch (type) {
    case element::u8: return find_for<std::uint8_t>(which);
    case element::i32: return find_for<std::int32_t>(which);
    case element::f16: return find_for<__half>(which);
    case element::f32: return find_for<float>(which);
    case element::f64: return find_for<double>(which);
  }
  return nullptr;
}

}  // namespace

cccl GPUPRIM_CCCL_ENTRY() {
  return {std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION), find};
}

}  // namespace bench
