"""What each column of a table holds, and whether it is a feature or only describes the rows."""

import re
from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from declab.data.cells import Table, as_text, flat, is_list, is_numeric, is_text, per_cell
from declab.data.dataset import find_column
from declab.data.numbers import is_empty, is_number, read_numbers
from declab.errors import InputError

Content = Literal["numbers", "vectors", "words"]
ROLES = ("feature", "id", "label", "metadata", "text")
MOST_CATEGORIES = 20  # of a column of words, for it to serve as features
_MOST_CLASSES = 200
_VECTOR = r"\s*(array|tensor)?[\[({\s]+[-+]?\.?\d[-+\d.eE]*[,;\s][-+\d.eE,;\s]*[\])}\s]+"
_ID_WORDS = {"id", "uuid", "identifier", "barcode"}
_ID_NAMES = {"index", "idx", "key", "name", "sample", "row", "no", "nr", "number", "file", "filename", "file name"}
_ID_NAMES |= {"path", "image", "cell", "subject", "patient", "unnamed 0", ""}
_LABEL_WORDS = {"label", "labels", "class", "species", "category", "cluster", "diagnosis", "type", "group"}
_LABEL_NAMES = {"target", "y", "digit", "outcome", "variety", "cultivar", "truth", "ground truth", "celltype"}
_PLAIN_LABELS = {"label", "labels", "class", "target", "y", "species", "cluster", "ground truth"}
_DESIGN_NAMES = {"batch", "plate", "well", "replicate", "date", "timestamp", "condition", "treatment"}
# What Seurat and Scanpy call their clusters, and what CellProfiler writes beside its measurements.
_EARLIER_CLUSTERS = re.compile(r"\b(clusters|clustering|leiden|louvain|k ?means|phenograph|snn res)\b")
_CELLPROFILER = re.compile(
    r"(^|_)((Image|Object)Number|Number_Object_Number|(Location|Parent|Group|Metadata|ExecutionTime|ModuleError)_.*"
    r"|AreaShape_(Center|BoundingBoxM(in|ax)imum)_[XYZ]|Neighbors_.*ObjectNumber.*)( \(\d+\))?$"
)


def column_contents(table: Table) -> dict[str, Content]:
    types = dict(zip(table.cells.column_names, table.cells.schema.types, strict=True))
    contents: dict[str, Content] = {
        name: "numbers" if is_numeric(kind) else "vectors" if is_list(kind) else "words" for name, kind in types.items()
    }
    if texts := [name for name, kind in types.items() if is_text(kind)]:
        sample = _sample(table, texts).cells
        cells = flat(sample)
        tests = is_number(cells), cells.str.fullmatch(_VECTOR), ~is_empty(cells)
        numbers, vectors, known = (per_cell(test, sample).sum(axis=0) for test in tests)
        found = np.where(
            (numbers > known / 2) | (known == 0), "numbers", np.where(vectors > known / 2, "vectors", "words")
        )
        contents.update(zip(texts, found.tolist(), strict=True))
    return contents


def column_roles(
    table: Table,
    chosen: Mapping[str, str] | None = None,
    plain_only: bool = False,
    contents: Mapping[str, Content] | None = None,
) -> dict[str, str]:
    """A role for every column: the user's choice where there is one. At most one is the id, and one the label.

    With `plain_only`, a column that could be a feature is one, unless its name plainly says id or label.
    """
    contents = contents or column_contents(table)
    roles = {name if name in contents else find_column(name, contents): role for name, role in (chosen or {}).items()}
    for role in set(roles.values()):
        if role not in ROLES:
            raise InputError(f"a column's role must be one of {', '.join(ROLES)}; got {role!r}.")
        if role in ("id", "label") and list(roles.values()).count(role) > 1:
            raise InputError(f"only one column can be the {role}.")
    guesser, taken = _Guesser(table, contents), set(roles.values())
    for name in (name for name in contents if name not in roles):
        role = guesser.plain_role(name) if plain_only else guesser.role(name)
        roles[name] = role = "metadata" if role in ("id", "label") and role in taken else role
        taken.add(role)
    return {name: roles[name] for name in contents}


def column_with(roles: Mapping[str, str], role: str) -> str | None:
    return next((name for name in roles if roles[name] == role), None)


def names_rows(cell: str) -> bool:
    """Whether this text is a usual name for a column of ids or labels."""
    return cell.strip().lower() in (_ID_WORDS | _ID_NAMES | _LABEL_WORDS) - {"", "no"}


