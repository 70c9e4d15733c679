"""Assignments and codes as tables that are safe to open in a spreadsheet."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from declab.analysis.placement import Placement
from declab.analysis.projection import umap_layout
from declab.data.dataset import Dataset
from declab.runs.record import run_of
from declab.spec.guidance import Guidance
from declab.spec.snapshots import Array

_FORMULA = r"\s*[=+\-@]|[\t\r]"
_NUMBER = r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?"


def assignment_table(
    dataset: Dataset,
    q: Array,
    names: Mapping[int, str] | None = None,
    metadata: bool = False,
    guidance: Guidance | None = None,
) -> pd.DataFrame:
    """id, cluster, confidence and Q, then any names and metadata. A row per sample, in input order."""
    labels = guidance.applied_to(q.argmax(axis=1)) if guidance else q.argmax(axis=1)
    table = pd.DataFrame(
        {"id": dataset.ids, "cluster": labels, "confidence": q.max(axis=1).astype(np.float64).round(6)}
    )
    parts = [table, pd.DataFrame(q.astype(np.float64).round(6)).add_prefix("q")]
    if guidance and len(guidance.samples):
        parts.append(pd.DataFrame({"pinned": np.isin(np.arange(len(q)), guidance.pinned)}))
    if names:
        parts.append(pd.Series(labels, name="name").map(names).fillna("").astype("str").to_frame())
    if dataset.texts is not None:
        parts.append(dataset.texts.to_frame("text"))
    if metadata:
        taken = {column for part in parts for column in part}
        parts.append(dataset.metadata.rename(columns=lambda name: f"{name} (metadata)" if name in taken else name))
    return pd.concat(parts, axis=1)


def code_table(dataset: Dataset, labels: Array, z: Array, xy: Array) -> pd.DataFrame:
    """id, cluster, the place on the map, and the code."""
    table = pd.DataFrame({"id": dataset.ids, "cluster": labels, "map_x": xy[:, 0], "map_y": xy[:, 1]})
    return pd.concat([table, pd.DataFrame(z).add_prefix("z")], axis=1).round(6)


def codes_and_map(run: Any) -> pd.DataFrame:
    """A row for each sample of a run or a fitted estimator: id, cluster, map_x, map_y, z0, z1…"""
    from declab.engine.predictor import Predictor

    record = run_of(run)
    labels, outcome, frame = record.labels, record.outcome, record.outcome.history.frames[-1]
    z = Predictor(outcome.checkpoint, record.settings, outcome.recipe).assign(record.dataset.x)[0]
    xy = umap_layout(frame.z) if frame.xy is None else frame.xy
    return code_table(record.dataset, labels, z, xy if len(xy) == len(z) else Placement.of(z).on(xy, np.arange(len(z))))


def as_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    texts = {name: _defused(table[name]) for name in table if not pd.api.types.is_numeric_dtype(table[name])}
    safe = table.assign(**texts).set_axis(_defused(pd.Series(table.columns)), axis=1)
    text: str = safe.to_csv(index=False, lineterminator="\n")
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark to read UTF-8


def _defused(cells: pd.Series) -> pd.Series:
    text = cells.astype("str").fillna("").str.replace("\r", "\n")  # a bare CR would not be quoted
    return text.where(~text.str.match(_FORMULA) | text.str.fullmatch(_NUMBER), "'" + text)
