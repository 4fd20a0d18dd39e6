// What every algorithm derives from the types of its input and its reducer.
#pragma once

#include <gpuprim/runtime/task.cuh>
#include <gpuprim/tile/reader.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

using namespace detail;  // NOLINT(google-build-using-namespace)
using runtime::device_for;

template <class Input, class R>
constexpr work_traits traits_of(int tally_size = 0) {
  static_assert(alignof(identity_t<R>) <= workspace_ref::alignment,
                "gpuprim: an operator's state may be aligned to at most 16 bytes.");
  using read = reader<sliced_t<Input>>;
  return {batch_size<read>, read::element_bytes, size_of<identity_t<R>>, is_commutative<R>,
          tally_size};
}

// A zip needs too many registers, whatever the reducer.
template <class Input, class R>
inline constexpr bool is_lean_kernel = is_span<sliced_t<Input>> && is_lean<R>;

template <class R>
inline constexpr int registers_for = registers_for_state(size_of<identity_t<R>>);

GPUPRIM_END_PER_BUILD
