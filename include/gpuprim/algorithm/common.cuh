// What every algorithm derives from the types of its input and its reducer.
#pragma once

#include <gpuprim/runtime/task.cuh>
#include <gpuprim/tile/reader.cuh>

namespace gpuprim {
inline namespace GPUPRIM_PER_BUILD {
namespace algorithm {

using namespace detail;  // NOLINT(google-build-using-namespace)
using runtime::device_for;

template <class Input, class R>
constexpr work_traits traits_of() {
  static_assert(alignof(identity_t<R>) <= workspace_ref::alignment,
                "gpuprim: an operator's state may be aligned to at most 16 bytes.");
  work_traits work{batch_size<reader<Input>>, reader<Input>::element_bytes, size_of<identity_t<R>>,
                   is_commutative<R>, 0};
  if constexpr (has_block_state<R>) work.tally_size = R::block_state::tally_size;
  return work;
}

// A zip needs too many registers, whatever the reducer.
template <class Input, class R>
inline constexpr bool is_lean_kernel = false;
template <class T, class R>
inline constexpr bool is_lean_kernel<span_input<T>, R> = is_lean<R>;

template <class R>
inline constexpr int registers_for = registers_for_state(size_of<identity_t<R>>);

}  // namespace algorithm
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim
