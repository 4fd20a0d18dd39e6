// Rows that reduce an array over some of its axes.
#pragma once

#include <gpuprim/axes.cuh>

#include "array_shape.cuh"
#include "flat.cuh"

namespace bench {

template <class T>
auto strided(T* first, cuda::std::dextents<std::size_t, 2> shape,
             cuda::std::array<std::size_t, 2> strides) {
  return cuda::std::mdspan<T, decltype(shape), cuda::std::layout_stride>(first, {shape, strides});
}

using any_extents = cuda::std::dextents<std::size_t, 8>;
template <class T>
using any_array = cuda::std::mdspan<T, any_extents, cuda::std::layout_stride>;

inline cuda::std::layout_stride::mapping<any_extents> layout_of(const array_shape& shape) {
  cuda::std::array<std::size_t, any_extents::rank()> sizes{};
  cuda::std::array<std::size_t, any_extents::rank()> strides{};
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    sizes[d] = d < shape.axes.size() ? shape.axes[d].extent : 1;
    strides[d] = d < shape.axes.size() ? shape.axes[d].stride : 1;
  }
  return {any_extents(sizes), strides};
}

template <class T>
void set_bytes_read(row& work, const array_shape& shape) {
  work.bytes_read = gpu::detail::round_up(shape.reach() * sizeof(T), 32);
  work.gap_bytes = work.bytes_read - std::min(shape.sector_bytes(sizeof(T)), work.bytes_read);
}

template <class T, class Outs = in_memory, class Op, class Check>
row axes_row(Op which, const array_shape& shape, Check check) {
  using result = gpu::result_t<T, Op>;
  const auto layout = layout_of(shape);
  row work;
  work.data = type_facts<T>::data;
  set_bytes_read<T>(work, shape);
  work.bytes_written = shape.results() * sizeof(result);
  work.ours = [=, axes = shape.reduced_axes(), count = shape.results()](window at) {
    const any_array<T> array(at.in<T>(), layout);
    gpu::reduce_axes(array, axes, Outs::at(at.out<result>(), count), which, stream());
  };
  work.is_right = [=](window at) {
    const auto elements_of = [&](std::int64_t k) { return shape.of_result(k); };
    return pass_samples(check, at.in<T>(), elements_of, at.out<result>(), shape.results());
  };
  return work;
}

}  // namespace bench
