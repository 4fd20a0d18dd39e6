// The emulator's scheduler: what other tests rely on it to expose.
#include <algorithm>
#include <set>

#include "support/catch.hpp"

namespace {

constexpr int launches = 40;

// The sizes of all the crowds of blocks that were under way at once.
std::set<int> most_blocks_at_once(unsigned threads) {
  std::set<int> seen;
  for (int launch = 0; launch < launches; ++launch) {
    int under_way = 0;
    int most = 0;
    const auto kernel = [&] {
      if (threadIdx.x != 0) return;
      most = std::max(most, ++under_way);
      for (int k = 0; k < 20; ++k) emulator::yield();
      --under_way;
    };
    REQUIRE(emulator::run_grid(12, threads, kernel) == cudaSuccess);
    seen.insert(most);
  }
  return seen;
}

// How launches end in which each of 8 blocks waits for the one before it in `place()`.
template <class Place>
std::set<cudaError_t> outcomes_of_chain(const Place& place) {
  std::set<cudaError_t> outcomes;
  for (int launch = 0; launch < launches; ++launch) {
    unsigned tickets = 0;
    unsigned done = 0;
    outcomes.insert(emulator::run_grid(8, 2, [&] {
      if (threadIdx.x == 0) {
        const unsigned mine = place(tickets);
        emulator::wait_until([&] { return done == mine; });
      }
      __syncthreads();
      if (threadIdx.x == 1) ++done;
    }));
  }
  return outcomes;
}

}  // namespace

TEST_CASE("blocks interleave, up to as many as the device holds", "[scheduler]") {
  CHECK(most_blocks_at_once(32) == std::set{1, 2, 3, 4});
  emulator::on_device_like({.multiprocessors = 1},
                           [] { CHECK(most_blocks_at_once(512) == std::set{1, 2}); });
}

TEST_CASE("another block can come between an atomic and the next store", "[scheduler]") {
  int lost_updates = 0;
  for (int launch = 0; launch < launches; ++launch) {
    unsigned tickets = 0;
    unsigned last_ticket = 0;
    REQUIRE(emulator::run_grid(4, 1, [&] { last_ticket = atomicInc(&tickets, 99); }) ==
            cudaSuccess);
    CHECK(tickets == 4);
    if (last_ticket != 3) ++lost_updates;
  }
  CHECK(lost_updates > 0);
}

TEST_CASE("blocks may wait for those that started before them", "[scheduler]") {
  CHECK(outcomes_of_chain([](unsigned& tickets) { return atomicInc(&tickets, 99); }) ==
        std::set{cudaSuccess});
}

TEST_CASE("waiting for a block that cannot start is a deadlock", "[scheduler]") {
  CHECK(outcomes_of_chain([](unsigned) { return blockIdx.x; }).contains(cudaErrorLaunchTimeout));
}

TEST_CASE("so is a shuffle that one lane skips, and later launches still run", "[scheduler]") {
  const auto without_lane_7 = [] {
    if (threadIdx.x != 7) __syncwarp();
  };
  CHECK(emulator::run_grid(1, 32, without_lane_7) == cudaErrorLaunchTimeout);
  CHECK(emulator::run_grid(1, 32, [] { __syncwarp(); }) == cudaSuccess);
}

TEST_CASE("each block has its own shared memory, of either kind", "[scheduler]") {
  int mix_ups = 0;
  const auto keep_rank_in = [&](unsigned& memory) {
    memory = blockIdx.x;
    emulator::yield();
    if (memory != blockIdx.x) ++mix_ups;
  };
  const auto kernel = [&] {
    keep_rank_in(*static_cast<unsigned*>(emulator::shared_memory(&mix_ups, sizeof(unsigned))));
    __shared__ unsigned declared;
    keep_rank_in(declared);
  };
  for (int launch = 0; launch < launches; ++launch) {
    REQUIRE(emulator::run_grid(8, 4, kernel) == cudaSuccess);
  }
  CHECK(mix_ups == 0);
}

TEST_CASE("lanes converge only with those that make the same call", "[scheduler]") {
  std::set<unsigned> with_lane_0;
  std::set<unsigned> with_lane_31;
  const auto kernel = [&] {
    if (emulator::lane() < 8) {
      const unsigned lanes = emulator::converged_lanes();
      if (emulator::lane() == 0) with_lane_0.insert(lanes);
    } else {
      const unsigned lanes = emulator::converged_lanes();
      if (emulator::lane() == 31) with_lane_31.insert(lanes);
    }
  };
  REQUIRE(emulator::run_grid(launches, 64, kernel) == cudaSuccess);
  CHECK(with_lane_0 == std::set{0x1U, 0xffU});
  CHECK(with_lane_31 == std::set{0x80000000U, 0xffffff00U});
}
