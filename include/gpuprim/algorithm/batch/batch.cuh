// Many arrays in one launch. Their table travels in the kernel's parameters, so a call copies
// nothing to the device and can be captured as it is.
#pragma once

#include <gpuprim/algorithm/reduce/flat.cuh>
#include <gpuprim/algorithm/transform/transform.cuh>

GPUPRIM_BEGIN_PER_BUILD(algorithm)

inline constexpr int most_jobs = 512;

template <class Job, int MostJobs = most_jobs>
struct job_table {
  static constexpr int capacity = min_of(MostJobs, most_parameter_bytes / size_of<Job>);

  int count = 0;
  batch<int, capacity + 1> first_block;
  batch<Job, capacity> jobs;

  job_table() { first_block[0] = 0; }

  int blocks() const { return first_block[count]; }
  void push(const Job& job, std::int64_t job_blocks) {
    first_block[count + 1] = blocks() + static_cast<int>(job_blocks);
    jobs[count++] = job;
  }

  GPUPRIM_DEVICE int job_of_block() const {
    int low = 0;
    for (int high = count; high - low > 1;) {
      const int middle = (low + high) / 2;
      const bool has_begun = first_block[middle] <= linear_grid().rank;
      low = has_begun ? middle : low;
      high = has_begun ? high : middle;
    }
    return low;
  }
  GPUPRIM_DEVICE team blocks_of(int job) const {
    return {linear_grid().rank - first_block[job], first_block[job + 1] - first_block[job]};
  }
};

template <class Input, class R, class Output>
struct reduce_batch_task : whole_input_task<R> {
  static constexpr launch_bounds bounds = bounds_for(block_threads, whole_input_task<R>::registers);
  static constexpr bool defers_wait = true;
  static constexpr work_traits work = traits_of<Input, R>(whole_input_task<R>::tally_size);
  static constexpr int counters = work.counters_per_meeting();
  static constexpr int most_counters = most_scratch_bytes / 8 / sizeof(std::uint32_t);

  job_table<Input, min_of(most_jobs, most_counters / counters)> table;
  R reducer;
  Output out;
  std::int64_t first_result;

  template <class Context>
  GPUPRIM_DEVICE void operator()(const Context& context) const {
    const int job = table.job_of_block();
    const Input in = table.jobs[job];
    const meeting_place place{job * counters, has_block_state<R> ? 0 : table.first_block[job]};
    reduce_input(in, reducer, out, first_result + job,
                 {context.scratch, table.blocks_of(job), place}, context);
  }
};

template <class Input, class R, class Output>
void reduce_batch(const runtime::call& call, const std::vector<Input>& ins, const R& reducer,
                  const Output& out) {
  using task = reduce_batch_task<Input, R, Output>;
  constexpr int capacity = decltype(task::table)::capacity;

  task arrays{{}, {}, reducer, out, 0};
  const auto plan_from = [&](std::size_t first) {
    const span<const Input> group{&ins[first], min_of(ins.size() - first, capacity)};
    std::int64_t elements = 0;
    for (const Input& in : group) elements += in.size;
    const std::int64_t share = plan_batch_share(elements, capacity, task::work,
                                                device_for<task>(call), call.tuning().batch);
    arrays.table.count = 0;
    arrays.first_result = static_cast<std::int64_t>(first);
    for (const Input& in : group) {
      arrays.table.push(in, in.size <= share ? 1 : divide_up(in.size, share));
    }
    launch_plan plan{arrays.table.blocks()};
    plan.scratch = task::work.scratch_for(arrays.table.count, plan.blocks);
    return plan;
  };

  // A workspace that is too small for a later launch is refused before the first.
  for (std::size_t first = capacity; call.has_workspace() && first < ins.size();
       first += capacity) {
    call.require_room(plan_from(first).scratch.bytes);
  }
  for (std::size_t first = 0; first < ins.size(); first += capacity) {
    run(call, arrays, plan_from(first));
  }
}

template <class Input, class Output, class F>
struct transform_batch_task : task_base {
  static constexpr launch_bounds bounds = transform_task<Input, Output, F>::bounds;
  static constexpr bool defers_wait = true;

  job_table<transform_job<Input, Output>> table;
  F f;

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    const int job = table.job_of_block();
    const auto arrays = table.jobs[job];
    arrays.transform(f, table.blocks_of(job), context.wait);
  }
};

template <class Input, class Output, class F>
void transform_batch(const runtime::call& call,
                     const std::vector<transform_job<Input, Output>>& jobs, const F& f) {
  transform_batch_task<Input, Output, F> task{{}, {}, f};
  const device_facts device = device_for<decltype(task)>(call);
  const auto flush = [&] {
    if (task.table.count > 0) run(call, task, {task.table.blocks()});
    task.table.count = 0;
  };
  for (const auto& job : jobs) {
    const std::int64_t blocks = job.blocks_on(device, call.tuning().transform);
    if (task.table.count == task.table.capacity || task.table.blocks() + blocks > INT32_MAX) {
      flush();
    }
    if (blocks > 0) task.table.push(job, blocks);
  }
  flush();
}

GPUPRIM_END_PER_BUILD
