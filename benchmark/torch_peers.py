"""Times PyTorch on the rows that name the same work for it, by the same clocks."""

import functools
import itertools
import statistics
import time
from collections.abc import Callable

import torch

OPERATORS: dict[str, Callable[[torch.Tensor, list[int]], object]] = {
    "sum": lambda x, axes: x.sum(axes),
    "max": lambda x, axes: x.amax(axes),
    "norm2": lambda x, axes: torch.linalg.vector_norm(x, dim=axes),
    "argmax": lambda x, axes: x.argmax(axes[0]),
    "cumsum": lambda x, axes: x.cumsum(axes[0]),
    "logsumexp": lambda x, axes: x.logsumexp(axes),
    "moments": lambda x, axes: torch.var_mean(x, axes, correction=0),
}
# These take the input and two vectors as long as its rows, and can be compiled.
ROW_FUNCTIONS: dict[str, Callable[[torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]] = {
    "softmax": lambda x, weights, biases: x.softmax(1),
    "layer_norm": lambda x, weights, biases: torch.layer_norm(x, weights.shape, weights, biases),
}
TYPES = {
    "u8": torch.uint8,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}
ARENA_BYTES = 4 << 30
SAMPLE_MICROSECONDS = 1500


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


@functools.lru_cache(maxsize=1)
def arena_of(dtype: torch.dtype) -> torch.Tensor:
    arena = torch.empty(ARENA_BYTES // dtype.itemsize, dtype=dtype, device="cuda")
    return arena.uniform_(-1, 1) if dtype.is_floating_point else arena.random_()


def row_operator(
    name: str, like: torch.Tensor, width: int, compiled: bool
) -> Callable[[torch.Tensor, list[int]], object]:
    function = ROW_FUNCTIONS[name]
    if compiled:
        torch.compiler.reset()
        function = torch.compile(function, dynamic=False)
    weights, biases = like[:width].clone(), like[-width:].clone()
    return lambda x, axes: function(x, weights, biases)


def microseconds(work: list[str], clock: str, compiled: bool = False) -> float:
    """The work is an operator, a type, and lists of the extents, strides and reduced axes."""
    arena = arena_of(TYPES[work[1]])
    shape, strides, axes = ([int(number) for number in text.split(",")] for text in work[2:])
    operator = OPERATORS.get(work[0]) or row_operator(work[0], arena, shape[-1], compiled)
    reach = 1 + sum((extent - 1) * stride for extent, stride in zip(shape, strides, strict=True))
    starts = itertools.cycle(range(0, len(arena) - reach + 1, (reach + 255) // 256 * 256))

    def sample(timed: Callable[[Callable[[], object]], float], calls: int) -> float:
        inputs = [arena.as_strided(shape, strides, next(starts)) for _ in range(calls)]

        def issue() -> None:
            for x in inputs:
                operator(x, axes)

        return timed(issue) / calls

    sample(on_the_wall, 1)
    calls = min(max(round(SAMPLE_MICROSECONDS / sample(on_the_wall, 1)), 2), 40)
    timed = behind_held_stream if clock == "device" else on_the_wall
    return statistics.median(sample(timed, calls) for _ in range(5))
