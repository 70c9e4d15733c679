"""What the Inspect page looks at: one frame of a run, and one selection of its samples."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from declab.analysis.inspection import disagreeing, oddness
from declab.data.dataset import Dataset
from declab.figures.panels import View
from declab.figures.style import cluster_title, plain
from declab.live.notes import Focus
from declab.live.survey import Survey
from declab.spec.guidance import ASIDE, Guidance
from declab.spec.snapshots import Array, watched_samples

KINDS = {
    "all": "all samples",
    "outliers": "outliers",
    "disagreeing": "label unlike its cluster's",
    "changed": "changed since the start",
    "pinned": "pinned",
    "aside": "set aside",
}
_OUTLYING = 0.02  # the share of the samples that is listed as outliers


@dataclass(frozen=True, eq=False)
class Subject:
    view: View
    guidance: Guidance
    survey: Survey | None  # of this frame or, while the run plays, of an earlier one
    focus: Focus

    @property
    def dataset(self) -> Dataset:
        return self.view.dataset

    @property
    def filters(self) -> Mapping[str, str]:
        return self.focus.filters

    @property
    def q(self) -> Array:
        """Of the watched samples."""
        assert self.view.frame.q is not None
        return self.view.frame.q

    @property
    def k(self) -> int:
        return int(self.q.shape[1])

    @property
    def clusters(self) -> list[int]:
        return self.guidance.in_use(self.k)

    @property
    def is_exact(self) -> bool:
        return self.survey is not None and self.survey.is_of(self.view.frame)

    @property
    def opened(self) -> int | None:
        """The one sample that was clicked."""
        return int(self.filters["opened"]) if self.filters.get("opened") else None

    @cached_property
    def labels(self) -> Array:
        assert self.view.frame.labels is not None
        labels = self.view.frame.labels.astype(int)
        labels[watched_samples(len(labels))] = self.q.argmax(axis=1)
        return self.guidance.applied_to(self.survey.detail.labels if self.survey and self.is_exact else labels)

    @cached_property
    def confidence(self) -> Array:
        confidence = (
            self.survey.detail.q.max(axis=1) if self.survey else np.full(len(self.dataset), self.q.max(axis=1).mean())
        )
        if not self.is_exact:
            confidence[watched_samples(len(confidence))] = self.q.max(axis=1)
        return np.asarray(confidence)

    @cached_property
    def oddness(self) -> Array:
        return oddness(self.dataset.x, self.labels)

    @cached_property
    def chosen(self) -> Array:
        """The samples that pass the lasso and every filter."""
        dataset, filters = self.dataset, self.filters
        keep = self._of_kind(filters.get("only", "all")) & (
            self.confidence <= float(filters.get("confidence", 1)) + 1e-6
        )
        if len(self.focus.samples):
            keep &= np.isin(np.arange(len(keep)), self.focus.samples)
        if clusters := filters.get("clusters"):
            keep &= np.isin(self.labels, [int(cluster) for cluster in clusters.split()])
        if filters.get("column") and filters.get("value"):
            keep &= categories(dataset, filters["column"])[0] == int(filters["value"])
        if wanted := filters.get("search", "").strip():
            parts = (dataset.ids, *([] if dataset.texts is None else [dataset.texts]))
            keep &= np.any([part.str.contains(wanted, case=False, regex=False) for part in parts], axis=0)
        return np.flatnonzero(keep)

    @property
    def is_narrowed(self) -> bool:
        return len(self.chosen) < len(self.dataset)

    def title(self, cluster: int, most: int = 60) -> str:
        """As HTML."""
        return "aside" if cluster == ASIDE else plain(cluster_title(cluster, self.view.names, most), 80)

    def _of_kind(self, kind: str) -> Array:
        everyone = np.arange(len(self.dataset))
        match kind:
            case "outliers":
                return np.isin(everyone, np.argsort(-self.oddness)[: max(5, round(_OUTLYING * len(everyone)))])
            case "disagreeing" if self.dataset.classes:
                return disagreeing(self.dataset.classes[0], self.labels)
            case "changed":
                return np.asarray(
                    self.labels != next(f.labels for f in self.view.history.frames if f.labels is not None)
                )
            case "pinned" | "aside":
                return np.isin(everyone, getattr(self.guidance, kind))
        return np.ones(len(everyone), bool)


@lru_cache(maxsize=4)
def categories(dataset: Dataset, column: str) -> tuple[Array, list[str]]:
    """A column's values, with empty ones as a value of their own."""
    codes, names = dataset.categories(column)
    return np.where(codes < 0, len(names), codes), [*names, *["(empty)"] * bool((codes < 0).any())]
