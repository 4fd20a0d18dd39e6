"""Times PyTorch on the rows that name the same work for it, by the same clocks."""

import math
import statistics
import time
from collections.abc import Callable

import torch

OPERATORS: dict[str, Callable[[torch.Tensor, list[int]], object]] = {
    "sum": lambda x, axes: x.sum(axes),
    "argmax": lambda x, axes: x.argmax(axes[0]),
    "logsumexp": lambda x, axes: x.logsumexp(axes),
    "moments": lambda x, axes: torch.var_mean(x, axes, correction=0),
}
ARENA_BYTES = 4 << 30


def on_the_wall(issue: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    issue()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e6


def behind_held_stream(issue: Callable[[], object]) -> float:
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.cuda._sleep(10_000_000)  # cycles: long enough for the host to queue every call
    start.record()
    issue()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) * 1e3


def microseconds(operator: str, type_name: str, extents: str, reduced: str, clock: str) -> float:
    dtype = getattr(torch, type_name)
    shape = [int(extent) for extent in extents.split(",")]
    axes = [int(axis) for axis in reduced.split(",")]
    size = math.prod(shape)
    step = (size + 255) // 256 * 256
    arena = torch.empty(ARENA_BYTES // dtype.itemsize, dtype=dtype, device="cuda").uniform_(-1, 1)
    calls = 40 if clock == "device" else 12
    windows = (
        arena[k % (len(arena) // step) * step :][:size].view(shape) for k in range(6 * calls)
    )
    timed = behind_held_stream if clock == "device" else on_the_wall

    def sample() -> float:
        inputs = [next(windows) for _ in range(calls)]
        return timed(lambda: [OPERATORS[operator](x, axes) for x in inputs]) / calls

    sample()
    return statistics.median(sample() for _ in range(5))
