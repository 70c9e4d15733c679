"""Numbers as people write them in tables."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from declab.errors import InputError

_EMPTY = ["", "na", "n/a", "n.a.", "nan", "null", "none", "nd", "n.d.", "missing", "-", "--", "–", "—", "?", "."]
_EMPTY += ["#n/a", "#div/0!", "#value!", "#num!", "#nv"]
_DECORATION = "[\\s\u00a0\u202f'’%$€£¥]"  # spaces and apostrophes group digits; a sign of unit changes no ranking
_PLAIN = r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)"
_AMBIGUOUS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 may be a thousand or one
_GROUPED = {
    ".": r"[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?",
    ",": r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?",
}  # by decimal mark


def is_empty(cells: pd.Series) -> pd.Series:
    return cells.isna() | cells.astype("str").str.strip().str.lower().isin(_EMPTY)


def is_number(cells: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(cells):
        return cells.notna()
    return _with_decimal_point(_bare(cells), ".").str.fullmatch(_PLAIN)


def read_numbers(table: pd.DataFrame, semicolons: bool = False) -> NDArray[np.float64]:
    """All cells as floats, NaN where empty. The table's index holds each row's number in its file."""
    values = np.empty(table.shape, order="F")
    marks = _Marks(table)
    for position, (name, cells) in enumerate(table.items()):
        values[:, position] = _read_column(name, cells, marks, semicolons)
        if (infinite := np.isinf(values[:, position])).any():
            raise InputError(
                f"column {name!r} is infinite in row {table.index[infinite.argmax()]}. Correct or empty it."
            )
    return values


@dataclass
class _Marks:
    """The decimal marks that a table's unambiguous numbers use, looked up only if a column needs them."""

    table: pd.DataFrame
    _found: set[str] | None = None

    def of_table(self) -> set[str]:
        if self._found is None:
            self._found = _decimal_marks(_bare(pd.Series(self.table.head(200).to_numpy().ravel())))
        return self._found


def _read_column(name: str, cells: pd.Series, marks: _Marks, semicolons: bool) -> NDArray[np.float64]:
    if pd.api.types.is_numeric_dtype(cells):
        return np.asarray(cells.to_numpy(dtype=np.float64, na_value=np.nan))
    cells = cells.astype("str")
    if marks.of_table() == {"."} or not (marks.of_table() or semicolons):
        try:
            return _floats(cells.where(cells != ""))
        except pa.ArrowInvalid:
            pass  # not all are plain numbers: look closer
    text = _bare(cells.where(~is_empty(cells)))
    ambiguous = text.str.fullmatch(_AMBIGUOUS)
    mark = "."
    if ambiguous.any():
        found = _decimal_marks(text) or marks.of_table()
        example = text[ambiguous].iloc[0]
        # With no clue in the numbers, only the separator's own convention is trusted.
        usual = "," if semicolons else "."
        if not found and (text[ambiguous].str[-4] == usual).all():
            found = {usual}
        elif not found and ambiguous.all() and (text.str[-4] == ".").all():
            found = {"."}
        if len(found) != 1:
            raise InputError(
                f"{example!r} in column {name!r}, row {ambiguous.idxmax()}, may mean thousands or decimals. "
                "Save the file without thousands separators."
            )
        (mark,) = found
    text = _with_decimal_point(text, mark)
    if (wrong := text.notna() & ~text.str.fullmatch(_PLAIN)).any():
        raise InputError(
            f"column {name!r} has {cells[wrong].iloc[0]!r} in row {wrong.idxmax()}, which is not a number. "
            "Correct or empty the cell, or make the column metadata."
        )
    return _floats(text)


def _floats(text: pd.Series) -> NDArray[np.float64]:
    return np.asarray(pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False))


def _bare(cells: pd.Series) -> pd.Series:
    text = cells.astype("str").str.lower().str.replace(_DECORATION, "", regex=True).str.replace("−", "-")
    if text.str.endswith((")", "-")).any():  # accountants' negatives
        text = text.str.replace(r"^\((.+)\)$", r"-\1", regex=True).str.replace(r"^(.+)-$", r"-\1", regex=True)
    return text


def _decimal_marks(text: pd.Series) -> set[str]:
    clear = text[~text.str.fullmatch(_AMBIGUOUS)]
    patterns: Mapping[str, str] = {
        mark: rf"{grouped}|[+-]?\d*[{mark}]\d+(e[+-]?\d+)?" for mark, grouped in _GROUPED.items()
    }
    return {mark for mark, pattern in patterns.items() if clear.str.fullmatch(pattern).any()}


def _with_decimal_point(text: pd.Series, mark: str) -> pd.Series:
    """Each cell is read by its own form; `mark` settles only those that could be read both ways."""
    ambiguous = text.str.fullmatch(_AMBIGUOUS)
    for decimal, grouping in ((".", ","), (",", ".")):
        grouped = text.str.fullmatch(_GROUPED[decimal]) & (~ambiguous | (mark == decimal))
        if grouped.any():
            text = text.where(~grouped, text.str.replace(grouping, ""))
    return text.str.replace(",", ".")
