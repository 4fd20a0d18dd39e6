// Runs a task on several host threads.
#pragma once

#include <gpuprim/core/error.cuh>

#include <atomic>
#include <exception>
#include <future>
#include <vector>

namespace gpu::detail {

// Calls work(worker, item) for every item below `items`, on up to `workers` threads, this one
// included. After a failure no more items start, and one error is thrown once all have stopped.
template <class Work>
void share_among_threads(std::size_t workers, std::int64_t items, const Work& work) {
  std::atomic<std::int64_t> next{0};
  const auto run = [&](std::size_t worker) {
    struct stop_the_rest {
      std::atomic<std::int64_t>& next;
      std::int64_t items;
      ~stop_the_rest() { next = items; }
    } const on_exit{next, items};
    for (std::int64_t item = next++; item < items; item = next++) work(worker, item);
  };
  std::vector<std::future<void>> others;  // their destructors wait
  for (std::size_t worker = 1; worker < workers; ++worker) {
    others.push_back(std::async(std::launch::async, run, worker));
  }
  run(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace gpu::detail
