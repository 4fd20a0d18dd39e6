// gpu::span, and how other contiguous containers become one.
#pragma once

#include <gpuprim/core/utility.cuh>

#include <cuda/std/span>

namespace gpu {

using cuda::std::span;

namespace detail {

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
using contiguous_t = item_t<Container>;
template <class Container>
inline constexpr bool is_contiguous = compiles<contiguous_t, Container>;

template <class Container>
std::int64_t length_of(const Container& items) {
  return static_cast<std::int64_t>(items.size());
}

}  // namespace detail
}  // namespace gpu
