// The function of transform_rows, which may also take an element's row and column.
#pragma once

#include <gpuprim/core/tuple.cuh>

namespace gpuprim::detail {

template <class F, class T, class Result>
inline constexpr bool takes_place = takes_element<F, T, Result, std::int64_t, std::int64_t>;

// The host sees a __device__ lambda take any arguments, so only device code may ask which it does.
template <class F, class T, class Result>
GPUPRIM_DEVICE auto image_in_row(const F& f, const T& x, const Result& result,
                                 [[maybe_unused]] std::int64_t row,
                                 [[maybe_unused]] std::int64_t column) {
  if constexpr (takes_place<F, T, Result>) {
    using image = call_result_t<F, T, Result, std::int64_t, std::int64_t>;
    return call_on<image>(f, x, result, row, column);
  } else {
    return call_on<call_result_t<F, T, Result>>(f, x, result);
  }
}

}  // namespace gpuprim::detail
