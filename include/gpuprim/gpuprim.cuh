// The whole library, except for <gpuprim/mpi.cuh> and <gpuprim/nccl.cuh>.
#pragma once

#include <gpuprim/axes.cuh>
#include <gpuprim/batch.cuh>
#include <gpuprim/by_key.cuh>
#include <gpuprim/elementwise.cuh>
#include <gpuprim/exact.cuh>
#include <gpuprim/grid.cuh>
#include <gpuprim/multi_stream.cuh>
#include <gpuprim/reduce.cuh>
#include <gpuprim/scan.cuh>
#include <gpuprim/segments.cuh>
#include <gpuprim/select.cuh>
