// Finds the elements of one result of a reduction over axes.
#pragma once

#include <gpuprim/algorithm/axes/layout.cuh>
#include <gpuprim/core/hooks.cuh>

namespace gpuprim::detail {

template <class Input>
struct axes_jobs {
  using value_type = typename Input::value_type;
  static constexpr bool coherent_loads = has_coherent_loads<Input>;

  struct job {
    const Input& in;
    std::int64_t first;
    const loop_nest& elements;
    std::int64_t size;

    GPUPRIM_DEVICE value_type at(std::int64_t k) const {
      return in.at(first + elements.locate(k).offset);
    }
  };

  Input in;
  axes_layout layout;
  std::int64_t length;

  GPUPRIM_DEVICE job operator[](std::int64_t i) const {
    std::int64_t first = 0;
    GPUPRIM_NO_UNROLL
    for (int d = 0; d < layout.kept.count; ++d) {
      const dimension& axis = layout.kept.loop[d];
      first += i / axis.step % axis.extent * axis.stride;
    }
    return {in, first, layout.reduced, length};
  }
};

}  // namespace gpuprim::detail