class _Guesser:
    def __init__(self, table: Table, contents: Mapping[str, Content]) -> None:
        self._table, self._contents, self._first = table, contents, next(iter(contents), "")
        numeric = [name for name, content in contents.items() if content == "numbers"]
        sample = _sample(table, numeric)
        values = np.sort(read_numbers(sample, numeric, None, strict=False), axis=0)
        whole, steps = (np.nan_to_num(values, posinf=0, neginf=0) % 1 == 0).all(axis=0), np.diff(values, axis=0)
        self._whole = set(np.compress(whole, numeric))
        self._may_count = set(
            np.compress(whole & (steps > 0).all(axis=0) & (values <= len(table)).all(axis=0), numeric)
        )
        self._levels = dict(zip(numeric, (steps > 0).sum(axis=0) + 1, strict=True))
        words = [name for name, content in contents.items() if content == "words"]
        self._groupings = as_text(_sample(table, words[:20], len(sample)).cells)
        self._group_counts, self._sampled = self._groupings.nunique(), len(sample)
        self._from_cellprofiler = any("ImageNumber" in name or "AreaShape_" in name for name in contents)
        self._embedding = next(
            (name for name, content in contents.items() if content == "vectors" and self._is_embedding(name)), None
        )

    def role(self, name: str) -> str:
        phrase, last = _phrase(name)
        content, codes = self._contents[name], self._contents[name] == "words" or name in self._whole
        if content == "vectors":
            return "feature" if name == self._embedding else "metadata"
        is_coordinate = phrase == "y" and content == "numbers" and "x" in map(str.lower, self._contents)
        label_name = phrase in _LABEL_NAMES or last in _LABEL_WORDS or phrase in ("class id", "label id", "cluster id")
        few = min(_MOST_CLASSES, max(2, len(self._table) / 2))
        if label_name and codes and not is_coordinate and self._column(name).nunique() <= few:
            return "label"
        named_id = last in _ID_WORDS or phrase.startswith("id ") or (phrase in _ID_NAMES and codes)
        if (
            named_id
            or name in self._table.indexes
            or (name == self._first and content == "words")
            or self._counts_rows(name)
        ):
            return self._id_or_metadata(name)
        describes = phrase in _DESIGN_NAMES or phrase.startswith("metadata") or content == "words"
        describes |= codes and (bool(_EARLIER_CLUSTERS.search(phrase)) or self._recodes_words(name))
        describes |= self._from_cellprofiler and bool(_CELLPROFILER.search(name))
        return "metadata" if describes or self._embedding else "feature"

    def plain_role(self, name: str) -> str:
        phrase, last = _phrase(name)
        if name in self._table.indexes or last in _ID_WORDS or phrase in ("index", "unnamed 0"):
            return self._id_or_metadata(name)
        if (phrase in _PLAIN_LABELS or last == "label") and self.role(name) == "label":
            return "label"
        if self._contents[name] == "words":
            is_grouping = self._column(name).nunique() <= min(MOST_CATEGORIES, len(self._table) / 2)
            return "feature" if is_grouping else self._id_or_metadata(name)
        return "feature"

    def _column(self, name: str) -> pd.Series:
        return flat(self._table.cells.select([name]))

    def _id_or_metadata(self, name: str) -> str:
        column = self._column(name)
        return "id" if column.is_unique and (column.str.strip() != "").all() else "metadata"

    def _counts_rows(self, name: str) -> bool:
        """Holds 0, 1, 2… or 1, 2, 3…, each once and in any order."""
        if name not in self._may_count or len(self._table) < 10:
            return False
        values = np.sort(read_numbers(self._table, [name], None, strict=False)[:, 0])
        return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())

    def _recodes_words(self, name: str) -> bool:
        """Holds 0, 1, 2… or 1, 2, 3… for exactly the groups of some column of words."""
        levels = self._levels.get(name, 0)
        if len(self._levels) < 3 or not 2 <= levels <= self._sampled / 5 or levels not in self._group_counts.array:
            return False
        codes = read_numbers(_sample(self._table, [name], self._sampled), [name], None, strict=False)[:, 0]
        alike = self._groupings.loc[:, self._group_counts == levels]
        is_numbering = codes.min() in (0, 1) and np.ptp(codes) == levels - 1
        return bool(is_numbering and (alike.groupby(codes).nunique() == 1).all().any())

    def _is_embedding(self, name: str) -> bool:
        """Lists of whole numbers are more often tokens or boxes."""
        first = next((cell for cell in self._table.cells[name].slice(0, 20).to_pylist() if cell), "")
        return "." in str(first) or "numbers" not in self._contents.values()


def _phrase(name: str) -> tuple[str, str]:
    """The name's words in lower case, and the last of them."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return " ".join(words), "".join(words[-1:])


def _sample(table: Table, columns: list[str], size: int | None = None) -> Table:
    """Evenly spaced rows of these columns, the fewer the wider it is."""
    size = min(len(table), size or int(np.clip(100_000 // max(1, len(columns)), 7, 500)))
    rows = np.linspace(0, len(table) - 1, size).astype(int)
    return Table(table.cells.select(columns).take(pa.array(rows)), table.rows[rows], semicolons=table.semicolons)
