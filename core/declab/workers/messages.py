"""What the server and its workers send each other."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from declab.spec.history import Row
from declab.spec.recipes import Recipe
from declab.spec.settings import Change, Settings
from declab.spec.snapshots import Array, Snapshot

SLICE_SECONDS = 0.35  # that one job may keep a worker from the others


@dataclass(frozen=True)
class DataFiles:
    """A data set on disk, which all workers map into memory."""

    x_path: Path
    truth_path: Path | None

    def x(self) -> Array:
        return np.asarray(np.load(self.x_path, mmap_mode="c"))

    def truth(self) -> Array | None:
        return np.load(self.truth_path) if self.truth_path else None


@dataclass(frozen=True)
class Position:
    """Enough for any worker to rebuild a run at one step: from the checkpoint, it trains the rest again."""

    run: str
    tape: str  # the same for runs with the same data, first settings and recipe
    data: DataFiles
    settings: Settings
    recipe: Recipe
    changes: tuple[Change, ...]
    step: int
    checkpoint: Path | None = field(compare=False)


@dataclass(frozen=True)
class Advance:
    step: int
    frame: Snapshot | None  # None if the job's time ran out first
    rows: list[Row]
    baselines: dict[str, Row]
    seconds: float
    checkpointed: bool
    repeated: int  # steps that the worker had to train again, to get to where it set out
