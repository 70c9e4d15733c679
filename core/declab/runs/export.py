"""Assignments as a table that is safe to open in a spreadsheet."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from declab.data.dataset import Dataset
from declab.spec.snapshots import Array

_FORMULA = r"\s*[=+\-@]|[\t\r]"
_NUMBER = r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?"


def assignment_table(
    dataset: Dataset, q: Array, names: Mapping[int, str] | None = None, metadata: bool = False
) -> pd.DataFrame:
    """id, cluster, confidence and Q, then any names and metadata. A row per sample, in input order."""
    labels = q.argmax(axis=1)
    table = pd.DataFrame(
        {"id": dataset.ids, "cluster": labels, "confidence": q.max(axis=1).astype(np.float64).round(6)}
    )
    parts = [table, pd.DataFrame(q.astype(np.float64).round(6)).add_prefix("q")]
    if names:
        parts.append(pd.Series(labels, name="name").map(names).fillna("").astype("str").to_frame())
    if dataset.texts is not None:
        parts.append(dataset.texts.to_frame("text"))
    if metadata:
        taken = {column for part in parts for column in part}
        parts.append(dataset.metadata.rename(columns=lambda name: f"{name} (metadata)" if name in taken else name))
    return pd.concat(parts, axis=1)


def as_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    texts = {name: _defused(table[name]) for name in table if not pd.api.types.is_numeric_dtype(table[name])}
    safe = table.assign(**texts).set_axis(_defused(pd.Series(table.columns)), axis=1)
    text: str = safe.to_csv(index=False, lineterminator="\n")
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark to read UTF-8


def _defused(cells: pd.Series) -> pd.Series:
    text = cells.astype("str").fillna("").str.replace("\r", "\n")  # a bare CR would not be quoted
    return text.where(~text.str.match(_FORMULA) | text.str.fullmatch(_NUMBER), "'" + text)
