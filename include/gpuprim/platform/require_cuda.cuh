// Stops a build that cannot work with one sentence, in place of dozens of errors.
#pragma once

#if !defined(__CUDACC__) && !defined(GPUPRIM_EMULATED)
#error "gpuprim: compile this file as CUDA; name it .cu, or set its LANGUAGE to CUDA in CMake."
// A host compiler reads on after #error, but not after a missing file.
#include <gpuprim needs a CUDA compiler>
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "gpuprim: it needs sm_70 or newer; pass -arch, or set CMAKE_CUDA_ARCHITECTURES."
#endif
