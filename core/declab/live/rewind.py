"""The checkpoints on disk from which any frame of a run can be rebuilt."""

import weakref
from collections.abc import Sequence
from pathlib import Path

from declab.spec.history import most_crowded
from declab.workers.scratch import remove


class Waypoint:
    """A checkpoint's file. Branches share it, and it is deleted when the last of them lets go."""

    def __init__(self, path: Path, step: int, n_changes: int, pretrained: bool = False) -> None:
        self.path, self.step, self.n_changes = path, step, n_changes
        self.pretrained = pretrained  # taken at the end of pretraining, and always kept
        self.size = path.stat().st_size
        weakref.finalize(self, remove, path)


def usable(waypoints: Sequence[Waypoint], step: int, n_changes: int) -> tuple[Waypoint, ...]:
    return tuple(waypoint for waypoint in waypoints if waypoint.step <= step and waypoint.n_changes <= n_changes)


def thinned(waypoints: Sequence[Waypoint], allowance: float) -> tuple[Waypoint, ...]:
    kept = list(waypoints)
    while len(kept) > 3 and sum(waypoint.size for waypoint in kept) > allowance:
        pinned = [index for index, waypoint in enumerate(kept) if waypoint.pretrained]
        del kept[most_crowded([waypoint.step for waypoint in kept], pinned)]
    return tuple(kept)
