"""What the scoreboard holds, and how a row is judged."""

import dataclasses

NOISE = 0.02  # a row is slower than a peer only beyond this


@dataclasses.dataclass
class Peer:
    ratio: float  # how many times as fast gpuprim is
    target: float

    def score(self) -> float:
        return self.ratio / (self.target if self.target != 1 else 1 - NOISE)


@dataclasses.dataclass
class Row:
    name: str
    microseconds: float
    bytes: float
    target_share: float | None
    peers: dict[str, Peer]
    share: float = 0  # of the limit

    def gigabytes_per_second(self) -> float:
        return self.bytes / self.microseconds / 1e3

    def is_judged(self) -> bool:
        """False if its only peer is PyTorch, and that is not installed."""
        return bool(self.peers or self.target_share)

    def score(self) -> float:
        """How much of its hardest target it reaches: 1 or more if it meets them all."""
        parts = [peer.score() for peer in self.peers.values()]
        if self.target_share:
            parts.append(self.share / self.target_share)
        return min(parts, default=0)

    def describe(self) -> str:
        notes = []
        if self.target_share:
            notes.append(f"{self.share:.1%} of the limit (target {self.target_share:.0%})")
        if self.peers:
            name, peer = min(self.peers.items(), key=lambda item: item[1].score())
            notes.append(f"{peer.ratio:.2f}x {name} (target {peer.target:g})")
        verdict = "ok" if self.score() >= 1 else "MISS" if self.is_judged() else "skip"
        details = "; ".join(notes) or "its target needs PyTorch"
        return f"{verdict:4} {self.name:52} {self.microseconds:10.2f} us  {details}"


@dataclasses.dataclass
class Board:
    gpu: str
    seed: int
    limit_GBps: float
    rows: list[Row]  # the worst first

    def describe(self) -> str:
        judged = [row for row in self.rows if row.is_judged()]
        met = sum(row.score() >= 1 for row in judged)
        summary = (
            f"{met} of {len(judged)} rows meet their targets on {self.gpu}, "
            f"with seed {self.seed} and a limit of {self.limit_GBps:.0f} GB/s."
        )
        return "\n".join([*(row.describe() for row in self.rows), summary])


@dataclasses.dataclass
class Rung:
    """A line of the ladder's output."""

    name: str
    microseconds: float
    GBps: int
    percent: int
    warps: int
