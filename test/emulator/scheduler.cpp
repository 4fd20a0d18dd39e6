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

// All fibers share ASan's store of stack frames, which is slow to search when it is nearly full.
// UBSan's traps get a stack trace too.
extern "C" const char* __asan_default_options() {
  return "min_uar_stack_size_log=22:max_uar_stack_size_log=22:handle_sigill=1";
}

namespace emulator {
namespace {

// Each fiber takes two of the 65,530 memory maps that Linux allows a process.
constexpr std::size_t most_resident_blocks = 4;

// Fixed by default, so that a failure repeats.
std::minstd_rand::result_type seed() {
  const char* const chosen = std::getenv("GPUPRIM_EMULATOR_SEED");
  return chosen == nullptr ? 2027 : std::stoul(chosen);
}

// Blocks that start together.
struct cluster {
  std::vector<thread_block*> blocks;  // null once ended
  std::size_t arrivals = 0;           // of threads at its barrier
};

class scheduler {
 public:
  // False on a deadlock.
  bool run(std::size_t blocks, std::size_t cluster_blocks, std::size_t capacity,
           const std::function<void()>& kernel) {
    clusters_.clear();
    cluster_blocks_ = cluster_blocks;
    std::vector<std::size_t> unstarted(blocks / cluster_blocks);
    std::ranges::iota(unstarted, std::size_t{0});
    std::ranges::shuffle(unstarted, random_);
    // Other kernels may hold any part of a device.
    const std::size_t room = 1 + random_() % std::min(capacity, most_resident_blocks);

    std::vector<thread_block*> resident;
    while (!unstarted.empty() || !resident.empty()) {
      while (!unstarted.empty() && resident.size() < room) {
        for (std::size_t k = 0; k < cluster_blocks; ++k) {
          resident.push_back(idle_block());
          resident.back()->start(unstarted.back() * cluster_blocks + k, kernel);
          if (cluster_blocks > 1) clusters_[unstarted.back()].blocks.push_back(resident.back());
        }
        unstarted.pop_back();
      }
      if (!advance_one_of(resident)) {
        std::fprintf(stderr, "emulator: deadlock: %zu blocks wait, and %zu cannot start\n",
                     resident.size(), unstarted.size());
        return false;  // the stuck blocks are never used again
      }
      if (running_->has_ended()) {
        std::erase(resident, running_);
        if (cluster_blocks > 1) running_cluster().blocks[blockIdx.x % cluster_blocks] = nullptr;
        idle_.push_back(running_);
      }
    }
    return true;
  }

  thread_block& running() const { return *running_; }
  cluster& running_cluster() { return clusters_.at(blockIdx.x / cluster_blocks_); }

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
  std::map<std::size_t, cluster> clusters_;
  std::size_t cluster_blocks_ = 1;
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

void arrive_in_cluster() { ++the_scheduler().running_cluster().arrivals; }

void wait_for_cluster() {
  cluster& ours = the_scheduler().running_cluster();
  wait_until([&] { return ours.arrivals == ours.blocks.size() * blockDim.x; });
}

void* in_cluster_block(void* shared, int block) {
  thread_block* const other =
      the_scheduler().running_cluster().blocks.at(static_cast<std::size_t>(block));
  if (other == nullptr) std::abort();  // its memory has gone
  auto* start = static_cast<char*>(other->shared_memory(&dynamic_bytes, dynamic_bytes));
  return start + (static_cast<char*>(shared) - static_cast<char*>(dynamic_shared_memory()));
}

void fail_launch_after(int launches) { launches_before_failure = launches; }

cudaError_t run_grid(dim3 blocks, dim3 threads, const std::function<void()>& kernel,
                     std::size_t shared_bytes, std::size_t cluster_blocks) {
  const std::lock_guard<std::mutex> lock(one_grid_at_a_time);
  dynamic_bytes = shared_bytes;
  const bool fails = launches_before_failure == 0;
  if (launches_before_failure >= 0) --launches_before_failure;
  if (fails) return cudaErrorLaunchOutOfResources;
  const std::size_t grid_size = std::size_t{blocks.x} * blocks.y * blocks.z;
  const unsigned block_size = threads.x * threads.y * threads.z;
  if (grid_size == 0 || block_size == 0 || block_size > most_threads ||
      grid_size % cluster_blocks != 0) {
    return cudaErrorInvalidConfiguration;
  }

  const device_model device = current_context()->device;
  if (std::cmp_greater(block_size, device.largest_block)) return cudaErrorLaunchOutOfResources;
  if (std::cmp_greater(shared_bytes, device.shared_bytes)) return cudaErrorInvalidValue;
  if (cluster_blocks > 1 && device.ptx_version < 90) return cudaErrorInvalidClusterSize;

  gridDim = blocks;
  blockDim = threads;
  const auto capacity =
      static_cast<std::size_t>(device.resident_blocks(static_cast<int>(block_size)));
  return the_scheduler().run(grid_size, cluster_blocks, capacity, kernel) ? cudaSuccess
                                                                          : cudaErrorLaunchTimeout;
}

}  // namespace emulator
