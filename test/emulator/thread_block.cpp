#include "thread_block.hpp"

#include <boost/context/protected_fixedsize_stack.hpp>

#include <cstdio>
#include <cstdlib>
#include <numeric>

namespace emulator {
namespace {

using boost::context::fiber;

constexpr std::uint32_t garbage = 0xa5a5a5a5;
constexpr std::size_t stack_bytes = std::size_t{1} << 20U;
// Long enough for the fibers' stacks to stay in cache.
constexpr unsigned mean_steps_per_turn = 2048;

[[noreturn]] void die(const char* reason) {
  std::fprintf(stderr, "emulator: %s\n", reason);
  std::abort();
}

uint3 unflatten(std::size_t rank, dim3 shape) {
  return {static_cast<unsigned>(rank % shape.x), static_cast<unsigned>(rank / shape.x % shape.y),
          static_cast<unsigned>(rank / shape.x / shape.y)};
}

unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }

}  // namespace

void thread_block::start(std::size_t rank_in_grid, const std::function<void()>& kernel) {
  kernel_ = &kernel;
  index_ = unflatten(rank_in_grid, gridDim);
  alive_ = block_size();
  ready_.resize(alive_);
  std::ranges::iota(ready_, 0U);
  shared_.clear();
  warps_converge_ = random_() % 2 == 0;
  runs_alone_ = false;
}

bool thread_block::advance() {
  blockIdx = index_;
  for (bool has_run = false;; has_run = true) {
    if (ready_.empty()) release_converged_lanes();
    if (ready_.empty()) release_waiting_threads();
    if (ready_.empty()) return has_run;
    resume_a_thread();
    const bool ends_turn =
        std::exchange(has_yielded_, false) || random_() % mean_steps_per_turn == 0;
    if (ends_turn && !runs_alone_) return true;
  }
}

void thread_block::resume_a_thread() {
  // Mostly the newest, so that some threads run far ahead of the others.
  if (random_() % 4 == 0) std::swap(ready_[random_() % ready_.size()], ready_.back());
  current_ = ready_.back();
  ready_.pop_back();
  threadIdx = unflatten(current_, blockDim);

  thread_state& thread = threads_[current_];
  if (!thread.self) {
    thread.self = fiber(std::allocator_arg, boost::context::protected_fixedsize_stack(stack_bytes),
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

void thread_block::pause() {
  thread_state& me = threads_[current_];
  me.scheduler = std::move(me.scheduler).resume();
}

const lane_words& thread_block::meet_lanes(unsigned mask, std::uint32_t word) {
  if ((mask >> lane() & 1U) == 0) die("a lane is missing from its own mask");
  const unsigned first = current_ - lane();
  // Lanes past the block's end count as having exited.
  if (const unsigned lanes = block_size() - first; lanes < 32) mask &= (1U << lanes) - 1;
  thread_state& me = threads_[current_];
  me.waits_for = mask;
  me.word = word;
  unsigned& waiting = waiting_lanes_[first / 32];
  waiting |= 1U << lane();
  if ((waiting & mask) == mask && release_lanes(first, mask)) waiting &= ~mask;
  pause();
  return me.heard;
}

bool thread_block::release_lanes(unsigned first, unsigned mask) {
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

bool thread_block::meet_block(bool vote) {
  votes_ = votes_ || vote;
  at_barrier_.push_back(current_);
  release_block_if_complete();
  pause();
  return last_votes_;
}

void thread_block::release_block_if_complete() {
  if (at_barrier_.size() != alive_) return;
  last_votes_ = std::exchange(votes_, false);
  ready_.swap(at_barrier_);
}

// The lanes gather until no other thread of the block can run.
unsigned thread_block::converged_lanes(const void* call_site) {
  if (!warps_converge_) return 1U << lane();
  converging_lanes_[{current_ - lane(), call_site}] |= 1U << lane();
  pause();
  return threads_[current_].converged;
}

void thread_block::release_converged_lanes() {
  for (const auto& [warp, lanes] : std::exchange(converging_lanes_, {})) {
    for (unsigned k = 0; k < 32; ++k) {
      if ((lanes >> k & 1U) == 0) continue;
      threads_[warp.first_rank + k].converged = lanes;
      ready_.push_back(warp.first_rank + k);
    }
  }
}

void thread_block::yield() {
  has_yielded_ = true;
  ready_.push_back(current_);
  pause();
}

void thread_block::wait_until(const std::function<bool()>& condition) {
  if (runs_alone_) die("a kernel that declares __shared__ memory cannot wait for another block");
  while (!condition()) {
    waiting_.push_back({current_, &condition});
    pause();
  }
}

void thread_block::release_waiting_threads() {
  for (const waiting_thread& thread : std::exchange(waiting_, {})) {
    if ((*thread.condition)()) {
      ready_.push_back(thread.rank);
    } else {
      waiting_.push_back(thread);
    }
  }
}

void* thread_block::shared_memory(const void* key, std::size_t bytes) {
  return shared_.try_emplace(key, bytes, static_cast<unsigned char>(garbage)).first->second.data();
}

}  // namespace emulator
