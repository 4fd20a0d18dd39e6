// One array through every shape, and so through every kernel.
#pragma once

#include <gpuprim/gpuprim.cuh>

#include "reference.cuh"

namespace test {

template <class T>
host_array<T> repeated(const host_array<T>& xs, std::size_t times) {
  host_array<T> all;
  for (std::size_t i = 0; i < times * xs.size(); ++i) all.push_back(xs[i % xs.size()]);
  return all;
}

// Each element so many times in a row.
template <class T>
host_array<T> stretched(const host_array<T>& xs, std::size_t times) {
  host_array<T> all;
  for (std::size_t i = 0; i < times * xs.size(); ++i) all.push_back(xs[i / times]);
  return all;
}

// Calls check(result) for results that must each be `which` over `xs`.
template <class T, class Op, class Check>
void in_every_shape(const host_array<T>& xs, Op which, const Check& check) {
  using matrix = cuda::std::mdspan<T, cuda::std::dextents<std::size_t, 2>>;
  const std::size_t n = xs.size();
  const std::size_t copies = n > 2000 ? 4 : 32;
  gpu::device_buffer<gpu::result_t<T, Op>> out(copies);
  const auto check_out = [&](const char* shape) {
    INFO(shape << " of " << n << " elements");
    for (const auto& result : to_host(out)) check(result);
  };

  const on_device<T> rows(repeated(xs, copies), 1);
  std::vector<span<const T>> arrays;
  host_array<int> offsets{0};
  for (std::size_t k = 0; k < copies; ++k) {
    arrays.emplace_back(rows.data() + k * n, n);
    offsets.push_back(static_cast<int>((k + 1) * n));
  }
  for (const std::size_t offset : {0U, 1U, 3U}) {
    INFO("all of " << n << " elements, at offset " << offset);
    check(gpu::reduce(on_device<T>(xs, offset), which));
  }
  gpu::reduce_batch(arrays, out, which);
  check_out("a batch");
  gpu::reduce_segments(rows, on_device<int>(offsets), out, which);
  check_out("segments");
  gpu::reduce_rows(matrix(rows.data(), copies, n), out, which);
  check_out("rows");
  for (const std::size_t offset : {0U, 1U}) {
    const on_device<T> columns(stretched(xs, copies), offset);
    gpu::reduce_columns(matrix(columns.data(), n, copies), out, which);
    check_out("columns");
  }
}

}  // namespace test
