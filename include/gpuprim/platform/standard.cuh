// The part of the standard library that device code uses. NVRTC has none, so libcu++ stands in.
// Every compiler has memcpy and the functions of <math.h> in the global namespace.
#pragma once

#if defined(__CUDACC_RTC__)
#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/tuple>  // declares what structured bindings look for in ::std
#include <cuda/std/type_traits>
#include <cuda/std/utility>

namespace gpuprim {
namespace std = ::cuda::std;
}
#else
#include <cuda_runtime.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <type_traits>
#include <utility>
#endif
