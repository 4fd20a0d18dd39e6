// Checks a benchmark's results against the same operator run one element at a time, with none of
// the library's kernels, packs or batch hooks. The tests check the operators themselves.
#pragma once

#include <gpuprim/grid.cuh>

#include "harness.cuh"

namespace bench {

// A result's elements: `count` of them from `first` on, `stride` apart within runs of `run`.
struct elements {
  std::int64_t first;
  std::int64_t count;
  std::int64_t stride = 1;
  std::int64_t run = INT64_MAX;
  std::int64_t run_stride = 0;
};

template <class Input, class R>
__global__ void absorb_plainly(Input in, R reducer, elements which,
                               gpu::detail::identity_t<R>* states) {
  const std::int64_t thread = gpu::detail::thread_in_grid();
  const std::int64_t share = which.count / (gridDim.x * blockDim.x) + 1;
  auto state = reducer.identity();
  GPUPRIM_NO_UNROLL
  for (std::int64_t k = thread * share; k < (thread + 1) * share && k < which.count; ++k) {
    const std::int64_t run = k < which.run ? 0 : k / which.run;
    gpu::detail::absorb_one(
        reducer, state,
        in.at(which.first + run * which.run_stride + (k - run * which.run) * which.stride), k);
  }
  states[thread] = state;
}

template <class R>
__global__ void merge_plainly(R reducer, const gpu::detail::identity_t<R>* states, unsigned count,
                              gpu::detail::finish_t<R>* out) {
  auto state = reducer.identity();
  GPUPRIM_NO_UNROLL
  for (unsigned k = 0; k < count; ++k) state = reducer.merge(state, states[k]);
  *out = reducer.finish(state);
}

template <class T>
bool matches(const T& got, const T& expected, double slack) {
  if constexpr (std::is_floating_point_v<T>) {
    return got == expected || std::fabs(got - expected) <= slack * (1 + std::fabs(expected));
  } else {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
    return std::memcmp(&got, &expected, sizeof(T)) == 0;
  }
}
template <class T>
bool matches(const gpu::indexed<T>& got, const gpu::indexed<T>& expected, double) {
  return got.index == expected.index;
}
template <class T>
bool matches(const gpu::statistics<T>& got, const gpu::statistics<T>& expected, double slack) {
  return got.count == expected.count && matches(got.variance, expected.variance, slack);
}
template <class A, class B, class C, class D>
bool matches(const gpu::tuple<A, B, C, D>& got, const gpu::tuple<A, B, C, D>& expected,
             double slack) {
  return matches(gpu::get<0>(got), gpu::get<0>(expected), slack) &&
         matches(gpu::get<1>(got), gpu::get<1>(expected), slack) &&
         matches(gpu::get<2>(got), gpu::get<2>(expected), slack) &&
         matches(gpu::get<3>(got), gpu::get<3>(expected), slack);
}

template <class T>
T fetch(const T* on_device) {
  gpu::throw_on_error(cudaStreamSynchronize(stream()), "benchmark");
  T value{};
  gpu::throw_on_error(cudaMemcpy(&value, on_device, sizeof(T), cudaMemcpyDefault), "benchmark");
  return value;
}

template <class In, class Op, class Result>
bool is_reduction_of(const In& in, elements which, const Op& op, const Result& got,
                     double slack = 1e-3) {
  using T = gpu::detail::element_t<In>;
  using R = gpu::detail::bound_t<T, Op>;
  const auto blocks = static_cast<unsigned>(std::min<std::int64_t>(which.count / 32768 + 1, 256));
  gpu::device_buffer<gpu::state_t<T, Op>> states(blocks * std::size_t{64});
  gpu::device_buffer<Result> expected(1);
  const R reducer = gpu::detail::bind_to<T>(op);
  gpu::launch(absorb_plainly<gpu::detail::input_t<In>, R>, blocks, 64, stream(),
              gpu::detail::as_input(in), reducer, which, states.data());
  gpu::launch(merge_plainly<R>, 1, 1, stream(), reducer, states.data(), blocks * 64,
              expected.data());
  return matches(got, fetch(expected.data()), slack);
}

// Checks the first, the last and a few results between; elements_of(k) says what result k covers.
template <class In, class Op, class Result, class ElementsOf>
bool are_reductions_of(const In& in, const ElementsOf& elements_of, const Op& op,
                       const Result* results, std::size_t count) {
  for (std::size_t sample = 0; sample < 6; ++sample) {
    const std::size_t k = (count - 1) * sample / 5;
    if (!is_reduction_of(in, elements_of(static_cast<std::int64_t>(k)), op, fetch(results + k))) {
      return false;
    }
  }
  return true;
}

}  // namespace bench
