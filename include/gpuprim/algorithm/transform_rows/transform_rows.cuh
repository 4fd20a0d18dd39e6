// Reduces each row of a matrix, and transforms its elements by the result.
#pragma once

#include <gpuprim/algorithm/transform_rows/in_registers.cuh>
#include <gpuprim/algorithm/transform_rows/in_shared.cuh>
#include <gpuprim/algorithm/transform_rows/long.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

// The input and the output are flat, in row-major order.
template <class Input, class R, class Output, class F>
void transform_rows(const runtime::call& call, const Input& in, const R& reducer, const Output& out,
                    const F& f, matrix_size size) {
  using in_shared = rows_in_shared_task<Input, R, Output, F>;
  constexpr held_traits work{in_shared::pack, size_of<typename Input::value_type>,
                             size_of<identity_t<R>>, size_of<finish_t<R>>};
  const auto planner_for = [&](device_facts device) {
    return held_rows_planner(size, work, device, call.tuning().held_rows);
  };

  if constexpr (is_commutative<R> && max_of(work.state_bytes, work.result_bytes) <= batch_bytes) {
    using task = rows_in_registers_task<decltype(as_runs(in)), R, decltype(as_runs(out)), F>;
    if (row_phase phase{}; find_phase(in, out, size.width, work.pack, phase)) {
      const auto [teams, launch] =
          planner_for(device_for<task>(call)).in_registers(task::packs, phase, is_span<Input>);
      if (launch.blocks > 0) {
        return run(call, task{{}, as_runs(in), reducer, as_runs(out), f, teams, phase}, launch);
      }
    }
  }
  const auto [map, launch] = planner_for(device_for<in_shared>(call)).in_shared();
  if (launch.blocks > 0) return run(call, in_shared{{}, in, reducer, out, f, map}, launch);
  transform_long_rows(call, in, reducer, out, f, size);
}

GPUPRIM_END_PER_BUILD
