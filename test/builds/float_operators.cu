// Every built-in operator that touches a float, for same_ptx.sh.
#include <gpuprim/gpuprim.cuh>

#include <cuda_fp8.h>
#include <cuda/std/complex>

namespace op = gpu::op;

template <class In, class... Ops>
void reduce_with(const In& in, Ops... ops) {
  gpu::reduce(in, op::fuse(ops...));
}

template <class T>
void use_number(gpu::span<T> xs) {
  reduce_with(xs, op::sum{}, op::product{}, op::mean{}, op::norm2{}, op::all{});
  reduce_with(gpu::zip(xs, xs), op::dot{});
  gpu::add(xs, xs, xs);
}

template <class T>
void use_real(gpu::span<T> xs, gpu::span<int> ints, gpu::span<std::int64_t> longs) {
  use_number(xs);
  reduce_with(xs, op::skip_nan(op::minmax{}), op::argmax{}, op::moments{}, op::exact_sum{});
  gpu::reduce(xs, op::logsumexp{});  // alone, for its merge_warp
  reduce_with(gpu::zip(xs, xs), op::exact_dot{});
  reduce_with(gpu::zip(xs, ints), op::dot{});
  reduce_with(gpu::zip(longs, xs), op::dot{});
}

void use_all() {
  use_real<float>({}, {}, {});
  use_real<double>({}, {}, {});
  use_real<__half>({}, {}, {});
  use_real<__nv_bfloat16>({}, {}, {});
  use_number<cuda::std::complex<float>>({});
  const gpu::span<__nv_fp8_e4m3> bytes;
  reduce_with(bytes, op::sum{}, op::max{});
  gpu::add(bytes, bytes, bytes);
}

__global__ void use_in_kernel(float* xs) {
  xs[0] = gpu::block_reduce(xs[threadIdx.x]);
  xs[1] = gpu::warp_reduce(xs[threadIdx.x], op::moments{}).sample_variance();
}
