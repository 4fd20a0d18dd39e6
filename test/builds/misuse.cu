// Each case must fail to compile with one error, which holds the quoted words.
#include <gpuprim/axes.cuh>
#include <gpuprim/elementwise.cuh>
#include <gpuprim/exact.cuh>
#include <gpuprim/segments.cuh>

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

void misuse([[maybe_unused]] gpu::span<float> floats, [[maybe_unused]] gpu::span<int> ints,
            [[maybe_unused]] gpu::span<float3> points) {
#if defined(function_as_operator)  // "is not an operator for these elements"
  gpu::reduce(floats, [] __device__(float a, float b) { return a + b; });
#elif defined(sum_of_structs)          // "op::sum adds built-in or complex numbers"
  gpu::reduce(points);
#elif defined(max_of_structs)          // "compare built-in real numbers"
  gpu::reduce(points, op::fuse(op::count{}, op::max{}));
#elif defined(narrow_out)              // "out must be writable memory of gpu::result_t"
  gpu::reduce_into(ints, ints.data());
#elif defined(wrong_segment_out)       // "out must be writable memory of gpu::result_t"
  gpu::reduce_segments(floats, ints, floats, op::argmax{});
#elif defined(wrong_sink)              // "function must take"
  gpu::reduce_into(floats, gpu::sink(1, [] __device__(float) {}));
#elif defined(hidden_map_type)         // "give it a trailing return type"
  gpu::reduce(floats, op::map([] __device__(float x) { return x * x; }));
#elif defined(hidden_generate_type)    // "give it a trailing return type"
  gpu::reduce(gpu::generate(9, [] __device__(std::int64_t i) { return 0.5 * i; }));
#elif defined(map_of_two)              // "function of op::map must take one element"
  gpu::reduce(floats, op::map([] __device__(float a, float b) -> float { return a * b; }));
#elif defined(truncating_fold)         // "identity of op::fold must have a type that holds"
  gpu::reduce(floats, op::fold(0, [] __device__(float a, float b) { return a + b; }));
#elif defined(dot_of_one)              // "a dot product needs two inputs"
  gpu::reduce(floats, op::dot{});
#elif defined(wrong_element)           // "must be the input's element type"
  gpu::reduce<double>(floats);
#elif defined(pointer_as_input)        // "wrap a pointer as gpu::span"
  gpu::reduce(floats.data());
#elif defined(float_offsets)           // "offsets must be a span or container of 32- or 64-bit"
  gpu::check_offsets(floats, 9);
#elif defined(const_out)               // "out must be a writable"
  gpu::add(floats, floats, gpu::span<const float>(floats));
#elif defined(sum_of_std_complex)      // "cuda::std::complex, not std::complex"
  gpu::reduce(gpu::span<std::complex<float>>{});
#elif defined(pointer_and_count)       // "wrap a pointer as gpu::span"
  gpu::reduce(floats.data(), floats.size());
#elif defined(two_pointers)            // "wrap a pointer as gpu::span"
  gpu::reduce(floats.data(), floats.data() + 9, op::max{});
#elif defined(pointer_and_count_into)  // "wrap a pointer as gpu::span"
  gpu::reduce_into(floats.data(), floats.size(), floats.data());
#elif defined(flat_rows)               // "the array must be an mdspan"
  gpu::reduce_rows(floats, floats);
#elif defined(columns_of_a_cube)       // "take a matrix"
  gpu::reduce_columns(array<3>{}, floats);
#elif defined(large_segment_state)     // "at most 2560 bytes"
  gpu::reduce_segments(floats, ints, floats, large_state<4096>{});
#elif defined(large_column_state)      // "at most 32 KiB"
  gpu::reduce_columns(array<2>{}, floats, large_state<65536>{});
#endif
}
