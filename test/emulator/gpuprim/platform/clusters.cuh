// The emulator's version of include/gpuprim/platform/clusters.cuh.
#pragma once

#include <cstdint>

namespace gpuprim::detail {

using emulator::arrive_in_cluster;
using emulator::wait_for_cluster;

// The mbarrier holds the bytes that are still to come.
inline void expect_bytes(std::uint64_t* mbarrier, int bytes) {
  *mbarrier = static_cast<std::uint64_t>(bytes);
}
inline void send_word(int block, std::uint32_t* word, std::uint32_t x, std::uint64_t* mbarrier) {
  *static_cast<std::uint32_t*>(emulator::in_cluster_block(word, block)) = x;
  *static_cast<std::uint64_t*>(emulator::in_cluster_block(mbarrier, block)) -= sizeof x;
}
inline void wait_for_bytes(const std::uint64_t* mbarrier) {
  emulator::wait_until([=] { return *mbarrier == 0; });
}

}  // namespace gpuprim::detail
