// gpu::reduce_batch and gpu::transform_batch: many arrays in few launches. Each takes host lists,
// such as a std::vector, of device spans, containers or zips; the lists are copied at the call.
// Both only enqueue work.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/algorithm/batch/batch.cuh>
#include <gpuprim/core/list.cuh>
#include <gpuprim/elementwise.cuh>
#include <gpuprim/operators.cuh>

#include <algorithm>

namespace gpuprim {
inline namespace GPUPRIM_PER_BUILD {
namespace entry {

// The arrays of a batch run side by side, so none may write what another reads or writes.
template <class Job>
void require_jobs_apart(const runtime::call& call, std::vector<Job>& jobs) {
  struct written {
    detail::byte_range range;
    std::size_t job;
  };
  std::vector<written> outs;
  for (std::size_t k = 0; k < jobs.size(); ++k) {
    jobs[k].out.for_each_array([&](const auto* pointer, std::int64_t length) {
      if (length > 0) outs.push_back({{pointer, length}, k});
    });
  }
  std::sort(outs.begin(), outs.end(),
            [](const written& a, const written& b) { return a.range.begin < b.range.begin; });
  for (std::size_t k = 1; k < outs.size(); ++k) {
    call.require_apart(outs[k - 1].range, outs[k].range, {"outs", outs[k - 1].job},
                       detail::in_place::refused);
  }

  for (std::size_t k = 0; k < jobs.size(); ++k) {
    jobs[k].in.for_each_array([&](const auto* pointer, std::int64_t length) {
      const detail::byte_range read(pointer, length);
      const auto next = std::partition_point(outs.begin(), outs.end(), [&](const written& out) {
        return out.range.end <= read.begin;
      });
      if (next == outs.end()) return;
      call.require_apart(read, next->range, {"ins", k},
                         next->job == k ? detail::in_place::allowed : detail::in_place::refused);
    });
  }
}

}  // namespace entry

// out[k] reduces spans[k].
template <class T = void, class List = std::initializer_list<span<const T>>, class Out, class Op,
          detail::if_operator<Op> = 0>
void reduce_batch(const List& spans, Out&& out, const Op& op, stream_ref stream = {},
                  workspace_ref workspace = {}) {
  GPUPRIM_NVTX_RANGE("gpu::reduce_batch");
  using element = detail::listed_element_t<List>;
  auto inputs = detail::describe_inputs<T>(spans, "gpu::reduce_batch", "spans");
  auto output = detail::describe_output<result_t<element, Op>>(out, "gpu::reduce_batch");
  const runtime::call call("gpu::reduce_batch", stream, workspace);
  call.require_size(output.size, detail::length_of(inputs), "out", "one for each span");
  call.admit(output, "out");
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    call.admit(inputs[k], {"spans", k});
    call.require_apart(inputs[k], output, {"spans", k}, detail::in_place::refused);
  }
  algorithm::reduce_batch(call, inputs, detail::bind_to<element>(op), output);
}

template <class T = void, class List = std::initializer_list<span<const T>>, class Out>
void reduce_batch(const List& spans, Out&& out, stream_ref stream = {},
                  workspace_ref workspace = {}) {
  gpuprim::reduce_batch<T>(spans, out, op::sum{}, stream, workspace);
}

// outs[k][i] = f(ins[k][i]). outs[k] may be exactly ins[k], and may overlap nothing else.
template <class T = void, class Ins = std::initializer_list<span<const T>>,
          class Outs = std::initializer_list<span<T>>, class F>
void transform_batch(const Ins& ins, Outs&& outs, const F& f, stream_ref stream = {}) {
  using out_type = detail::member_t<Outs>;
  if constexpr (detail::can_transform<detail::listed_element_t<Ins>, out_type, F>()) {
    GPUPRIM_NVTX_RANGE("gpu::transform_batch");
    const auto inputs = detail::describe_inputs<T>(ins, "gpu::transform_batch", "ins");
    const runtime::call call("gpu::transform_batch", stream);
    call.require_size(static_cast<std::int64_t>(std::size(outs)), detail::length_of(inputs), "outs",
                      "one for each member of ins");
    using input = typename decltype(inputs)::value_type;
    std::vector<algorithm::transform_job<input, detail::output_t<out_type>>> jobs;
    jobs.reserve(inputs.size());
    for (out_type& out : outs) {
      const std::size_t k = jobs.size();
      detail::require_contiguous(out, call.name(), {"outs", k});
      jobs.push_back({inputs[k], detail::as_output(out)});
      entry::admit_transform(call, jobs[k].in, {"ins", k}, jobs[k].out, {"outs", k});
    }
    entry::require_jobs_apart(call, jobs);
    algorithm::transform_batch(call, jobs, f);
  }
}

}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
