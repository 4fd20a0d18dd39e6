#!/usr/bin/env python3
"""Prints the tables of docs/ladder.md and draws its chart. It needs Nsight Compute's ncu."""

import argparse
import csv
import pathlib
import re
import subprocess
from collections.abc import Iterator, Sequence

import charts
from board import Rung

ROOT = pathlib.Path(__file__).resolve().parent.parent
LARGE = 1 << 28
SMALL = 1 << 20
PROFILED = 1 << 24
KERNELS = [
    "neighbored_divergent(",
    "neighbored(",
    "interleaved(",
    "unrolled(",
    "shared_tree<1>",
    "shared_tree<8>",
    "warp_unrolled(",
    "shuffle(",
    "last_block_finishes(",
    "integer_sum",
]
COUNTERS = {
    "warp instructions per 1000 ints": "smsp__inst_executed.sum",
    "L1 sectors per 1000 ints": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "shared-memory wavefronts per 1000 ints": "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    "warps at a barrier, %": "smsp__warp_issue_stalled_barrier_per_warp_active.pct",
    "warps waiting for memory, %": "smsp__warp_issue_stalled_long_scoreboard_per_warp_active.pct",
}


def output_of(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def time_rungs(program: pathlib.Path, n: int) -> list[Rung]:
    text = output_of(program, n)
    print(text.splitlines()[0])
    return [
        Rung(name, float(us), int(speed), int(share), int(warps))
        for name, us, speed, share, warps in re.findall(
            r"^(\S.*?) +([\d.]+) +(\d+) +(\d+)% +(\d+)$", text, re.M
        )
    ]


def count_events(program: pathlib.Path) -> Iterator[list[int]]:
    """The counters of each rung's first launch."""
    text = output_of(
        "ncu",
        "--clock-control=none",
        "--csv",
        "--page=raw",
        "--kernel-name-base=demangled",
        "--kernel-id=:::1",
        "--metrics=" + ",".join(COUNTERS.values()),
        program,
        PROFILED,
    )
    launches = list(csv.DictReader(line for line in text.splitlines() if line.startswith('"')))
    for kernel in KERNELS:
        launch = next(
            one
            for one in launches
            if re.search(
                r"\b" + re.escape(kernel), re.sub(r"\(unsigned int\)", "", one["Kernel Name"])
            )
        )
        yield [
            round(
                float(launch[metric].replace(",", ""))
                * (1000 / PROFILED if metric.endswith(".sum") else 1)
            )
            for metric in COUNTERS.values()
        ]


def print_table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in [head, ["---"] * len(head), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--program", type=pathlib.Path, default=ROOT / "build/gpu/examples/08_ladder"
    )
    parser.add_argument(
        "--out", type=pathlib.Path, default=ROOT / "build/scoreboard", help="folder for the chart"
    )
    options = parser.parse_args()

    large, few = time_rungs(options.program, LARGE), time_rungs(options.program, SMALL)
    names = [f"{k}. {rung.name}" for k, rung in enumerate(large, 1)]
    print_table(
        ["rung", "2^28 ints, µs", "GB/s", "of the limit", "2^20 ints, µs", "warps per SM needed"],
        [
            [name, round(a.microseconds), a.GBps, f"{a.percent}%", b.microseconds, a.warps]
            for name, a, b in zip(names, large, few, strict=True)
        ],
    )
    options.out.mkdir(parents=True, exist_ok=True)
    charts.draw_ladder(large, options.out / "ladder.png")
    print_table(
        ["rung", *COUNTERS],
        [
            [name, *counts]
            for name, counts in zip(names, count_events(options.program), strict=True)
        ],
    )


if __name__ == "__main__":
    main()
