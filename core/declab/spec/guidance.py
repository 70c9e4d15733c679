"""What a person's corrections add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from declab.errors import InputError
from declab.spec.settings import MAX_CLUSTERS, Change
from declab.spec.snapshots import Array

ASIDE = -1  # the cluster of a sample that was set aside
FEWEST_TO_SPLIT = 4
LONGEST_NAME = 60  # of a cluster


@dataclass(frozen=True, eq=False)
class Guidance:
    samples: Array  # those that are pinned or set aside
    clusters: Array  # where each of them was put
    retired: frozenset[int]  # clusters that were merged into others
    corrections: int

    @classmethod
    def of(cls, changes: Sequence[Change]) -> "Guidance":
        return _guidance(tuple(change for change in changes if change.is_correction))

    @property
    def pinned(self) -> Array:
        return np.asarray(self.samples[self.clusters != ASIDE])

    @property
    def pins(self) -> Array:
        """The clusters of `pinned`."""
        return np.asarray(self.clusters[self.clusters != ASIDE])

    @property
    def aside(self) -> Array:
        return np.asarray(self.samples[self.clusters == ASIDE])

    def in_use(self, k: int) -> list[int]:
        return [cluster for cluster in range(k) if cluster not in self.retired]

    def applied_to(self, labels: Array) -> Array:
        """The model's clusters for all samples, overruled by the person's."""
        labels = labels.astype(np.int64)
        labels[self.samples] = self.clusters
        return labels

    def for_scoring(self, truth: Array | None) -> Array | None:
        """Samples that a person placed earn the run no marks."""
        return None if truth is None else np.where(np.isin(np.arange(len(truth)), self.samples), -1, truth)

    def check(self, change: Change, n: int, k: int) -> None:
        """That one more correction makes sense, for n samples and k clusters."""
        name, value = change.name, change.value
        named = {"pin": 1, "merge": 2, "split": 1}.get(name, 0)
        clusters, samples = value[:named], value[named:]
        if len(clusters) < named or bool(samples) == (name in ("merge", "split")):
            raise InputError(f"A change called {name} cannot have the value {value[:5]}. See help(declab.Change).")
        if unknown := [cluster for cluster in clusters if cluster not in self.in_use(k)]:
            raise InputError(f"There is no cluster C{unknown[0]} in this run.")
        if samples and not 0 <= min(samples) <= max(samples) < n:
            raise InputError(f"Samples are numbered from 0 to {n - 1:,}; got {min(samples)} to {max(samples)}.")
        if name == "merge" and (clusters[0] == clusters[1] or len(self.in_use(k)) < 3):
            raise InputError("A merge joins two different clusters, and must leave at least two.")
        if name == "split" and k == MAX_CLUSTERS:
            raise InputError(f"A run can have at most {MAX_CLUSTERS} clusters, merged ones included.")
        if name == "aside" and n - len(np.union1d(self.aside, samples)) < k:
            raise InputError(f"That would leave too few samples for {k} clusters.")


@lru_cache(maxsize=64)
def _guidance(corrections: tuple[Change, ...]) -> Guidance:
    placed: dict[int, int] = {}
    for change in corrections:
        first, *rest = change.value
        if change.name == "pin":
            placed |= dict.fromkeys(rest, first)
        elif change.name == "aside":
            placed |= dict.fromkeys(change.value, ASIDE)
        elif change.name == "unpin":
            for sample in change.value:
                placed.pop(sample, None)
        elif change.name == "merge":
            placed = {sample: first if cluster == rest[0] else cluster for sample, cluster in placed.items()}
    retired = frozenset(change.value[1] for change in corrections if change.name == "merge")
    samples, clusters = np.array(sorted(placed.items()), dtype=np.int64).reshape(-1, 2).T.copy()
    return Guidance(samples, clusters, retired, len(corrections))
