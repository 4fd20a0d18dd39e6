// The PTX for clusters, from sm_90 on: blocks that run together, and can write to each other's
// shared memory. The test emulator replaces this file.
#pragma once

#include <gpuprim/platform/intrinsics.cuh>

namespace gpuprim::detail {

// A barrier for all the cluster's threads, in two halves. It orders only expect_bytes.
GPUPRIM_DEVICE void arrive_in_cluster() {
#if __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
#endif
}
GPUPRIM_DEVICE void wait_for_cluster() {
#if __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.wait;" ::: "memory");
#endif
}

// An mbarrier in dynamic shared memory counts the bytes that a block is sent, once. That takes no
// fence, unlike a barrier that orders plain stores.
GPUPRIM_DEVICE void expect_bytes([[maybe_unused]] std::uint64_t* mbarrier,
                                 [[maybe_unused]] int bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "mbarrier.init.shared.b64 [%0], 1;"
      "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
      "fence.mbarrier_init.release.cluster;" ::"r"(shared_address(mbarrier)),
      "r"(bytes)
      : "memory");
#endif
}
// Stores x where `word` lies in that block, and counts it on that block's mbarrier.
GPUPRIM_DEVICE void send_word([[maybe_unused]] int block, [[maybe_unused]] std::uint32_t* word,
                              [[maybe_unused]] std::uint32_t x,
                              [[maybe_unused]] std::uint64_t* mbarrier) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "{.reg .b32 word, mbarrier;"
      "mapa.shared::cluster.u32 word, %0, %2; mapa.shared::cluster.u32 mbarrier, %1, %2;"
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [word], %3, [mbarrier];}" ::
          "r"(shared_address(word)),
      "r"(shared_address(mbarrier)), "r"(block), "r"(x)
      : "memory");
#endif
}
GPUPRIM_DEVICE void wait_for_bytes([[maybe_unused]] std::uint64_t* mbarrier) {
#if __CUDA_ARCH__ >= 900
  for (std::uint32_t has_all = 0; has_all == 0;) {
    asm volatile(
        "{.reg .pred p; mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%1], 0;"
        "selp.u32 %0, 1, 0, p;}"
        : "=r"(has_all)
        : "r"(shared_address(mbarrier))
        : "memory");
  }
#endif
}

}  // namespace gpuprim::detail
