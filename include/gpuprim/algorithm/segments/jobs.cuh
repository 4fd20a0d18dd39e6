// Finds the elements of one segment.
#pragma once

#include <gpuprim/core/hooks.cuh>
#include <gpuprim/core/input.cuh>

namespace gpuprim::detail {

template <class Input, class Offset>
struct segment_jobs {
  using value_type = typename Input::value_type;
  static constexpr bool coherent_loads = has_coherent_loads<Input>;

  Input in;
  const Offset* offsets;

  GPUPRIM_DEVICE Input operator[](std::int64_t i) const {
    const auto place_of = [&](Offset offset, std::int64_t least) {
      return clamped(static_cast<std::int64_t>(offset), least, in.size);
    };
    const std::int64_t begin = place_of(offsets[i], 0);
    return slice(in, begin, place_of(offsets[i + 1], begin) - begin);
  }
};

}  // namespace gpuprim::detail
