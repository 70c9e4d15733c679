"""From the evidence to plain answers. Their text holds users' words, unescaped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from declab.spec.settings import MAX_CLUSTERS

SEPARATED, BARELY_SEPARATED = 0.6, 0.8  # crossing links, as a share of the cloud's
REPEATABLE, BARELY_REPEATABLE = 0.55, 0.2  # ARI between seeds
_FEWEST_SAMPLES, _FEWEST_MEMBERS = 24, 5
_PLATEAU = 0.95


@dataclass(frozen=True)
class ClusterEvidence:
    cluster: int
    size: int
    leak: float  # its links to other clusters, as a share of chance
    neighbour: int | None = None  # the cluster that most of them lead to
    found_again: float | None = None  # its overlap (Jaccard) with its match under another seed


@dataclass(frozen=True)
class Evidence:
    samples: int
    seed_agreement: float | None  # ARI with a run under another seed; None if the clusters cannot be made again
    crossing: float  # links between neighbours in the input that the clusters cut; 1 is chance
    null_crossing: float  # the fewest that any clustering of a single cloud of this shape cut
    kmeans_crossing: float
    kmeans_agreement: float  # ARI with k-means on the input
    apart: tuple[int, ...]  # clusters far more isolated than any slice of the cloud
    clusters: tuple[ClusterEvidence, ...] = ()
    causes: tuple[str, ...] = ()  # dull explanations that fit
    corrections: int = 0  # that a person made
    titles: tuple[str, ...] = ()  # of the clusters, if they are somebody else's

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Evidence":
        lists: dict[str, Any] = {
            "apart": tuple(map(int, stored["apart"])),
            **{n: tuple(map(str, stored.get(n, ()))) for n in ("causes", "titles")},
        }
        clusters = tuple(ClusterEvidence(**_numbers(row)) for row in stored.get("clusters", ()))
        return cls(
            **_numbers({n: v for n, v in stored.items() if n not in (*lists, "clusters")}), **lists, clusters=clusters
        )

    @property
    def ratio(self) -> float:
        return self.crossing / self.null_crossing if self.null_crossing else 1.0

    @property
    def verdict(self) -> Literal["supported", "partly supported", "unsupported", "too few samples"]:
        agreement = 1.0 if self.seed_agreement is None else self.seed_agreement
        if self.samples < max(_FEWEST_SAMPLES, 3 * len(self.clusters)) or not (self.null_crossing or self.crossing):
            return "too few samples"
        if (self.ratio > BARELY_SEPARATED and not self.apart) or (
            agreement < BARELY_REPEATABLE and self.ratio > SEPARATED
        ):
            return "unsupported"
        return "supported" if self.ratio <= SEPARATED and agreement >= REPEATABLE else "partly supported"

    @property
    def headline(self) -> str:
        has_doubt = self.causes and self.verdict in ("supported", "partly supported")
        return self.verdict.capitalize() + ", but there may be a dull cause" * bool(has_doubt)

    @property
    def explanation(self) -> str:
        tiny = [each.cluster for each in self.clusters if each.size < _FEWEST_MEMBERS]
        remarks = [
            *self.causes,
            f"Too small to judge, at under {_FEWEST_MEMBERS} samples: {self.named(*tiny)}." * bool(tiny),
            "This run was guided by a person, so it was not repeated under another seed." * bool(self.corrections),
        ]
        return " ".join(filter(None, [self._reason, *remarks]))

    def named(self, *clusters: int) -> str:
        return ", ".join(self.titles[cluster] if self.titles else f"C{cluster}" for cluster in clusters)

    def finding(self, cluster: ClusterEvidence) -> str:
        """A few words on one cluster."""
        if cluster.size < _FEWEST_MEMBERS or self.verdict == "too few samples":
            return "too small to judge"
        near = "the others" if cluster.neighbour is None else self.named(cluster.neighbour)
        if cluster.cluster in self.apart:
            text = "stands apart"
        else:
            text = "distinct" if cluster.leak <= SEPARATED * self.null_crossing else f"blends into {near}"
        return text + ", and another seed cuts it differently" * (
            cluster.found_again is not None and cluster.found_again < 0.5
        )

    @property
    def _reason(self) -> str:
        repeats = self.seed_agreement is None or self.seed_agreement >= REPEATABLE
        if self.verdict == "too few samples":
            return f"{self.samples:,} samples cannot show whether so many clusters are more than chance."
        if self.verdict == "supported":
            return "The input itself has gaps where the clusters part" + (
                "." if self.seed_agreement is None else ", and another seed finds much the same ones."
            )
        if self.verdict != "unsupported" and self.ratio > BARELY_SEPARATED:
            return f"Only these clusters stand apart: {self.named(*self.apart)}. The rest are slices of one cloud."
        if self.ratio > BARELY_SEPARATED:
            return "One featureless cloud can be cut about as cleanly. Treat these as slices, not as kinds."
        if not repeats:
            return "The data has structure, but another seed cuts it differently. Try another K."
        return "The clusters are only a little more distinct than slices of one cloud."


@dataclass(frozen=True)
class KEvidence:
    k: int
    modularity: float  # of the clusters, on the input's neighbour graph
    crossing: float
    null_crossing: float
    stability: float  # ARI with the clusters of random 80% subsets

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "KEvidence":
        return cls(**_numbers(stored))

    @property
    def cleaner(self) -> float:
        return max(0.0, 1 - self.crossing / self.null_crossing) if self.null_crossing else 0.0

    @property
    def gain(self) -> float:
        """Modularity that is both stable and cleaner than a Gaussian's."""
        return max(0.0, self.modularity) * self.cleaner * max(0.0, self.stability)


def defensible_ks(scan: Sequence[KEvidence]) -> list[int]:
    """Those with nearly the most evidence, the strongest first. None, if even that hardly beats a Gaussian."""
    ranked = sorted(scan, key=lambda row: -row.gain)
    if not ranked or ranked[0].cleaner < 1 - SEPARATED:
        return []
    return [row.k for row in ranked if row.gain >= _PLATEAU * ranked[0].gain]


def advice(scan: Sequence[KEvidence]) -> str:
    """`defensible_ks` in words."""
    if not (ks := defensible_ks(scan)):
        return "No K in this range is cut much more cleanly than one featureless cloud would be."
    others = f" It is about as strong at {', '.join(map(str, sorted(ks[1:])))}." * (len(ks) > 1)
    higher = " That reaches the top of the range, so scan higher too." * (scan[-1].k in ks)
    lower = " That reaches the bottom of the range, so scan lower too." * (scan[0].k in ks and scan[0].k > 2)
    return f"The evidence is strongest at K = {ks[0]}.{others}{higher}{lower}"


def largest_k(samples: int) -> int:
    return min(MAX_CLUSTERS, samples // 2)


def _numbers(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A saved run's values reach the page."""
    return {name: value if value is None or isinstance(value, int) else float(value) for name, value in stored.items()}
