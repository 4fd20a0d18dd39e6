// Other libraries' containers, which are anything with data() and size(). Strided views have those
// too, so a container is also asked how it lies in memory.
#pragma once

#include <gpuprim/core/error.cuh>
#include <gpuprim/core/utility.cuh>

namespace gpuprim::detail {

template <class T>
T* raw_pointer(T* pointer) {
  return pointer;
}
// thrust::device_ptr and its kin.
template <class Pointer>
auto raw_pointer(const Pointer& pointer) -> decltype(raw_pointer(pointer.get())) {
  return pointer.get();
}

// The element type of a container, const if the container gives only const access.
template <class Container, class = decltype(std::declval<Container&>().size())>
using item_t = std::remove_pointer_t<decltype(raw_pointer(std::declval<Container&>().data()))>;
template <class Container>
using if_container = std::void_t<item_t<Container>>;
template <class Container>
inline constexpr bool is_container = compiles<if_container, Container>;

template <class Container>
std::int64_t length_of(const Container& items) {
  return static_cast<std::int64_t>(items.size());
}

// ---- Strides, in each library's words. Of the overloads that compile, the highest rank answers.

template <int Rank>
struct ranked : ranked<Rank - 1> {};
template <>
struct ranked<0> {};

#define GPUPRIM_ASK(question, rank, answer)                                                   \
  template <class View>                                                                       \
  auto question([[maybe_unused]] const View& view, [[maybe_unused]] unsigned d, ranked<rank>) \
      -> decltype(static_cast<std::int64_t>(answer)) {                                        \
    return static_cast<std::int64_t>(answer);                                                 \
  }

GPUPRIM_ASK(axes_of, 4, (static_cast<void>(view.outerSize()), 2))  // Eigen
GPUPRIM_ASK(axes_of, 3, view.ndim())                               // pybind11, nanobind
GPUPRIM_ASK(axes_of, 2, view.rank())                               // Kokkos, mdspan
GPUPRIM_ASK(axes_of, 1, view.shape().size())                       // xtensor
GPUPRIM_ASK(axes_of, 0, 1)

GPUPRIM_ASK(extent_of, 4, d == 0 ? view.innerSize() : view.outerSize())
GPUPRIM_ASK(extent_of, 3, view.shape()[d])
GPUPRIM_ASK(extent_of, 2, view.shape(d))
GPUPRIM_ASK(extent_of, 1, view.extent(d))
GPUPRIM_ASK(extent_of, 0, view.size())

GPUPRIM_ASK(stride_of, 4, d == 0 ? view.innerStride() : view.outerStride())
GPUPRIM_ASK(stride_of, 3, view.strides()[d] / view.itemsize())
GPUPRIM_ASK(stride_of, 2, view.strides()[d])
GPUPRIM_ASK(stride_of, 1, view.stride(d))
GPUPRIM_ASK(stride_of, 0, view.stride())

#undef GPUPRIM_ASK

template <class View>
using stride_t = decltype(stride_of(std::declval<const View&>(), 0, ranked<4>{}));
template <class View>
inline constexpr bool has_strides = compiles<stride_t, View>;

// Whether the axes, in some order, each step over exactly the ones before.
template <class View>
bool has_dense_strides(const View& view) {
  constexpr ranked<4> best;
  const auto axes = static_cast<unsigned>(axes_of(view, 0, best));
  std::int64_t covered = 1;
  for (unsigned round = 0; round < axes; ++round) {
    for (unsigned d = 0; d < axes; ++d) {
      if (stride_of(view, d, best) == covered) covered *= extent_of(view, d, best);
    }
  }
  return covered == length_of(view);
}

// An iterator that shows where an element lies. A span's has nothing to add.
template <class View, class Iterator = decltype(std::declval<const View&>().begin()),
          class Reference = decltype(*(std::declval<Iterator>() + 1))>
using if_iterator_points =
    std::enable_if_t<std::is_class_v<Iterator> && std::is_lvalue_reference_v<Reference> &&
                     std::is_same_v<bare_t<Reference>, bare_t<item_t<const View>>>>;
template <class View>
using if_span = decltype(std::declval<const View&>().size_bytes());
template <class View>
using if_iterator_tells = std::enable_if_t<!compiles<if_span, View>, if_iterator_points<View>>;

template <class View>
bool is_contiguous([[maybe_unused]] const View& view) {
  if constexpr (has_strides<View>) {
    return view.size() <= 1 || has_dense_strides(view);
  } else if constexpr (compiles<if_iterator_tells, View>) {
    const std::int64_t last = length_of(view) - 1;
    return last < 0 || &*(view.begin() + last) == raw_pointer(view.data()) + last;
  } else {
    return true;
  }
}

// Anything but a container passes.
template <class Operand>
void require_contiguous([[maybe_unused]] const Operand& operand, [[maybe_unused]] const char* call,
                        [[maybe_unused]] argument_name argument) {
  if constexpr (is_container<const Operand>) {
    if (is_contiguous(operand)) return;
    fail(cudaErrorInvalidValue, call,
         "%s is a view whose elements are not contiguous; copy it, or give it to gpu::reduce_axes "
         "as a strided mdspan",
         argument.text());
  }
}

}  // namespace gpuprim::detail
