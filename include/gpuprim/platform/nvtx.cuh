// Names each call on a profiler's timeline, if GPUPRIM_ENABLE_NVTX is defined.
#pragma once

#if defined(GPUPRIM_ENABLE_NVTX)
#include <nvtx3/nvToolsExt.h>

namespace gpuprim::detail {

class nvtx_range {
 public:
  explicit nvtx_range(const char* name) { nvtxRangePushA(name); }
  nvtx_range(const nvtx_range&) = delete;
  nvtx_range& operator=(const nvtx_range&) = delete;
  ~nvtx_range() { nvtxRangePop(); }
};

}  // namespace gpuprim::detail

#define GPUPRIM_NVTX_RANGE(name) const ::gpuprim::detail::nvtx_range gpuprim_nvtx_range(name)
#else
#define GPUPRIM_NVTX_RANGE(name) static_cast<void>(0)
#endif
