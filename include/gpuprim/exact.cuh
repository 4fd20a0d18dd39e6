// op::exact_sum and op::exact_dot, with gpu::reduce to run them.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/op/exact/sum.cuh>
#include <gpuprim/reduce.cuh>

#include <gpuprim/platform/restore_macros.cuh>
