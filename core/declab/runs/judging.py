"""The Inspect page's two slow questions, asked of a run, a fitted estimator or plain data."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from declab.analysis.causes import likely_causes
from declab.analysis.verdict import Evidence, KEvidence, largest_k
from declab.data.dataset import Dataset, find_column
from declab.data.loading import load_dataset
from declab.errors import InputError, naming
from declab.progress import finish, with_bar
from declab.runs.record import RunRecord, run_of
from declab.spec.guidance import Guidance
from declab.spec.settings import MAX_CLUSTERS, Change, Settings
from declab.spec.snapshots import Array


def judge(run: Any, clusters: Any = None, *, progress: bool = False) -> Evidence:
    """Whether a run's clusters are real: see `.verdict` and `.explanation`.

    With `clusters`, which is a column's name or a group for each sample, it judges those on any data.
    """
    from declab.analysis.evidence import gather_evidence

    if clusters is None:
        record = run_of(run)
        dataset, labels, settings = record.dataset, record.labels, repeatable(record.settings, record.changes)
        found = (with_bar if progress else finish)(gather_evidence(dataset.x, labels, settings))
        return with_causes(found, dataset, labels, record.guidance)
    dataset, column = _data_of(run, clusters), clusters if isinstance(clusters, str) else None
    with naming(Path(dataset.name)):
        column = column and find_column(column, dataset.metadata)
        labels, titles = _as_labels(dataset, column, clusters)
    found = (with_bar if progress else finish)(gather_evidence(dataset.x, labels, None))
    return replace(found, causes=likely_causes(dataset, labels, but=column, titles=titles), titles=titles)


def scan_k(run: Any, low: int = 2, high: int = 15, *, progress: bool = False) -> list[KEvidence]:
    """The evidence for each K from `low` to `high`, in a run's data or any other. `defensible_ks` picks from it."""
    from declab.analysis import evidence

    dataset, record = _data_of(run), run_of(run) if _is_run(run) else None
    z = record.outcome.checkpoint.arrays.get("pretrained_z") if record else None
    work = evidence.scan_k(dataset.x, z, k_range(len(dataset), low, high), record.settings.seed if record else 0)
    return (with_bar if progress else finish)(work)


def k_range(samples: int, low: int, high: int) -> range:
    if (most := largest_k(samples)) < 3:
        raise InputError("There are too few samples to compare values of K.")
    if not 2 <= low <= min(high, most):
        raise InputError(f"The range of K must rise, and begin between 2 and {most}; got {low} to {high}.")
    return range(low, min(high, most) + 1)


def repeatable(settings: Settings, changes: tuple[Change, ...]) -> Settings | None:
    """The settings with which another seed can repeat a run. None can repeat a person's corrections."""
    return None if Guidance.of(changes).corrections else settings.after(changes)


def with_causes(found: Evidence, dataset: Dataset, labels: Array, guidance: Guidance) -> Evidence:
    return replace(found, causes=likely_causes(dataset, labels), corrections=guidance.corrections)


def _is_run(source: Any) -> bool:
    return isinstance(source, RunRecord) or hasattr(source, "fit_predict")


def _data_of(source: Any, clusters: Any = None) -> Dataset:
    if _is_run(source) or isinstance(source, Dataset):
        return run_of(source).dataset if _is_run(source) else source
    return load_dataset(
        source, label_column=clusters if isinstance(clusters, str) else None
    )  # so that it is no feature


def _as_labels(dataset: Dataset, column: str | None, clusters: Any) -> tuple[Array, tuple[str, ...]]:
    """Empty values and -1, which is how many libraries mark noise, belong to no cluster."""
    if column is None and (np.ndim(clusters) != 1 or len(clusters) != len(dataset)):
        raise InputError(f"clusters needs one entry for each of its {len(dataset):,} samples.")
    text = dataset.metadata[column] if column else pd.Series(list(clusters), dtype=object).astype("str").fillna("")
    labels, names = replace(dataset, metadata=text.replace(["-1", "-1.0"], "").to_frame("")).categories("")
    if not 2 <= len(names) <= MAX_CLUSTERS:
        raise InputError(f"a clustering has 2 to {MAX_CLUSTERS} different values, and this has {len(names):,}.")
    return labels, tuple(f"“{name}”" for name in names)
