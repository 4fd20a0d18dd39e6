#!/usr/bin/env python3
"""Times every public call beside its peers and the hardware's limit, and lists the worst first."""
import argparse
import importlib.util
import json
import pathlib
import random
import re
import resource
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parent.parent
NOISE = 0.02  # a row is slower than a peer only beyond this

ONE_SUM = {
    "gpuprim": """#include <gpuprim/reduce.cuh>
        void sum(gpu::span<const float> in, float* out) { gpu::reduce_into(in, out); }""",
    "CUB": """#include <cub/cub.cuh>
        void sum(void* scratch, size_t bytes, const float* in, float* out, long n) {
          cub::DeviceReduce::Sum(scratch, bytes, in, out, n);
        }""",
}
ONE_SUM["CUB, one header"] = ONE_SUM["CUB"].replace("cub/cub.cuh", "cub/device/device_reduce.cuh")


def progress(text):
    print(f"\r\033[K{text}" if sys.stderr.isatty() else text, end="" if sys.stderr.isatty() else "\n",
          file=sys.stderr, flush=True)


def run_benchmarks(program, seed, pattern):
    with tempfile.NamedTemporaryFile("r") as report:
        command = [program, f"--seed={seed}", f"--benchmark_filter={pattern}", f"--benchmark_out={report.name}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as running:
            names = (line.split("/iterations:")[0] for line in running.stdout if "/iterations:" in line)
            for done, name in enumerate(names, 1):
                progress(f"[{done}] {name}")
        if running.returncode != 0:
            sys.exit(f"{program} failed")
        return json.load(report)


def read_row(entry):
    name = entry["name"].split("/iterations:")[0]
    peers = [key.removeprefix("ratio to ") for key in entry if key.startswith("ratio to ")]
    row = {
        "name": name,
        "microseconds": entry["real_time"],
        "bytes": entry["bytes"],
        "target_share": entry.get("target share"),
        "peers": {peer: {"ratio": entry[f"ratio to {peer}"], "target": entry[f"target to {peer}"]} for peer in peers},
    }
    if entry.get("label") and importlib.util.find_spec("torch"):
        import torch_peers

        progress(f"PyTorch: {name}")
        *work, target = entry["label"].split()
        theirs = torch_peers.microseconds(*work, clock=name.rsplit("/", 1)[1])
        row["peers"]["PyTorch"] = {"ratio": theirs / row["microseconds"], "target": float(target)}
    return row


def compile_seconds(source):
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "sum.cu").write_text(source)
        before = spent()
        subprocess.run(["nvcc", "-std=c++17", "-O3", "-arch=sm_90", f"-I{ROOT / 'include'}", "-c", "sum.cu"], cwd=folder, check=True)
        return spent() - before


def compile_row():
    progress("compile time")
    seconds = {name: min(compile_seconds(source) for _ in range(2)) for name, source in ONE_SUM.items()}
    ours = seconds.pop("gpuprim")
    peers = {name: {"ratio": theirs / ours, "target": 2.5 if name == "CUB" else 1} for name, theirs in seconds.items()}
    return {"name": "compile/one sum", "microseconds": ours * 1e6, "bytes": 0, "target_share": None, "peers": peers}


def score(row):
    """How much of its hardest target a row reaches: 1 or more if it meets them all."""
    parts = [peer["ratio"] / (peer["target"] if peer["target"] != 1 else 1 - NOISE) for peer in row["peers"].values()]
    if row["target_share"]:
        parts.append(row["share"] / row["target_share"])
    return min(parts, default=float("inf"))


def describe(row):
    notes = [f"{row['share']:.1%} of the limit (target {row['target_share']:.0%})"] if row["target_share"] else []
    if row["peers"]:
        name, peer = min(row["peers"].items(), key=lambda item: item[1]["ratio"] / item[1]["target"])
        notes.append(f"{peer['ratio']:.2f}x {name} (target {peer['target']:g})")
    return f"{'MISS' if score(row) < 1 else 'ok':4} {row['name']:52} {row['microseconds']:10.2f} us  {'; '.join(notes)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=str(ROOT / "build/benchmark/benchmark/benchmarks"))
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="draws the untuned sizes; new on each run")
    parser.add_argument("--filter", default=".", help="a regular expression over row names")
    parser.add_argument("--out", type=pathlib.Path, default=ROOT / "build/scoreboard", help="folder for the JSON and the charts")
    options = parser.parse_args()

    report = run_benchmarks(options.program, options.seed, options.filter)
    wrong = [entry["name"] for entry in report["benchmarks"] if entry.get("error_occurred")]
    rows = [read_row(entry) for entry in report["benchmarks"] if entry["name"] not in wrong]
    if re.search(options.filter, "compile/one sum"):
        rows.append(compile_row())
    # The limit is the best that any kernel reached on data far larger than L2.
    limit = max([float(report["context"]["read_limit_GBps"])] +
                [row["bytes"] / row["microseconds"] / 1e3 for row in rows if row["bytes"] >= 1 << 30])
    for row in rows:
        row["share"] = row["bytes"] / row["microseconds"] / 1e3 / limit
    board = {"gpu": report["context"]["gpu"], "seed": options.seed, "limit_GBps": limit, "rows": sorted(rows, key=score)}
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "scoreboard.json").write_text(json.dumps(board, indent=1))

    progress("")
    print(*map(describe, board["rows"]), sep="\n")
    print(f"{sum(score(row) >= 1 for row in rows)} of {len(rows)} rows meet their targets on {board['gpu']}, "
          f"with seed {options.seed} and a limit of {limit:.0f} GB/s.")
    if options.filter == ".":
        import charts

        charts.draw_scoreboard(board, options.out)
    if wrong:
        sys.exit("Wrong results in: " + ", ".join(wrong))


if __name__ == "__main__":
    main()
