#!/usr/bin/env python3
"""Calls block_reduce from a CuPy kernel, which NVRTC compiles, and checks it against CuPy."""

import importlib.util
import pathlib
import sys

INCLUDE = pathlib.Path(__file__).resolve().parents[2] / "include"
SOURCE = """
#include <gpuprim/block.cuh>

// A block gives its row a mean of 0 and a variance of 1.
extern "C" __global__ void normalise_rows(float* rows, int width) {
  float* row = rows + static_cast<size_t>(blockIdx.x) * width;
  gpu::accumulator<float, gpu::op::moments> mine;
  for (int i = threadIdx.x; i < width; i += blockDim.x) mine.add(row[i]);
  const auto [count, mean, variance] = gpu::block_reduce(mine);
  for (int i = threadIdx.x; i < width; i += blockDim.x) row[i] = (row[i] - mean) * rsqrtf(variance);
}
"""


def main() -> None:
    import cupy

    normalise_rows = cupy.RawKernel(
        SOURCE, "normalise_rows", options=("-std=c++17", f"-I{INCLUDE}")
    )
    height, width = 64, 1000
    rows = cupy.random.default_rng(1).random((height, width), dtype=cupy.float32)
    expected = (rows - rows.mean(1, keepdims=True)) / rows.std(1, keepdims=True)
    normalise_rows((height,), (256,), (rows, cupy.int32(width)))
    cupy.testing.assert_allclose(rows, expected, atol=1e-5)
    print("gpuprim agrees with CuPy")


if __name__ == "__main__":
    if (
        not importlib.util.find_spec("cupy")
        or not importlib.import_module("cupy").cuda.is_available()
    ):
        print("Skipped: this needs CuPy and a GPU.")
        sys.exit(77)
    main()
