#!/usr/bin/env python3
"""Times every public call beside its peers and the hardware's limit, and lists the worst first."""

import argparse
import dataclasses
import importlib.util
import json
import pathlib
import random
import re
import resource
import subprocess
import sys
import tempfile
from typing import Any

from board import Board, Peer, Row

ROOT = pathlib.Path(__file__).resolve().parent.parent
CLIFFS = "^cliffs/"
USUAL_ROWS = "-" + CLIFFS  # to Google Benchmark, all others

ONE_SUM = {
    "gpuprim": """#include <gpuprim/reduce.cuh>
        void sum(gpu::span<const float> in, float* out) { gpu::reduce_into(in, out); }""",
    "CUB": """#include <cub/cub.cuh>
        void sum(void* scratch, size_t bytes, const float* in, float* out, long n) {
          cub::DeviceReduce::Sum(scratch, bytes, in, out, n);
        }""",
}
ONE_SUM["CUB, one header"] = ONE_SUM["CUB"].replace("cub/cub.cuh", "cub/device/device_reduce.cuh")


def progress(text: str) -> None:
    print(
        f"\r\033[K{text}" if sys.stderr.isatty() else text,
        end="" if sys.stderr.isatty() else "\n",
        file=sys.stderr,
        flush=True,
    )


def run_benchmarks(program: str, seed: int, pattern: str) -> dict[str, Any]:
    with tempfile.NamedTemporaryFile("r") as report:
        command = [
            program,
            f"--seed={seed}",
            f"--benchmark_filter={pattern}",
            f"--benchmark_out={report.name}",
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as running:
            names = (
                line.split("/iterations:")[0]
                for line in running.stdout or []
                if "/iterations:" in line
            )
            for done, name in enumerate(names, 1):
                progress(f"[{done}] {name}")
        if running.returncode != 0:
            sys.exit(f"{program} failed")
        entries: dict[str, Any] = json.load(report)
        return entries


def read_row(entry: dict[str, Any]) -> Row:
    name = entry["name"].split("/iterations:")[0]
    rivals = [key.removeprefix("ratio to ") for key in entry if key.startswith("ratio to ")]
    peers = {peer: Peer(entry[f"ratio to {peer}"], entry[f"target to {peer}"]) for peer in rivals}
    row = Row(name, entry["real_time"], entry["bytes"], entry.get("target share"), peers)
    if entry.get("label") and importlib.util.find_spec("torch"):
        import torch_peers

        progress(f"PyTorch: {name}")
        *work, target = entry["label"].split()
        ways = {"PyTorch": False}
        if work[0] in torch_peers.ROW_FUNCTIONS and not re.search(CLIFFS, name):
            ways["torch.compile"] = True  # which takes seconds for each shape
        for peer, compiled in ways.items():
            theirs = torch_peers.microseconds(work, name.rsplit("/", 1)[1], compiled)
            peers[peer] = Peer(theirs / row.microseconds, float(target))
    return row


def compile_seconds(source: str) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "sum.cu").write_text(source)
        before = spent()
        subprocess.run(
            ["nvcc", "-std=c++17", "-O3", "-arch=sm_90", f"-I{ROOT / 'include'}", "-c", "sum.cu"],
            cwd=folder,
            check=True,
        )
        return spent() - before


def compile_row() -> Row:
    progress("compile time")
    seconds = {
        name: min(compile_seconds(source) for _ in range(2)) for name, source in ONE_SUM.items()
    }
    ours = seconds.pop("gpuprim")
    peers = {
        name: Peer(theirs / ours, 2.5 if name == "CUB" else 1) for name, theirs in seconds.items()
    }
    return Row("compile/one sum", ours * 1e6, 0, None, peers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=str(ROOT / "build/benchmark/benchmark/benchmarks"))
    parser.add_argument(
        "--seed",
        type=int,
        default=random.randrange(10**6),
        help="draws the untuned sizes; new on each run",
    )
    rows_wanted = parser.add_mutually_exclusive_group()
    rows_wanted.add_argument(
        "--filter", default=USUAL_ROWS, help="a regular expression over row names"
    )
    rows_wanted.add_argument(
        "--cliffs",
        dest="filter",
        action="store_const",
        const=CLIFFS,
        help="hunts for cliffs among random layouts, operators and segments",
    )
    parser.add_argument(
        "--out",
        type=pathlib.Path,
        default=ROOT / "build/scoreboard",
        help="folder for the JSON and the charts",
    )
    options = parser.parse_args()

    report = run_benchmarks(options.program, options.seed, options.filter)
    entries = report["benchmarks"]
    faults = [f"{e['name']}: {e['error_message']}" for e in entries if e.get("error_occurred")]
    rows = [read_row(entry) for entry in entries if not entry.get("error_occurred")]
    if options.filter == USUAL_ROWS or re.search(options.filter, "compile/one sum"):
        rows.append(compile_row())
    # The limit is the best that any kernel reached on data far larger than L2.
    speeds = [row.gigabytes_per_second() for row in rows if row.bytes >= 1 << 30]
    limit = max([float(report["context"]["read_limit_GBps"]), *speeds])
    for row in rows:
        row.share = row.gigabytes_per_second() / limit
    board = Board(report["context"]["gpu"], options.seed, limit, sorted(rows, key=Row.score))
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "scoreboard.json").write_text(json.dumps(dataclasses.asdict(board), indent=1))

    progress("")
    print(board.describe())
    if faults:
        sys.exit("\n".join(faults))
    if options.filter == USUAL_ROWS:
        import charts

        charts.draw_scoreboard(board, options.out)


if __name__ == "__main__":
    main()
