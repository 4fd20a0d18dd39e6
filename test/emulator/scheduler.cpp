// Runs a grid's threads as fibers, and lets them meet at barriers and shuffles.
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <numeric>
#include <random>
#include <vector>

uint3 threadIdx;
uint3 blockIdx;
dim3 blockDim;
dim3 gridDim;

namespace emulator {
namespace {

using boost::context::fiber;

constexpr unsigned most_threads = 1024;
constexpr std::uint32_t garbage = 0xa5a5a5a5;

struct thread_state {
  fiber self;
  fiber scheduler;
  unsigned waits_for = 0;  // lanes
  std::uint32_t word = 0;
  lane_words heard{};
};

[[noreturn]] void die(const char* reason) {
  std::fprintf(stderr, "emulator: %s\n", reason);
  std::abort();
}

uint3 unflatten(std::size_t id, dim3 shape) {
  return {static_cast<unsigned>(id % shape.x), static_cast<unsigned>(id / shape.x % shape.y),
          static_cast<unsigned>(id / shape.x / shape.y)};
}

class block_runner {
 public:
  void run(const std::function<void()>& kernel) {
    kernel_ = &kernel;
    alive_ = blockDim.x * blockDim.y * blockDim.z;
    ready_.resize(alive_);
    std::ranges::iota(ready_, 0U);
    shared_.clear();
    while (!ready_.empty()) {
      // Mostly the newest, so that some threads run far ahead of the others.
      if (random() % 4 == 0) std::swap(ready_[random() % ready_.size()], ready_.back());
      current_ = ready_.back();
      ready_.pop_back();
      threadIdx = unflatten(current_, blockDim);
      resume(threads_[current_]);
    }
    if (alive_ != 0) die("deadlock: some threads wait for others that never come");
  }

  const lane_words& meet_lanes(unsigned mask, std::uint32_t word) {
    if ((mask >> lane() & 1U) == 0) die("a lane is missing from its own mask");
    const unsigned first = current_ - lane();
    // Lanes past the block's end count as having exited.
    if (const unsigned lanes = blockDim.x * blockDim.y * blockDim.z - first; lanes < 32) {
      mask &= (1U << lanes) - 1;
    }
    thread_state& me = threads_[current_];
    me.waits_for = mask;
    me.word = word;
    unsigned& waiting = waiting_lanes_[first / 32];
    waiting |= 1U << lane();
    if ((waiting & mask) == mask && release_lanes(first, mask)) waiting &= ~mask;
    pause();
    return me.heard;
  }

  bool meet_block(bool vote) {
    votes_ = votes_ || vote;
    at_barrier_.push_back(current_);
    release_block_if_complete();
    pause();
    return last_votes_;
  }

  unsigned lane() const { return current_ % 32; }

  void* shared_memory(const void* key, std::size_t bytes) {
    return shared_.try_emplace(key, bytes, static_cast<unsigned char>(garbage))
        .first->second.data();
  }

  std::minstd_rand random{2027};  // fixed, so that a failure repeats

 private:
  // A fiber lives on from block to block, which is much faster than making a new one.
  void resume(thread_state& thread) {
    if (!thread.self) {
      thread.self = fiber(std::allocator_arg, boost::context::protected_fixedsize_stack(1U << 20U),
                          [this, &thread](fiber&& scheduler) -> fiber {
                            thread.scheduler = std::move(scheduler);
                            for (;;) {
                              (*kernel_)();
                              --alive_;
                              release_block_if_complete();
                              pause();
                            }
                          });
    }
    thread.self = std::move(thread.self).resume();
  }

  void pause() {
    thread_state& me = threads_[current_];
    me.scheduler = std::move(me.scheduler).resume();
  }

  bool release_lanes(unsigned first, unsigned mask) {
    lane_words words;
    for (unsigned k = 0; k < 32; ++k) {
      const bool member = (mask >> k & 1U) != 0;
      if (member && threads_[first + k].waits_for != mask) return false;
      words[k] = member ? threads_[first + k].word : garbage;
    }
    for (unsigned k = 0; k < 32; ++k) {
      if ((mask >> k & 1U) == 0) continue;
      threads_[first + k].heard = words;
      ready_.push_back(first + k);
    }
    return true;
  }

  void release_block_if_complete() {
    if (at_barrier_.size() != alive_) return;
    last_votes_ = std::exchange(votes_, false);
    ready_.swap(at_barrier_);
  }

  std::array<thread_state, most_threads> threads_;
  std::array<unsigned, most_threads / 32> waiting_lanes_{};
  std::vector<unsigned> ready_;
  std::vector<unsigned> at_barrier_;
  std::map<const void*, std::vector<unsigned char>> shared_;
  const std::function<void()>* kernel_ = nullptr;
  unsigned current_ = 0;
  unsigned alive_ = 0;
  bool votes_ = false;
  bool last_votes_ = false;
};

// Never destroyed, so that kernels can run during static destruction.
block_runner& runner() {
  static auto* const instance = new block_runner;
  return *instance;
}

std::mutex one_grid_at_a_time;
int launches_before_failure = -1;

}  // namespace

const lane_words& meet_lanes(unsigned mask, std::uint32_t word) {
  return runner().meet_lanes(mask, word);
}
bool meet_block(bool vote) { return runner().meet_block(vote); }
unsigned lane() { return runner().lane(); }
void* shared_memory(const void* key, std::size_t bytes) {
  return runner().shared_memory(key, bytes);
}

void fail_launch_after(int launches) { launches_before_failure = launches; }

cudaError_t run_grid(dim3 blocks, dim3 threads, const std::function<void()>& kernel) {
  const std::lock_guard<std::mutex> lock(one_grid_at_a_time);
  const bool fails = launches_before_failure == 0;
  if (launches_before_failure >= 0) --launches_before_failure;
  if (fails) return cudaErrorLaunchOutOfResources;
  std::vector<std::size_t> order(std::size_t{blocks.x} * blocks.y * blocks.z);
  const unsigned block_size = threads.x * threads.y * threads.z;
  if (order.empty() || block_size == 0 || block_size > most_threads) {
    return cudaErrorInvalidConfiguration;
  }

  gridDim = blocks;
  blockDim = threads;
  std::ranges::iota(order, std::size_t{0});
  std::ranges::shuffle(order, runner().random);
  for (const std::size_t block : order) {
    blockIdx = unflatten(block, blocks);
    runner().run(kernel);
  }
  return cudaSuccess;
}

}  // namespace emulator
