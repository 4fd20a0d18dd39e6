// Where a selection puts the number of its results.
#pragma once

#include <gpuprim/core/output.cuh>

namespace gpuprim::detail {

template <class Count>
span_output<std::int64_t> describe_count([[maybe_unused]] Count& count) {
  constexpr bool is_count = compiles<put_exactly_t, Count, std::int64_t>;
  static_assert(is_count,
                "gpuprim: count must point to a writable std::int64_t that the GPU can reach.");
  if constexpr (is_count) {
    const auto memory = as_output(count);
    return {reinterpret_cast<std::int64_t*>(memory.data), memory.size};
  } else {
    return {};
  }
}

}  // namespace gpuprim::detail
