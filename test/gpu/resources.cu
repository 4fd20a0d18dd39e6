// The registers and shared memory that kernels take.
#include <gpuprim/block.cuh>
#include <gpuprim/exact.cuh>

#include "support.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

__global__ void one_kind(float* xs) { xs[threadIdx.x] = gpu::block_reduce(xs[threadIdx.x]); }

__global__ void many_kinds(float* xs) {
  const float x = xs[threadIdx.x];
  xs[threadIdx.x] = gpu::block_reduce(x) + gpu::block_reduce(x, op::max{}) +
                    gpu::block_reduce(x, op::argmax{}).value +
                    gpu::block_reduce(x, op::moments{}).mean +
                    gpu::block_reduce(x, op::exact_sum{}) +
                    gpu::block_reduce<gpu::block_algorithm::shared_memory>(x);
}

// The sums of the first N powers.
template <int N>
struct power_sums {
  static constexpr bool commutative = true;
  using state = gpu::batch<double, N>;

  __device__ state identity() const {
    return gpu::detail::batch_of<double, N>([](int) { return 0.0; });
  }
  __device__ void absorb(state& sums, int x, std::int64_t) const {
    double power = 1;
    for (int k = 0; k < N; ++k, power *= x) sums[k] += power;
  }
  __device__ state merge(state left, const state& right) const {
    for (int k = 0; k < N; ++k) left[k] += right[k];
    return left;
  }
  __device__ double finish(const state& sums) const {
    double total = 0;
    for (int k = 0; k < N; ++k) total += sums[k];
    return total;
  }
};

template <class Kernel>
cudaFuncAttributes attributes_of(Kernel* kernel) {
  cudaFuncAttributes attributes{};
  ok(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernel)));
  return attributes;
}

template <int N>
void check_no_spills() {
  using task = gpu::algorithm::flat_task<gpu::detail::span_input<int>, power_sums<N>,
                                         gpu::detail::value_output<double>>;
  CHECK(attributes_of(gpu::runtime::task_kernel<task>).localSizeBytes == 0);
  CHECK(gpu::reduce(filled(1), power_sums<N>{}) == N * large);
}

// It might need many registers, for all that the library knows.
struct doubled {
  static constexpr bool coherent_loads = true;
  __device__ int operator()(int x) const { return 2 * x; }
};

}  // namespace

TEST_CASE("block_reduce takes one storage, however many kinds a kernel calls", "[resources]") {
  CHECK(attributes_of(one_kind).sharedSizeBytes <= 4096 + 16);
  CHECK(attributes_of(many_kinds).sharedSizeBytes == attributes_of(one_kind).sharedSizeBytes);
}

TEST_CASE("a wide state stays in registers", "[resources]") {
  check_no_spills<24>();
  check_no_spills<36>();
}

TEST_CASE("a function of yours is not squeezed into a lean operator's registers", "[resources]") {
  CHECK(gpu::detail::is_lean<gpu::detail::bound_t<int, op::sum>>);
  CHECK(!gpu::detail::is_lean<gpu::detail::bound_t<int, decltype(op::map(doubled{}))>>);
  CHECK(gpu::reduce(filled(1), op::map(doubled{})) == 2 * large);
}
