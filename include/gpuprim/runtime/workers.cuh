// Host threads that share a task. They sleep between tasks, since starting one takes as long as
// copying a megabyte.
#pragma once

#include <gpuprim/core/error.cuh>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace gpuprim::detail {

class worker_threads {
 public:
  worker_threads() = default;
  worker_threads(const worker_threads&) = delete;
  worker_threads& operator=(const worker_threads&) = delete;
  ~worker_threads() {
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      stopping_ = true;
    }
    wake_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  // Calls work(worker, item) for every item below `items`, on up to `workers` threads, this one
  // included. After a failure no more items start, and one error is thrown once all have stopped.
  void share(std::size_t workers, std::int64_t items,
             const std::function<void(std::size_t, std::int64_t)>& work) {
    while (threads_.size() + 1 < workers) threads_.emplace_back([this] { serve(); });
    std::atomic<std::int64_t> next{0};
    std::vector<task> tasks;
    std::vector<std::future<void>> outcomes;
    for (std::size_t worker = workers; worker-- > 0;) {
      tasks.emplace_back([&, worker] {
        struct stop_the_rest {
          std::atomic<std::int64_t>& next;
          std::int64_t items;
          ~stop_the_rest() { next = items; }
        } const on_exit{next, items};
        for (std::int64_t item = next++; item < items; item = next++) work(worker, item);
      });
      outcomes.push_back(tasks.back().get_future());
    }

    // This thread also takes the tasks that no other woke up in time for.
    std::unique_lock<std::mutex> lock(mutex_);
    waiting_ = std::move(tasks);
    while (!waiting_.empty()) run_one(lock);
    lock.unlock();
    for (std::future<void>& outcome : outcomes) outcome.wait();
    for (std::future<void>& outcome : outcomes) outcome.get();
  }

 private:
  using task = std::packaged_task<void()>;

  void serve() {
    std::unique_lock<std::mutex> lock(mutex_);
    for (;;) {
      wake_.wait(lock, [this] { return stopping_ || !waiting_.empty(); });
      if (stopping_) return;
      run_one(lock);
    }
  }

  // Each thread wakes two more, so that none spends long on it.
  void run_one(std::unique_lock<std::mutex>& lock) {
    task mine = std::move(waiting_.back());
    waiting_.pop_back();
    const std::size_t others = waiting_.size();
    lock.unlock();
    if (others > 0) wake_.notify_one();
    if (others > 1) wake_.notify_one();
    mine();
    lock.lock();
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<task> waiting_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace gpuprim::detail
