"""Draws the charts in docs/images."""
import re

import matplotlib

matplotlib.use("Agg")
from matplotlib import pyplot, ticker

OURS = "#1f6fb2"
PEER = "#9aa3ab"
pyplot.rcParams.update({"font.size": 10, "axes.spines.top": False, "axes.spines.right": False,
                        "savefig.bbox": "tight", "savefig.dpi": 110})

HEADLINES = {
    "sum of 2^16 floats": "sum/2^16/stream",
    "the same, waiting for the result": "sum/2^16/blocking",
    "sum of 2^28 floats": "sum/2^28/stream",
    "four operators on 2^28 floats": "composed/four fused/f32/2^28/stream",
    "logsumexp of 2^28 floats": "statistics/logsumexp/2^28/stream",
    "exact sum of 2^20 floats": "exact/sum/f32/2^20/device",
    "rows of 32 floats": "rows/sum/f32/2097152x32x1/stream",
    "argmax of 32 × 128256 bfloat16": "rows/argmax/bf16/32x128256x1/device",
    "segments of 4096 floats": "segments/even 2^12 in 2^26/stream",
    "segments of power-law lengths": "segments/power law 1.0 in 2^26/stream",
    "300 small arrays": "batch/sum/300 small arrays/stream",
    "1 GiB of ordinary host memory": "host/ordinary/2^28/blocking",
}


def save(figure, path):
    figure.savefig(path)
    pyplot.close(figure)


def bars(labels, values, notes, colours=OURS):
    figure, axes = pyplot.subplots(figsize=(7.5, 0.33 * len(labels) + 0.9))
    axes.bar_label(axes.barh(labels, values, color=colours, height=0.7), notes, padding=4,
                   bbox={"facecolor": "white", "edgecolor": "none", "pad": 1})
    axes.invert_yaxis()
    axes.tick_params(axis="y", length=0)
    return figure, axes


def fastest_peer(row):
    return min(row["peers"].items(), key=lambda item: item[1]["ratio"])


def draw_headline(rows, gpu, path):
    best = [fastest_peer(rows[name]) for name in HEADLINES.values()]
    figure, axes = bars(list(HEADLINES), [peer["ratio"] for _, peer in best],
                        [f"{peer['ratio']:.{2 if peer['ratio'] < 10 else 0}f}×  {re.sub(r' [0-9.]+$', '', name)}" for name, peer in best])
    axes.set_xscale("log")
    axes.set_xlim(0.5, 200)
    axes.set_xticks([1, 2, 5, 10, 20, 50], ["1×", "2×", "5×", "10×", "20×", "50×"])
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.axvline(1, color="black", linewidth=0.8, zorder=0)
    axes.set_title(f"Speed relative to the fastest peer, on an {gpu}", loc="left")
    save(figure, path)


def draw_sizes(rows, limit, path):
    sums = sorted((row["bytes"] / 4, row) for name, row in rows.items() if re.fullmatch(r"sum/2\^\d+/stream", name))
    sizes = [size for size, _ in sums]
    figure, axes = pyplot.subplots(figsize=(7.5, 4))
    for peer, style in zip(sorted(sums[0][1]["peers"]), ["-", "--", ":"]):
        axes.plot(sizes, [row["microseconds"] * row["peers"][peer]["ratio"] for _, row in sums], style, color=PEER, label=peer)
    axes.plot(sizes, [row["microseconds"] for _, row in sums], "o-", color=OURS, label="gpuprim")
    axes.plot(sizes, [4 * size / limit / 1e3 for size in sizes], color="black", linewidth=0.8, label="read limit")
    axes.set_xscale("log", base=2)
    axes.set(yscale="log", ylim=(2, None), xlabel="floats", ylabel="µs per call, back to back")
    axes.set_yticks([2, 5, 10, 20, 50, 100, 200, 500, 1000])
    axes.yaxis.set_major_formatter(ticker.ScalarFormatter())
    axes.legend(frameon=False)
    save(figure, path)


def draw_scoreboard(board, folder):
    rows = {row["name"]: row for row in board["rows"]}
    draw_headline(rows, board["gpu"], folder / "headline.png")
    draw_sizes(rows, board["limit_GBps"], folder / "sizes.png")


def draw_ladder(rungs, path):
    figure, axes = bars([f"{k}. {rung['name']}" for k, rung in enumerate(rungs, 1)], [rung["GBps"] for rung in rungs],
                        [f"{rung['share']}%" for rung in rungs], [PEER] * (len(rungs) - 1) + [OURS])
    axes.set_xlabel("GB/s on 2^28 ints, and share of the read limit")
    save(figure, path)
