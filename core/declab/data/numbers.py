"""Numbers as people write them in tables."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from declab.data.cells import Table, flat, is_numeric, per_cell
from declab.errors import InputError, Remedy

_EMPTY = ["", "na", "n/a", "n.a.", "nan", "null", "none", "nd", "n.d.", "missing", "-", "--", "–", "—", "?", "."]
_EMPTY += ["#n/a", "#div/0!", "#value!", "#num!", "#nv"]
_UNIT = "^[%$€£¥\\s\u00a0\u202f]+|[%$€£¥\\s\u00a0\u202f]+$|[$€£¥]"  # a sign of unit changes no ranking
_THOUSANDS = "[ \u00a0\u202f'’](\\d{3})\\b"
_PLAIN = r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)"
_AMBIGUOUS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 may be a thousand or one
_GROUPED = {
    ".": r"[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?",
    ",": r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?",
}  # by decimal mark
_CELLS_AT_ONCE = 1_000_000


def is_empty(cells: pd.Series) -> pd.Series:
    return cells.str.strip().str.lower().isin(_EMPTY)


def is_number(cells: pd.Series) -> pd.Series:
    found = cells.str.fullmatch(_PLAIN)
    found[~found] = _with_decimal_point(_bare(cells[~found]), False).str.fullmatch(_PLAIN).to_numpy()
    return found


def read_numbers(table: Table, columns: list[str], decimal: str | None, strict: bool = True) -> NDArray[np.float64]:
    """These columns as floats, NaN where empty. Unless `strict`, a cell that is no number counts as empty."""
    cells = table.cells.select(columns)
    values, texts = np.empty(cells.shape, order="F"), []
    for position, column in enumerate(cells.columns):
        if is_numeric(column.type):
            values[:, position] = column.cast(pa.float64(), safe=False).to_numpy()
        else:
            texts.append(position)
    marks = {decimal} if decimal else _marks_in(_bare(flat(cells.select(texts[:200]).slice(0, 200))))
    at_once = max(1, _CELLS_AT_ONCE // max(1, len(table)))
    for positions in (texts[start : start + at_once] for start in range(0, len(texts), at_once)):
        values[:, positions] = _parse(cells.select(positions), table, marks, bool(decimal), strict)
    if strict and (infinite := np.isinf(values)).any():
        row, column = np.argwhere(infinite)[0]
        raise InputError(f"column {columns[column]!r} is infinite in row {table.rows[row]}. Correct or empty it.")
    return values


def _parse(cells: pa.Table, table: Table, marks: set[str], chosen: bool, strict: bool) -> NDArray[np.float64]:
    """`marks` are the decimal marks that were chosen, or else seen in the table's first rows."""
    raw = flat(cells)
    has_points = marks == {"."} or not (marks or table.semicolons)
    has_commas = marks == {","} and not raw.str.contains(".", regex=False).any()
    plain = raw if has_points else raw.str.replace(",", ".") if has_commas else None
    if plain is not None and (values := _floats(plain, cells)) is not None:
        return values
    text = _bare(raw.where(~is_empty(raw), ""))
    commas: Any = marks == {","}
    if not chosen and (ambiguous := per_cell(text.str.fullmatch(_AMBIGUOUS), cells)).any():
        by_column, doubtful = _decimal_commas(text, cells, ambiguous, marks, table.semicolons)
        commas = np.repeat(by_column, len(cells))
        if strict and doubtful.any():
            cell, place = _first(doubtful, raw, cells, table)
            raise InputError(
                f"{cell!r} in {place}, may mean thousands or decimals.",
                Remedy("To say which", "decimal", cell.strip()[-4]),
            )
    text = _with_decimal_point(text, commas)
    wrong = (text != "") & ~text.str.fullmatch(_PLAIN)
    if strict and wrong.any():
        cell, place = _first(per_cell(wrong, cells), raw, cells, table)
        raise InputError(
            f"{cell!r} in {place}, is not a number. Correct or empty the cell, or make the column metadata."
        )
    values = _floats(text.where(~wrong, ""), cells)
    assert values is not None
    return values


def _decimal_commas(
    text: pd.Series, cells: pa.Table, ambiguous: NDArray[np.bool_], marks: set[str], semicolons: bool
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which columns have decimal commas, and which cells stay in doubt. A column's own numbers count most."""
    point, comma = ((per_cell(_shows(text, mark), cells) & ~ambiguous).any(axis=0) for mark in ".,")
    no_clue = ~point & ~comma
    point, comma = point | (no_clue & ("." in marks)), comma | (no_clue & ("," in marks))
    # With no clue in the numbers, only the separator's own convention is trusted, or points in every cell.
    has_comma, no_clue = per_cell(text.str.contains(",", regex=False), cells) & ambiguous, ~point & ~comma
    all_points = ((ambiguous & ~has_comma) | per_cell(text == "", cells)).all(axis=0)
    comma |= no_clue & semicolons & (has_comma == ambiguous).all(axis=0)
    point |= no_clue & (all_points | (~has_comma.any(axis=0) & (not semicolons)))
    return comma, ambiguous & (point == comma)


def _first(mask: NDArray[np.bool_], raw: pd.Series, cells: pa.Table, table: Table) -> tuple[str, str]:
    column, row = np.argwhere(mask.T)[0]
    return raw.iloc[column * len(cells) + row][:60], f"column {cells.column_names[column]!r}, row {table.rows[row]}"


def _floats(text: pd.Series, cells: pa.Table) -> NDArray[np.float64] | None:
    """None unless all are plain numbers or empty."""
    try:
        values = pa.array(text.where(~text.isin(["", "NA"]))).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return np.asarray(values.reshape(cells.shape, order="F"))


def _bare(cells: pd.Series) -> pd.Series:
    text = cells.str.lower().str.replace("−", "-").str.replace(_UNIT, "", regex=True)
    text = pd.Series(compute.replace_substring_regex(pa.array(text), _THOUSANDS, r"\1"), text.index, dtype="str")
    if text.str.endswith((")", "-")).any():  # accountants' negatives
        text = text.str.replace(r"^\((.+)\)$", r"-\1", regex=True).str.replace(r"^(.+)-$", r"-\1", regex=True)
    return text


def _shows(text: pd.Series, mark: str) -> pd.Series:
    return text.str.fullmatch(rf"{_GROUPED[mark]}|[+-]?\d*[{mark}]\d+(e[+-]?\d+)?")


def _marks_in(text: pd.Series) -> set[str]:
    clear = text[~text.str.fullmatch(_AMBIGUOUS)]
    return {mark for mark in ".," if _shows(clear, mark).any()}


def _with_decimal_point(text: pd.Series, commas: Any) -> pd.Series:
    """Each cell is read by its own form. `commas` settles, for all or for each, those that could be read both ways."""
    ambiguous = text.str.fullmatch(_AMBIGUOUS)
    for decimal, grouping in ((".", ","), (",", ".")):
        grouped = text.str.fullmatch(_GROUPED[decimal]) & (~ambiguous | (commas == (decimal == ",")))
        if grouped.any():
            text = text.where(~grouped, text.str.replace(grouping, ""))
    return text.str.replace(",", ".")
