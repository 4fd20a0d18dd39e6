#!/usr/bin/env python3
"""Builds row_statistics.cu as a PyTorch extension, and checks it against torch on a side stream."""

import importlib.util
import pathlib
import sys

HERE = pathlib.Path(__file__).resolve().parent


def main() -> None:
    import torch
    from torch.utils.cpp_extension import load

    load(
        "gpuprim_example",
        [str(HERE / "row_statistics.cu")],
        is_python_module=False,
        extra_include_paths=[str(HERE.parent.parent / "include")],
    )

    with torch.cuda.stream(torch.cuda.Stream()):
        for shape in [(4096, 1000), (3, 2_000_000), (100_000, 5)]:
            whole = torch.randn(shape, device="cuda", dtype=torch.float16) + 3
            for x in [whole, whole.t(), whole[:, 1::2]]:
                variance, mean = torch.var_mean(x.double(), 1, correction=0)
                torch.testing.assert_close(
                    torch.ops.gpuprim_example.row_statistics(x), (mean.float(), variance.float())
                )
    print("gpuprim agrees with torch")


if __name__ == "__main__":
    if (
        not importlib.util.find_spec("torch")
        or not importlib.import_module("torch").cuda.is_available()
    ):
        print("Skipped: this needs PyTorch and a GPU.")
        sys.exit(77)
    main()
