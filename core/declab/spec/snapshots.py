"""What a run looks like at one step. Plain arrays, so that pages need no torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from declab.spec.recipes import Phase, Stage
from declab.spec.settings import Settings

Array = NDArray[Any]
WATCHED = 3000


def watched_samples(n: int) -> NDArray[np.int64]:
    """The samples that snapshots follow: the same for every run on the same data, so that maps can be compared."""
    return np.arange(n) if n <= WATCHED else np.sort(np.random.RandomState(0).permutation(n)[:WATCHED])


@dataclass
class StepRecord:
    """What one step did."""

    step: int
    stage: Stage
    losses: dict[str, float] = field(default_factory=dict)  # each term, before its weight
    weights: Mapping[str, float] = field(default_factory=dict)  # of the terms whose weight is not 1
    changed: float | None = None  # the share of samples that changed cluster, if P was refreshed
    labels: NDArray[np.uint8] | None = None  # every sample's cluster, if they were just assigned

    def note_loss(self, terms: Mapping[str, float], weights: Mapping[str, float]) -> None:
        """The warm-up's KL is from hard labels, and gets a curve of its own."""
        names = {"KL": "warm-up"} if self.stage.task == "warm-up" else {}
        self.losses, self.weights = {names.get(name, name): value for name, value in terms.items()}, weights


@dataclass(frozen=True, eq=False)
class Snapshot:
    """m is the number of watched samples, n that of all. The clusters' arrays are None until the start."""

    step: int
    n_changes: int  # how many of the run's changes had been made
    phase: Phase
    stage: str
    stop_reason: str | None
    z: Array  # (m, d)
    pathway: Array  # (3, a few, *input shape): input, corrupted input, reconstruction
    q: Array | None = None  # (m, K)
    p: Array | None = None  # (m, K)
    centroids: Array | None = None  # (K, d)
    labels: Array | None = None  # (n,), as of the last refresh of P
    pull_sizes: Array | None = None  # (m,), ‖∂KL/∂z‖
    # With a code of two dimensions:
    extent: Array | None = None  # the grid's left, right, bottom, top
    grid_q: Array | None = None  # (rows, columns, K)
    pulls: Array | None = None  # (m, 2), −∂KL/∂z
    # Added by the map:
    xy: Array | None = None  # (m, 2)
    centroid_xy: Array | None = None  # (K, 2)

    def __post_init__(self) -> None:
        for array in self.arrays.values():
            array.flags.writeable = False

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())


@dataclass(frozen=True, eq=False)
class Detail:
    """Every sample at one step."""

    z: Array  # (n, d)
    q: Array  # (n, K)
    p: Array  # (n, K)
    centroids: Array  # (K, d)
    decoded: Array  # (K, *input shape)

    @cached_property
    def labels(self) -> NDArray[np.int64]:
        return np.asarray(self.q.argmax(axis=1))


@dataclass(frozen=True, eq=False)
class StepTrace:
    """One clustering step as one sample sees it. Arrays over clusters have K entries."""

    sample: int
    step: int
    settings: Settings
    shapes: tuple[tuple[int, ...], ...]  # the network's levels
    batch_size: int
    rate: float
    kl: float  # of this sample's clean Q
    losses: dict[str, float]  # of the batch
    weights: Mapping[str, float]
    corrupted: Array
    reconstruction: Array
    z: Array
    z_corrupted: Array
    centroids: Array
    distances: Array  # squared
    kernel: Array
    logits: Array
    q: Array
    q_corrupted: Array
    frequencies: Array
    p: Array
    pull_on_sample: Array
    pull_on_head: Array
    others: Array  # some other codes, for context
    other_labels: Array
    z_after: Array
    q_after: Array
    centroids_after: Array
