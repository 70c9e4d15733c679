"""Which columns of a table are features, and which only describe the rows."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from declab.data.dataset import find_column
from declab.data.numbers import is_empty, is_number
from declab.errors import InputError

ROLES = ("feature", "id", "label", "metadata")
_SAMPLE = 500
_MOST_CLASSES = 200
_ID_WORDS = {"id", "uuid", "identifier", "barcode"}
_ID_NAMES = {"index", "idx", "key", "name", "sample", "row", "no", "nr", "number", "file", "filename", "file name"}
_ID_NAMES |= {"path", "image", "cell", "subject", "patient", "unnamed 0", "object number", "image number", ""}
_LABEL_WORDS = {"label", "labels", "class", "species", "category", "cluster", "diagnosis", "type", "group"}
_LABEL_NAMES = {"target", "y", "digit", "outcome", "variety", "cultivar", "truth", "ground truth", "celltype"}
_DESIGN_NAMES = {"batch", "plate", "well", "replicate", "date", "timestamp", "condition", "treatment"}


def column_roles(
    cells: pd.DataFrame, chosen: Mapping[str, str] | None = None, indexes: Collection[str] = ()
) -> dict[str, str]:
    """A role for every column: the user's choice where there is one. At most one is the id, and one the label."""
    fixed = {find_column(name, cells.columns): role for name, role in (chosen or {}).items()}
    for role in set(fixed.values()):
        if role not in ROLES:
            raise InputError(f"a column's role must be one of {', '.join(ROLES)}; got {role!r}.")
        if role in ("id", "label") and list(fixed.values()).count(role) > 1:
            raise InputError(f"only one column can be the {role}.")
    sample = cells.iloc[:: max(1, len(cells) // _SAMPLE)]
    flat = pd.Series(sample.astype("str").to_numpy().ravel(), dtype="str")
    numbers, known = (mask.to_numpy().reshape(sample.shape).sum(axis=0) for mask in (is_number(flat), ~is_empty(flat)))
    numeric = dict(zip(cells.columns, (numbers > known / 2) | (known == 0) | (cells.dtypes == "bool"), strict=True))
    roles = dict(fixed)
    for name in cells.columns.difference(list(fixed), sort=False):
        role = _guess(name, cells[name], numeric[name], first=name == cells.columns[0])
        if name.lower() == "y" and numeric[name] and "x" in cells.columns.str.lower():
            role = "feature"  # a coordinate
        if name in indexes and role == "feature":
            role = "id" if cells[name].is_unique else "metadata"
        roles[name] = "metadata" if role in ("id", "label") and role in roles.values() else role
    return {name: roles[name] for name in cells.columns}


def names_rows(cell: str) -> bool:
    """Whether this text is a usual name for a column of ids or labels."""
    return cell.strip().lower() in (_ID_WORDS | _ID_NAMES | _LABEL_WORDS) - {"", "no"}


def _guess(name: str, cells: pd.Series, numeric: bool, first: bool) -> str:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    phrase, last = " ".join(words), "".join(words[-1:])
    label_name = phrase in _LABEL_NAMES or last in _LABEL_WORDS or phrase in ("class id", "label id", "cluster id")
    if label_name and cells.nunique() <= min(_MOST_CLASSES, max(2, len(cells) / 2)) and (not numeric or _whole(cells)):
        return "label"
    named_id = (
        last in _ID_WORDS or "".join(words[:1]) == "id" or (phrase in _ID_NAMES and (not numeric or _whole(cells)))
    )
    if named_id or (first and not numeric) or (numeric and _counts_rows(cells, first)):
        return "id" if cells.is_unique and not is_empty(cells).any() else "metadata"
    describes = phrase in _DESIGN_NAMES or "".join(words[:1]) == "metadata"
    return "feature" if numeric and not describes else "metadata"


def _whole(cells: pd.Series) -> bool:
    head = cells.head(_SAMPLE).astype("str")
    return bool(head[~is_empty(head)].str.fullmatch(r"\s*-?\d+([.,]0*)?\s*").all())


def _counts_rows(cells: pd.Series, first: bool) -> bool:
    """Whole numbers that number the rows: without gaps in any order or, in the first column, rising."""
    if len(cells) < 10 or not all(str(cell).strip().isdigit() for cell in cells.iloc[:5]):
        return False
    values = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    return bool((np.diff(np.sort(values)) == 1).all() or (first and (np.diff(values) > 0).all()))
