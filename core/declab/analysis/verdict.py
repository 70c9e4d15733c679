"""From the evidence to one plain answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from declab.spec.settings import MAX_CLUSTERS

SEPARATED, BARELY_SEPARATED = 0.6, 0.8  # crossing links, as a share of the Gaussian's
REPEATABLE, BARELY_REPEATABLE = 0.55, 0.2  # ARI between seeds
_PLATEAU = 0.95


@dataclass(frozen=True)
class Evidence:
    samples: int
    seed_agreement: float  # ARI with runs from scratch under other seeds
    crossing: float  # links between neighbours in the input that the clusters cut; 1 is chance
    null_crossing: float  # the fewest that any clustering of a single Gaussian of this shape cut
    kmeans_crossing: float
    kmeans_agreement: float  # ARI with k-means on the input
    apart: tuple[int, ...]  # clusters far more isolated than any slice of the Gaussian

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Evidence":
        measures = {name: float(value) for name, value in stored.items() if name not in ("samples", "apart")}
        return cls(samples=int(stored["samples"]), apart=tuple(map(int, stored["apart"])), **measures)

    @property
    def ratio(self) -> float:
        return self.crossing / self.null_crossing if self.null_crossing else 1.0

    @property
    def verdict(self) -> Literal["supported", "partly supported", "unsupported"]:
        if (self.ratio > BARELY_SEPARATED and not self.apart) or self.seed_agreement < BARELY_REPEATABLE:
            return "unsupported"
        return "supported" if self.ratio <= SEPARATED and self.seed_agreement >= REPEATABLE else "partly supported"

    @property
    def explanation(self) -> str:
        if self.verdict == "supported":
            return "Other seeds find much the same clusters, and the input itself has gaps where they part."
        if self.verdict != "unsupported" and self.ratio > BARELY_SEPARATED:
            return (
                f"Only these clusters stand apart: {', '.join(map(str, self.apart))}. The rest are slices of one cloud."
            )
        if self.ratio > BARELY_SEPARATED:
            return "One featureless cloud can be cut about as cleanly. Treat these as slices, not as kinds."
        if self.seed_agreement < REPEATABLE:
            return "The data has structure, but other seeds cut it differently. Try another K."
        return "Other seeds agree, but the clusters are only a little more distinct than slices of one cloud."


@dataclass(frozen=True)
class KEvidence:
    k: int
    modularity: float  # of the clusters, on the input's neighbour graph
    crossing: float
    null_crossing: float
    stability: float  # ARI with the clusters of random 80% subsets

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "KEvidence":
        return cls(int(stored["k"]), **{name: float(value) for name, value in stored.items() if name != "k"})

    @property
    def cleaner(self) -> float:
        return max(0.0, 1 - self.crossing / self.null_crossing) if self.null_crossing else 0.0

    @property
    def gain(self) -> float:
        """Modularity that is both stable and cleaner than a Gaussian's."""
        return max(0.0, self.modularity) * self.cleaner * max(0.0, self.stability)


def defensible_ks(scan: Sequence[KEvidence]) -> list[int]:
    """Those with nearly the most evidence, the cleanest and steadiest first. None may beat a Gaussian."""
    separated = [row for row in scan if row.crossing <= SEPARATED * row.null_crossing and row.gain > 0]
    plateau = [row for row in separated if row.gain >= _PLATEAU * max(other.gain for other in separated)]
    return [row.k for row in sorted(plateau, key=lambda row: (-round(row.cleaner * row.stability, 2), -row.gain))]


def advice(ks: Sequence[int]) -> str:
    """`defensible_ks` in words."""
    if not ks:
        return "No K in this range is cut much more cleanly than one featureless cloud would be."
    others = f" It is about as strong at {', '.join(map(str, sorted(ks[1:])))}." * (len(ks) > 1)
    return f"The evidence is strongest at K = {ks[0]}.{others}"


def largest_k(samples: int) -> int:
    return min(MAX_CLUSTERS, samples // 2)
