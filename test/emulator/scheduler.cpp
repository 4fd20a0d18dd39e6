// Runs a grid: starts its blocks in a random order, and lets a few at a time take turns.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <mutex>
#include <numeric>

#include "driver.hpp"
#include "thread_block.hpp"

uint3 threadIdx;
uint3 blockIdx;
dim3 blockDim;
dim3 gridDim;

namespace emulator {
namespace {

// Each fiber takes two of the 65,530 memory maps that Linux allows a process.
constexpr std::size_t most_resident_blocks = 4;

// Fixed by default, so that a failure repeats.
std::minstd_rand::result_type seed() {
  const char* const chosen = std::getenv("GPUPRIM_EMULATOR_SEED");
  return chosen == nullptr ? 2027 : std::stoul(chosen);
}

class scheduler {
 public:
  // False on a deadlock.
  bool run(std::size_t blocks, std::size_t capacity, const std::function<void()>& kernel) {
    std::vector<std::size_t> unstarted(blocks);
    std::ranges::iota(unstarted, std::size_t{0});
    std::ranges::shuffle(unstarted, random_);
    // Other kernels may hold any part of a device.
    const std::size_t room = 1 + random_() % std::min(capacity, most_resident_blocks);

    std::vector<thread_block*> resident;
    while (!unstarted.empty() || !resident.empty()) {
      while (!unstarted.empty() && resident.size() < room) {
        resident.push_back(idle_block());
        resident.back()->start(unstarted.back(), kernel);
        unstarted.pop_back();
      }
      if (!advance_one_of(resident)) {
        std::fprintf(stderr, "emulator: deadlock: %zu blocks wait, and %zu cannot start\n",
                     resident.size(), unstarted.size());
        return false;  // the stuck blocks are never used again
      }
      if (running_->has_ended()) {
        std::erase(resident, running_);
        idle_.push_back(running_);
      }
    }
    return true;
  }

  thread_block& running() const { return *running_; }

 private:
  bool advance_one_of(std::vector<thread_block*>& resident) {
    std::ranges::shuffle(resident, random_);
    for (thread_block* const block : resident) {
      running_ = block;
      if (block->advance()) return true;
    }
    return false;
  }

  thread_block* idle_block() {
    if (idle_.empty()) return &all_.emplace_back(random_);
    thread_block* const block = idle_.back();
    idle_.pop_back();
    return block;
  }

  std::minstd_rand random_{seed()};
  std::list<thread_block> all_;
  std::vector<thread_block*> idle_;
  thread_block* running_ = nullptr;
};

// Never destroyed, so that kernels can run during static destruction.
scheduler& the_scheduler() {
  static auto* const instance = new scheduler;
  return *instance;
}
thread_block& running() { return the_scheduler().running(); }

std::mutex one_grid_at_a_time;
int launches_before_failure = -1;
std::size_t dynamic_bytes = 0;  // of shared memory, in the running grid

}  // namespace

const lane_words& meet_lanes(unsigned mask, std::uint32_t word) {
  return running().meet_lanes(mask, word);
}
bool meet_block(bool vote) { return running().meet_block(vote); }
unsigned converged_lanes() { return running().converged_lanes(__builtin_return_address(0)); }
unsigned lane() { return running().lane(); }
void yield() { running().yield(); }
void wait_until(const std::function<bool()>& condition) { running().wait_until(condition); }
void run_block_alone() { running().run_block_alone(); }
void* shared_memory(const void* key, std::size_t bytes) {
  return running().shared_memory(key, bytes);
}

void* dynamic_shared_memory() {
  return shared_memory(&dynamic_bytes, std::max(dynamic_bytes, std::size_t{1}));
}

void fail_launch_after(int launches) { launches_before_failure = launches; }

cudaError_t run_grid(dim3 blocks, dim3 threads, const std::function<void()>& kernel,
                     std::size_t shared_bytes) {
  const std::lock_guard<std::mutex> lock(one_grid_at_a_time);
  dynamic_bytes = shared_bytes;
  const bool fails = launches_before_failure == 0;
  if (launches_before_failure >= 0) --launches_before_failure;
  if (fails) return cudaErrorLaunchOutOfResources;
  const std::size_t grid_size = std::size_t{blocks.x} * blocks.y * blocks.z;
  const unsigned block_size = threads.x * threads.y * threads.z;
  if (grid_size == 0 || block_size == 0 || block_size > most_threads) {
    return cudaErrorInvalidConfiguration;
  }

  const device_model device = current_context()->device;
  if (std::cmp_greater(block_size, device.largest_block)) return cudaErrorLaunchOutOfResources;

  gridDim = blocks;
  blockDim = threads;
  const auto capacity =
      static_cast<std::size_t>(device.resident_blocks(static_cast<int>(block_size)));
  return the_scheduler().run(grid_size, capacity, kernel) ? cudaSuccess : cudaErrorLaunchTimeout;
}

}  // namespace emulator
