"""Draws the charts in docs/images."""

import pathlib
import re

from board import Board, Peer, Row, Rung
from matplotlib import pyplot, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

pyplot.switch_backend("Agg")

OURS = "#1f6fb2"
PEER = "#9aa3ab"
pyplot.rcParams.update(
    {
        "font.size": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "savefig.bbox": "tight",
        "savefig.dpi": 110,
    }
)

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


def save(figure: Figure, path: pathlib.Path) -> None:
    figure.savefig(path)
    pyplot.close(figure)


def bars(
    labels: list[str], values: list[float], notes: list[str], colours: str | list[str] = OURS
) -> tuple[Figure, Axes]:
    figure, axes = pyplot.subplots(figsize=(7.5, 0.33 * len(labels) + 0.9))
    axes.bar_label(
        axes.barh(labels, values, color=colours, height=0.7),
        notes,
        padding=4,
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
    )
    axes.invert_yaxis()
    axes.tick_params(axis="y", length=0)
    return figure, axes


def fastest_peer(row: Row) -> tuple[str, Peer]:
    return min(row.peers.items(), key=lambda item: item[1].ratio)


def note_on(name: str, peer: Peer) -> str:
    without_version = re.sub(r" [0-9.]+$", "", name)
    return f"{peer.ratio:.{2 if peer.ratio < 10 else 0}f}×  {without_version}"


def draw_headline(rows: dict[str, Row], gpu: str, path: pathlib.Path) -> None:
    """Leaves out the rows whose peers are not installed."""
    best = {
        label: fastest_peer(rows[name]) for label, name in HEADLINES.items() if rows[name].peers
    }
    figure, axes = bars(
        list(best),
        [peer.ratio for _, peer in best.values()],
        [note_on(*fastest) for fastest in best.values()],
    )
    axes.set_xscale("log")
    axes.set_xlim(0.5, 200)
    axes.set_xticks([1, 2, 5, 10, 20, 50], ["1×", "2×", "5×", "10×", "20×", "50×"])
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.axvline(1, color="black", linewidth=0.8, zorder=0)
    axes.set_title(f"Speed relative to the fastest peer, on an {gpu}", loc="left")
    save(figure, path)


def draw_sizes(rows: dict[str, Row], limit: float, path: pathlib.Path) -> None:
    sums = [row for name, row in rows.items() if re.fullmatch(r"sum/2\^\d+/stream", name)]
    sums.sort(key=lambda row: row.bytes)
    sizes = [row.bytes / 4 for row in sums]
    figure, axes = pyplot.subplots(figsize=(7.5, 4))
    for peer, style in zip(sorted(sums[0].peers), ["-", "--", ":"], strict=False):
        axes.plot(
            sizes,
            [row.microseconds * row.peers[peer].ratio for row in sums],
            style,
            color=PEER,
            label=peer,
        )
    axes.plot(sizes, [row.microseconds for row in sums], "o-", color=OURS, label="gpuprim")
    axes.plot(
        sizes,
        [4 * size / limit / 1e3 for size in sizes],
        color="black",
        linewidth=0.8,
        label="read limit",
    )
    axes.set_xscale("log", base=2)
    axes.set(yscale="log", ylim=(2, None), xlabel="floats", ylabel="µs per call, back to back")
    axes.set_yticks([2, 5, 10, 20, 50, 100, 200, 500, 1000])
    axes.yaxis.set_major_formatter(ticker.ScalarFormatter())
    axes.legend(frameon=False)
    save(figure, path)


def draw_scoreboard(board: Board, folder: pathlib.Path) -> None:
    rows = {row.name: row for row in board.rows}
    draw_headline(rows, board.gpu, folder / "headline.png")
    draw_sizes(rows, board.limit_GBps, folder / "sizes.png")


def draw_ladder(rungs: list[Rung], path: pathlib.Path) -> None:
    figure, axes = bars(
        [f"{k}. {rung.name}" for k, rung in enumerate(rungs, 1)],
        [rung.GBps for rung in rungs],
        [f"{rung.percent}%" for rung in rungs],
        [PEER] * (len(rungs) - 1) + [OURS],
    )
    axes.set_xlabel("GB/s on 2^28 ints, and share of the read limit")
    save(figure, path)
