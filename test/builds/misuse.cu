// Each statement must fail to compile with one error, which holds the words quoted above it. No two
// may share the template that refuses them, since the compiler reports each just once.
#include <gpuprim/axes.cuh>
#include <gpuprim/elementwise.cuh>
#include <gpuprim/exact.cuh>
#include <gpuprim/scan.cuh>
#include <gpuprim/segments.cuh>
#include <gpuprim/select.cuh>

#include <complex>

namespace op = gpu::op;  // NOLINT(misc-unused-alias-decls): the cases use it

template <std::size_t Bytes>
struct large_state {
  struct state {
    float parts[Bytes / 4];
  };
  __device__ state identity() const { return {}; }
  __device__ void absorb(state& s, float x, std::int64_t) const { s.parts[0] += x; }
  __device__ state merge(const state& left, const state&) const { return left; }
  __device__ float finish(const state& s) const { return s.parts[0]; }
};

template <std::size_t Rank>
using array = cuda::std::mdspan<float, cuda::std::dextents<int, Rank>>;

extern gpu::span<float> floats;
extern gpu::span<double> doubles;
extern gpu::span<int> ints;
extern gpu::span<float3> points;

// The compiler looks into the bodies of templates only if it has found no error before.
void misuse() {
#if defined(IN_DECLARATIONS)
  // "is not an operator for these elements"
  gpu::reduce(floats, [] __device__(float a, float b) { return a + b; });
  // "op::sum adds built-in or complex numbers"
  gpu::reduce(points);
  // "compare built-in real numbers"
  gpu::reduce(points, op::fuse(op::count{}, op::max{}));
  // "give it a trailing return type"
  gpu::reduce(floats, op::map([] __device__(float x) { return x * x; }));
  // "give it a trailing return type"
  gpu::reduce(gpu::generate(9, [] __device__(std::int64_t i) { return 0.5 * i; }));
  // "function of op::map must take one element"
  gpu::reduce(floats, op::map([] __device__(float a, float b) -> float { return a * b; }));
  // "identity of op::fold must have a type that holds"
  gpu::reduce(floats, op::fold(0, [] __device__(float a, float b) { return a + b; }));
  // "wrap a pointer as gpu::span"
  gpu::reduce(floats.data());
  // "cuda::std::complex, not std::complex"
  gpu::reduce(gpu::span<std::complex<float>>{});
  // "give a flat input extents"
  gpu::reduce_rows(gpu::zip(array<2>{}, floats), floats, op::dot{});
  // "must be a pointer to a 32- or 64-bit integer"
  gpu::reduce(gpu::counted(floats, 9));
  // "op::per_component takes CUDA's vectors"
  gpu::reduce(floats, op::per_component(op::sum{}));
#elif defined(IN_BODIES)
  // "out must be writable memory of gpu::result_t"
  gpu::reduce_into(ints, ints.data());
  // "out must be writable memory of gpu::result_t"
  gpu::reduce_segments(floats, ints, floats, op::argmax{});
  // "function must take"
  gpu::reduce_into(floats, gpu::sink(1, [] __device__(float) {}));
  // "a dot product needs two inputs"
  gpu::reduce(floats, op::dot{});
  // "must be the input's element type"
  gpu::reduce<double>(floats, op::max{});
  // "offsets must be an input of integers"
  gpu::check_offsets(floats, 9);
  // "out must be a writable"
  gpu::add(floats, floats, gpu::span<const float>(floats));
  // "the array must be an mdspan"
  gpu::reduce_rows(ints, floats);
  // "take a matrix"
  gpu::reduce_columns(array<3>{}, floats);
  // "at most 2560 bytes"
  gpu::reduce_segments(floats, ints, floats, large_state<4096>{});
  // "at most 32 KiB"
  gpu::reduce_columns(array<2>{}, floats, large_state<65536>{});
  // "do not convert to the elements of gpu::narrowed"
  gpu::reduce_into(floats, gpu::narrowed(floats), op::argmax{});
  // "must take (x, result) or"
  gpu::transform_rows(array<2>{}, floats, op::max{}, [] __device__(float x) -> float { return x; });
  // "count must point to a writable std::int64_t"
  gpu::copy_if(floats, floats, ints.data(), [] __device__(float) -> bool { return true; });
  // "the out of a scan along an axis"
  gpu::inclusive_scan_axis(array<2>{}, 0, array<3>{}, op::max{});
  // "wrap a pointer as gpu::span"
  gpu::reduce(ints.data(), ints.size());
  // "wrap a pointer as gpu::span"
  gpu::reduce(points.data(), points.data() + 9, op::max{});
  // "wrap a pointer as gpu::span"
  gpu::reduce_into(doubles.data(), doubles.size(), doubles.data());
#endif
}
