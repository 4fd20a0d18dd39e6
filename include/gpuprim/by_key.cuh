// gpu::reduce_by_key. It takes one launch, and only enqueues it.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/algorithm/select/by_key.cuh>
#include <gpuprim/core/count_output.cuh>
#include <gpuprim/operators.cuh>

namespace gpuprim {
inline namespace GPUPRIM_PER_BUILD {
// Gives the first key and the result of each run of neighbouring keys that compare ==. Indices
// count from the run's start. `count` points to a std::int64_t that the GPU can reach, and gets the
// full number of runs; a shorter output gets the first that fit.
template <class T = void, class In = span<const T>, class Keys, class KeysOut, class Out,
          class Count, class Op, detail::if_operator<Op> = 0>
void reduce_by_key(const In& in, const Keys& keys, KeysOut&& keys_out, Out&& out, Count&& count,
                   const Op& op, stream_ref stream = {}, workspace_ref workspace = {}) {
  using element = detail::element_t<In>;
  using key = detail::element_t<Keys>;
  static_assert(detail::is_key<key>,
                "gpuprim: keys must compare with ==; give their type a __device__ operator==, or "
                "pass a gpu::zip of their parts.");
  if constexpr (detail::is_key<key>) {
    constexpr const char* name = "gpu::reduce_by_key";
    GPUPRIM_NVTX_RANGE(name);
    auto input = detail::describe_input<T>(in, name, "in");
    auto key_input = detail::describe_input<void>(keys, name, "keys");
    auto key_output = detail::describe_output<key>(keys_out, name, "keys_out");
    auto output = detail::describe_output<result_t<element, Op>>(out, name);
    auto number = detail::describe_count(count);

    const runtime::call call(name, stream, workspace);
    call.require_size(key_input.size, input.size, "keys", "one for each element of in");
    call.require_size(number.size, 1, "count", "it takes one number");
    call.admit(input, "in");
    call.admit(key_input, "keys");
    const auto admit = [&](auto& written, const char* argument) {
      call.admit(written, argument);
      call.require_apart(input, written, "in", detail::in_place::refused);
      call.require_apart(key_input, written, "keys", detail::in_place::refused);
    };
    admit(key_output, "keys_out");
    admit(output, "out");
    admit(number, "count");
    call.require_apart(key_output, output, "keys_out", detail::in_place::refused);
    call.require_apart(number, output, "count", detail::in_place::refused);
    call.require_apart(number, key_output, "count", detail::in_place::refused);
    algorithm::reduce_by_key(call, input, key_input, detail::bind_to<element>(op), key_output,
                             output, number);
  }
}

template <class T = void, class In = span<const T>, class Keys, class KeysOut, class Out,
          class Count>
void reduce_by_key(const In& in, const Keys& keys, KeysOut&& keys_out, Out&& out, Count&& count,
                   stream_ref stream = {}, workspace_ref workspace = {}) {
  gpuprim::reduce_by_key<T>(in, keys, keys_out, out, count, op::sum{}, stream, workspace);
}

}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
