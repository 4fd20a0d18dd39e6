// op::exact_sum and op::exact_dot, with gpu::reduce to run them.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/op/exact/sum.cuh>
#if !defined(__CUDACC_RTC__)
#include <gpuprim/reduce.cuh>
#endif

#include <gpuprim/platform/restore_macros.cuh>
