// One resident block: its threads as fibers, and their barriers, shuffles and shared memory.
#pragma once

#include <boost/context/fiber.hpp>

#include <map>
#include <random>
#include <vector>

namespace emulator {

inline constexpr unsigned most_threads = 1024;

class thread_block {
 public:
  explicit thread_block(std::minstd_rand& random) : random_(random) {}

  // An ended block can start again, and keeps its fibers: making them is slow.
  void start(std::size_t rank_in_grid, const std::function<void()>& kernel);
  // Runs threads for a random while. False if all of them wait for something.
  bool advance();
  bool has_ended() const { return alive_ == 0; }

  // For the running thread; emulator.hpp describes these.
  const lane_words& meet_lanes(unsigned mask, std::uint32_t word);
  bool meet_block(bool vote);
  unsigned converged_lanes(const void* call_site);
  void yield();
  void wait_until(const std::function<bool()>& condition);
  void run_block_alone() { runs_alone_ = true; }
  unsigned lane() const { return current_ % 32; }
  void* shared_memory(const void* key, std::size_t bytes);

 private:
  struct thread_state {
    boost::context::fiber self;
    boost::context::fiber scheduler;
    unsigned waits_for = 0;  // lanes
    std::uint32_t word = 0;
    lane_words heard{};
    unsigned converged = 0;  // lanes
  };
  struct waiting_thread {
    unsigned rank;
    const std::function<bool()>* condition;
  };
  struct warp_at_call {
    unsigned first_rank;
    const void* call_site;
    auto operator<=>(const warp_at_call&) const = default;
  };

  void resume_a_thread();
  void pause();
  bool release_lanes(unsigned first, unsigned mask);
  void release_block_if_complete();
  void release_converged_lanes();
  void release_waiting_threads();

  std::minstd_rand& random_;
  std::array<thread_state, most_threads> threads_;
  std::array<unsigned, most_threads / 32> waiting_lanes_{};
  std::vector<unsigned> ready_;
  std::vector<unsigned> at_barrier_;
  std::vector<waiting_thread> waiting_;
  std::map<warp_at_call, unsigned> converging_lanes_;
  std::map<const void*, std::vector<unsigned char>> shared_;
  const std::function<void()>* kernel_ = nullptr;
  uint3 index_{};
  unsigned current_ = 0;
  unsigned alive_ = 0;
  bool votes_ = false;
  bool last_votes_ = false;
  bool warps_converge_ = false;
  bool runs_alone_ = false;
  bool has_yielded_ = false;
};

}  // namespace emulator
