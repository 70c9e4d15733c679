"""What is remembered of a run: frames and curves, within a fixed amount of memory."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from declab.spec.snapshots import Snapshot

Row = dict[str, float]  # "step", and whatever was measured there
FRAME_BYTES = 40_000_000
MOST_FRAMES = 400
MOST_ROWS = 3000
_NOT_LOSSES = ("step", "changed", "acc", "nmi", "ari")


@dataclass(frozen=True)
class History:
    frames: tuple[Snapshot, ...] = ()
    log: tuple[Row, ...] = ()
    baselines: dict[str, Row] = field(default_factory=dict)  # the scores of "start" and "autoencoder + k-means"

    @property
    def nbytes(self) -> int:
        return sum(frame.nbytes for frame in self.frames)

    def extended(self, frame: Snapshot | None, rows: Sequence[Row], baselines: dict[str, Row]) -> "History":
        """A frame at the last one's step replaces it. Past the limits, the most crowded frames and rows go."""
        frames, log = list(self.frames), [*self.log, *rows]
        if frame is not None:
            frames = [*(kept for kept in frames if kept.step < frame.step), frame]
            while len(frames) > MOST_FRAMES or (sum(kept.nbytes for kept in frames) > FRAME_BYTES and len(frames) > 8):
                landmarks = {
                    i + side for i, kept in enumerate(frames[1:]) for side in (0, 1) if kept.phase != frames[i].phase
                }
                del frames[most_crowded([kept.step for kept in frames], landmarks)]
        if len(log) > MOST_ROWS:
            log = [row for start in range(0, len(log), 2) for row in [log[start] | log[min(start + 1, len(log) - 1)]]]
        return History(tuple(frames), tuple(log), self.baselines | baselines)

    def index_at(self, step: int | None) -> int:
        """The last frame at or before a step; None means the latest."""
        if step is None:
            return len(self.frames) - 1
        return max(0, bisect_right([frame.step for frame in self.frames], step) - 1)

    def until(self, step: int) -> "History":
        frames = self.frames[: self.index_at(step) + 1]
        started = bool(frames) and frames[-1].q is not None
        return History(frames, tuple(row for row in self.log if row["step"] <= step), self.baselines if started else {})

    def with_frame(self, index: int, frame: Snapshot) -> "History":
        return replace(self, frames=(*self.frames[:index], frame, *self.frames[index + 1 :]))

    def curve(self, name: str) -> tuple[list[float], list[float]]:
        rows = [row for row in self.log if name in row]
        return [row["step"] for row in rows], [row[name] for row in rows]

    def loss_terms(self) -> list[str]:
        """In the order of their first appearance."""
        return [name for name in dict.fromkeys(name for row in self.log for name in row) if name not in _NOT_LOSSES]

    def latest(self, name: str) -> float | None:
        return next((row[name] for row in reversed(self.log) if name in row), None)

    def below_start(self) -> bool:
        """Whether the labels, if there are any, say that training made the clusters worse."""
        now, start = self.latest("acc"), self.baselines.get("start", {}).get("acc")
        return now is not None and start is not None and now < start


def most_crowded(steps: Sequence[int], keep: Collection[int] = ()) -> int:
    """The index of the inner entry whose loss leaves the smallest gap."""
    return min(range(1, len(steps) - 1), key=lambda i: (i in keep, steps[i + 1] - steps[i - 1]))
