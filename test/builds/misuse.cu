// Each case must fail to compile with one error, which holds the quoted words.
#include <gpuprim/elementwise.cuh>
#include <gpuprim/exact.cuh>
#include <gpuprim/segments.cuh>

namespace op = gpu::op;  // NOLINT(misc-unused-alias-decls): the cases use it

void misuse([[maybe_unused]] gpu::span<float> floats, [[maybe_unused]] gpu::span<int> ints,
            [[maybe_unused]] gpu::span<float3> points) {
#if defined(function_as_operator)  // "is not an operator for these elements"
  gpu::reduce(floats, [] __device__(float a, float b) { return a + b; });
#elif defined(sum_of_structs)        // "op::sum adds built-in or complex numbers"
  gpu::reduce(points);
#elif defined(max_of_structs)        // "compare built-in real numbers"
  gpu::reduce(points, op::fuse(op::count{}, op::max{}));
#elif defined(narrow_out)            // "out must be writable memory of gpu::result_t"
  gpu::reduce_into(ints, ints.data());
#elif defined(wrong_segment_out)     // "out must be writable memory of gpu::result_t"
  gpu::reduce_segments(floats, ints, floats, op::argmax{});
#elif defined(wrong_sink)            // "function must take"
  gpu::reduce_into(floats, gpu::sink(1, [] __device__(float) {}));
#elif defined(hidden_map_type)       // "give it a trailing return type"
  gpu::reduce(floats, op::map([] __device__(float x) { return x * x; }));
#elif defined(hidden_generate_type)  // "give it a trailing return type"
  gpu::reduce(gpu::generate(9, [] __device__(std::int64_t i) { return 0.5 * i; }));
#elif defined(map_of_two)            // "function of op::map must take one element"
  gpu::reduce(floats, op::map([] __device__(float a, float b) -> float { return a * b; }));
#elif defined(truncating_fold)       // "identity of op::fold must have a type that holds"
  gpu::reduce(floats, op::fold(0, [] __device__(float a, float b) { return a + b; }));
#elif defined(dot_of_one)            // "a dot product needs two inputs"
  gpu::reduce(floats, op::dot{});
#elif defined(wrong_element)         // "must be the input's element type"
  gpu::reduce<double>(floats);
#elif defined(pointer_as_input)      // "wrap a pointer as gpu::span"
  gpu::reduce(floats.data());
#elif defined(float_offsets)         // "offsets must be a span or container of 32- or 64-bit"
  gpu::check_offsets(floats, 9);
#elif defined(const_out)             // "out must be a writable"
  gpu::add(floats, floats, gpu::span<const float>(floats));
#endif
}
