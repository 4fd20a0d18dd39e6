// An output with a value for each element of an array: a flat one in row-major order, or an mdspan.
#pragma once

#include <gpuprim/core/array.cuh>

namespace gpuprim::detail {

template <class Out>
using if_writable_mdspan =
    std::enable_if_t<!std::is_const_v<typename Out::element_type>, if_strided_mdspan<Out>>;

template <int Rank, class Out>
constexpr bool is_array_output() {
  if constexpr (compiles<if_writable_mdspan, Out>) {
    return static_cast<int>(Out::rank()) == Rank;
  } else {
    return is_flat_output<Out>;
  }
}

// A flat output that takes the same results as `Out`.
template <class Out, bool = is_flat_output<Out>>
struct flat_like : type_is<Out> {};
template <class Mdspan>
struct flat_like<Mdspan, false> : type_is<span<typename Mdspan::element_type>> {};
template <class Mdspan>
struct flat_like<narrowed_mdspan<Mdspan>, false>
    : type_is<narrowed_output<typename Mdspan::element_type>> {};

// The memory behind `out`, and where in it the array lies.
template <class Out>
auto describe_array_output(Out& out, const strided_shape& of_input, const char* call,
                           const char* input_name) {
  if constexpr (is_flat_output<Out>) {
    require_contiguous(out, call, "out");
    return array_member<output_t<Out>, true>{as_output(out),
                                             dense(of_input, row_major_order(of_input.rank))};
  } else {
    using memory = span_output<typename Out::element_type>;
    const strided_shape shape = shape_of(out, call);
    require_extents(shape, of_input, call, "out", input_name);
    if (!has_distinct_elements(shape)) {
      char strides[most_dimensions * 25] = "";
      for (int d = 0, used = 0; d < shape.rank; ++d) {
        used +=
            std::snprintf(strides + used, sizeof strides - static_cast<std::size_t>(used), "%s%lld",
                          d == 0 ? "" : " and ", static_cast<long long>(shape.stride[d]));
      }
      fail(cudaErrorInvalidValue, call,
           "out has the strides %s, so its elements overlap; give each its own memory", strides);
    }
    return array_member<memory, is_row_major<Out>>{
        {first_element(out, std::make_index_sequence<Out::rank()>{}), shape.reach()}, shape};
  }
}

}  // namespace gpuprim::detail
