// Every operator of gpu::op but the exact ones, which are in <gpuprim/exact.cuh>.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/op/dot.cuh>
#include <gpuprim/op/extremes.cuh>
#include <gpuprim/op/filter.cuh>
#include <gpuprim/op/fold.cuh>
#include <gpuprim/op/fuse.cuh>
#include <gpuprim/op/logical.cuh>
#include <gpuprim/op/logsumexp.cuh>
#include <gpuprim/op/map.cuh>
#include <gpuprim/op/mean.cuh>
#include <gpuprim/op/moments.cuh>
#include <gpuprim/op/norm2.cuh>
#include <gpuprim/op/partial.cuh>
#include <gpuprim/op/per_component.cuh>
#include <gpuprim/op/product.cuh>
#include <gpuprim/op/sum.cuh>

#include <gpuprim/platform/restore_macros.cuh>
