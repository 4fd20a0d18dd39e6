// The offsets at which segments start.
#pragma once

#include <gpuprim/core/input.cuh>

namespace gpuprim::detail {

template <class Offsets>
input_t<Offsets> describe_offsets(const Offsets& offsets, const char* call) {
  static_assert(is_integer<element_t<Offsets>> && !std::is_same_v<element_t<Offsets>, bool>,
                "gpuprim: offsets must be an input of integers of up to 64 bits.");
  return describe_input<void>(offsets, call, "offsets");
}

}  // namespace gpuprim::detail
