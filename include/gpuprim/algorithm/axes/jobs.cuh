// Finds the elements of one result of a reduction over axes.
#pragma once

#include <gpuprim/algorithm/axes/layout.cuh>
#include <gpuprim/core/elements.cuh>

namespace gpuprim::detail {

template <class T>
struct axes_jobs {
  using value_type = T;
  static constexpr bool coherent_loads = true;

  struct job {
    const T* first;
    const loop_nest& elements;
    std::int64_t size;

    GPUPRIM_DEVICE T at(std::int64_t k) const {
      return load_element(first + elements.locate(k).offset);
    }
  };

  const T* data;
  axes_layout layout;
  std::int64_t length;

  GPUPRIM_DEVICE job operator[](std::int64_t i) const {
    const T* first = data;
    GPUPRIM_NO_UNROLL
    for (int d = 0; d < layout.kept.count; ++d) {
      const dimension& axis = layout.kept.loop[d];
      first += i / axis.step % axis.extent * axis.stride;
    }
    return {first, layout.reduced, length};
  }
};

}  // namespace gpuprim::detail
