// Kernels that each need most of a block's shared memory, in pairs that differ only in their
// output. As relocatable code they must still link into one program.
#include <gpuprim/gpuprim.cuh>

namespace {

struct discard {
  template <class Result>
  __device__ void operator()(std::int64_t, const Result&) const {}
};

template <class Output>
void reduce_all_ways(gpu::span<const float> xs, gpu::span<const int> offsets, Output out) {
  const cuda::std::mdspan<const float, cuda::std::dextents<int, 2>> matrix(xs.data(), 0, 0);
  gpu::reduce_columns(matrix, out);
  gpu::reduce_segments(xs, offsets, out);
}

}  // namespace

void reduce_to_memory_and_to_sink(gpu::span<const float> xs, gpu::span<const int> offsets,
                                  gpu::span<float> out) {
  reduce_all_ways(xs, offsets, out);
  reduce_all_ways(xs, offsets, gpu::sink(out.size(), discard{}));
}
