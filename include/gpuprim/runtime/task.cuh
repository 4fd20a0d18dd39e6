// The one kernel, which runs a task, and its launch. A task is a class template whose arguments are
// the types whose code it runs, after at most one `auto` value. It has
//   bounds                its launch_bounds
//   storage               the type of its shared memory, if it has any
//   prefetch()            optional: starts fetching into L2, which is safe at any time, since the
//                         previous kernel's writes go through L2 too
//   operator()(context)   the work of one thread
//   out                   optional: if it has open() and close(), all threads call them
#pragma once

#include <gpuprim/collective/meeting.cuh>
#include <gpuprim/runtime/call.cuh>
#include <gpuprim/tuning/plan.cuh>

namespace gpuprim {
namespace detail {

// The defaults for a task.
struct task_base {
  struct storage {};
  // Whether the task calls context.wait before it touches memory. Its set-up then overlaps the
  // previous kernel, which saves 0.2 us; otherwise the compiler would move that behind the wait.
  static constexpr bool defers_wait = false;
  // Whether its plans add shared memory after the storage.
  static constexpr bool extends_storage = false;

  GPUPRIM_DEVICE void prefetch() const {}
};

struct previous_kernel_wait {
  bool starts_next_early;

  GPUPRIM_DEVICE void operator()() const {
    wait_for_previous_kernel();
    if (starts_next_early) let_next_kernel_start();
  }
};

template <class Storage>
struct task_context {
  Storage& storage;
  const workspace_ref& scratch;  // for the plan's meetings
  bool prefetches;               // for a task that prefetches amid its set-up
  previous_kernel_wait wait;

  // A hint, for tasks with more to do.
  GPUPRIM_DEVICE void input_is_read() const { let_next_kernel_start(); }
};

// A template, so that only the programs that run it compile it.
template <class... NoCode>
struct receipt_task : task_base {
  static constexpr launch_bounds bounds{warp_size, 1};

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    meeting<char>(context.scratch, {0, 1}).close();
  }
};

template <class Task>
using output_closing_t = decltype(std::declval<const Task&>().out.close());

// Each 64 bytes of parameters cost a cache miss, so what is read first comes first, in tasks too.
template <class Task>
struct launched_task {
  int prefetching_blocks;
  bool starts_next_early;
  Task task;
  workspace_ref scratch;

  GPUPRIM_DEVICE void run() const {
    auto& storage = *static_cast<typename Task::storage*>(dynamic_shared_memory());
    const task_context<typename Task::storage> context{
        storage, scratch, linear_grid().rank < prefetching_blocks, {starts_next_early}};
    if (context.prefetches) task.prefetch();
    if constexpr (compiles<output_closing_t, Task>) task.out.open();
    if (!Task::defers_wait) context.wait();
    task(context);
    if constexpr (compiles<output_closing_t, Task>) task.out.close();
  }
};

// A programmatic dependent launch is safe only if all of a task's code allows it.
template <template <class...> class Task, class... Code>
constexpr bool may_overlap(const Task<Code...>*) {
  return (has_coherent_loads<Code> && ...);
}
template <template <auto, class...> class Task, auto Variant, class... Code>
constexpr bool may_overlap(const Task<Variant, Code...>*) {
  return (has_coherent_loads<Code> && ...);
}

template <class Task, class Storage = typename Task::storage>
inline constexpr unsigned shared_bytes_of = std::is_empty_v<Storage> ? 0 : sizeof(Storage);

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace runtime {

// Naming a parameter __grid_constant__ keeps a task's tables from being copied to each thread. But
// it costs a small sum 0.25 us, so small tasks enter without.
template <class Task>
__global__ void GPUPRIM_LAUNCH_BOUNDS(Task::bounds.threads, Task::bounds.blocks)
    task_kernel(const detail::launched_task<Task> launched) {
  launched.run();
}
template <class Task>
__global__ void GPUPRIM_LAUNCH_BOUNDS(Task::bounds.threads, Task::bounds.blocks)
    large_task_kernel(const GPUPRIM_GRID_CONSTANT detail::launched_task<Task> launched) {
  launched.run();
}

// The first use loads the kernel, for which CUDA may wait for the whole device.
template <class Task>
GPUPRIM_ONE_COPY kernel_facts kernel_of(const call& caller) {
  constexpr std::size_t shared_bytes =
      Task::extends_storage ? all_shared_memory : detail::shared_bytes_of<Task>;
  if constexpr (sizeof(Task) <= detail::small_task_bytes) {
    return caller.facts_of<task_kernel<Task>>(shared_bytes);
  } else {
    return caller.facts_of<large_task_kernel<Task>>(shared_bytes);
  }
}

template <class Task>
detail::device_facts device_for(const call& caller) {
  const kernel_facts kernel = kernel_of<Task>(caller);
  return {caller.multiprocessors(), kernel.resident_threads, kernel.largest_block,
          kernel.is_for_sm90 ? detail::most_cluster_blocks : 1,
          kernel.shared_bytes - static_cast<int>(detail::shared_bytes_of<Task>)};
}

// Enqueues the task, with scratch that its caller holds.
template <class Task>
void run(const call& caller, const Task& task, const detail::launch_plan& plan,
         const workspace_ref& scratch) {
  const kernel_facts kernel = kernel_of<Task>(caller);
  const auto prefetching = static_cast<int>(caller.may_prefetch() ? plan.prefetching_blocks : 0);
  detail::launched_task<Task> launched{prefetching, plan.starts_next_early, task, scratch};
  const unsigned shared_bytes =
      detail::shared_bytes_of<Task> + static_cast<unsigned>(plan.extra_shared_bytes);
  const bool overlap = detail::may_overlap(&task) && kernel.is_for_sm90;
  caller.launch(
      {kernel.handle, plan.blocks, plan.threads, shared_bytes, plan.cluster_blocks, overlap},
      &launched);
}

// The same, with scratch that returns to the pool when the plan's meetings have closed.
template <class Task>
void run(const call& caller, const Task& task, const detail::launch_plan& plan) {
  const auto [meetings, bytes] = plan.scratch;
  const scratch_lease lease = meetings > 0 ? caller.scratch(bytes, meetings) : scratch_lease{};
  run(caller, task, plan, lease.scratch);
}

// Calls enqueue(scratch), whose launches share that scratch. One more then posts its receipt.
template <class Enqueue, class... NoCode>
void with_scratch(const call& caller, std::size_t bytes, const Enqueue& enqueue) {
  const scratch_lease lease = caller.scratch(bytes, 1);
  enqueue(workspace_ref{lease.scratch.memory, lease.scratch.bytes, nullptr});
  if (lease.scratch.receipts == nullptr) return;
  run(caller, detail::receipt_task<NoCode...>{}, {1, 1}, lease.scratch);
}

}  // namespace runtime
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim
