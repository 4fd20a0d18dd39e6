// Finds the elements of one segment.
#pragma once

#include <gpuprim/core/counted.cuh>

namespace gpuprim::detail {

template <class Input, class Offsets>
struct segment_jobs {
  using value_type = typename Input::value_type;
  static constexpr bool coherent_loads = has_coherent_loads<Input> && has_coherent_loads<Offsets>;

  Input in;
  Offsets offsets;

  GPUPRIM_DEVICE sliced_t<Input> operator[](std::int64_t i) const {
    const auto place_of = [&](std::int64_t k, std::int64_t least) {
      return clamped(static_cast<std::int64_t>(offsets.at(k)), least, current_size(in));
    };
    const std::int64_t begin = place_of(i, 0);
    return slice(in, begin, place_of(i + 1, begin) - begin);
  }
};

}  // namespace gpuprim::detail
