"""Where, in a grid of cells, the table begins, and what its columns are called."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from declab.data.cells import Table, as_grid, distinct, flat, per_cell
from declab.data.dataset import listing
from declab.data.numbers import is_empty, is_number
from declab.data.recognition import words_per_text
from declab.data.roles import names_rows
from declab.errors import InputError, Remedy

HEAD = 200  # rows that decide the separator and the header
_DECIDING_COLUMNS = 64


def with_header(grid: Table, chosen: int | None) -> Table:
    """Names the columns, and leaves out blank rows and columns, titles and units."""
    if not grid.is_grid:
        return grid
    grid = _without_blanks(grid)
    if not len(grid):
        raise InputError("it is empty.")
    if chosen is None:
        header, first = _header_row(
            grid.cells.select(range(min(_DECIDING_COLUMNS, grid.cells.num_columns))).slice(0, HEAD)
        )
    elif chosen and chosen not in grid.rows:
        raise InputError(f"row {chosen} is empty or past its end.", Remedy("To choose another", "header", 1))
    else:
        header = int(np.searchsorted(grid.rows, chosen)) if chosen else None
        first = 0 if header is None else header + 1
    names = [""] * grid.cells.num_columns if header is None else as_grid(grid.cells.slice(header, 1))[0].tolist()
    data = np.arange(len(grid)) >= first
    if header is not None:  # a header repeated where files were joined
        repeats = np.flatnonzero(data & (flat(grid.cells.select([len(names) - 1])).str.strip() == names[-1]).to_numpy())
        if len(repeats) and names[-1]:
            data[repeats] = (as_grid(grid.cells.take(repeats)) != np.array(names, dtype=object)).any(axis=1)
    notes = ["There is no header." if header is None else f"The header is row {grid.rows[header]}."]
    if len(around := np.setdiff1d(np.flatnonzero(~data), [-1 if header is None else header])):
        notes.append(f"Left out titles, units or repeated headers: {listing(grid.quoted(around))}.")
    table = grid.keep(data).with_notes(*notes)
    names[0] = names[0].removeprefix("# ")
    return replace(table, cells=table.cells.rename_columns(distinct(names)), is_grid=False)


def _without_blanks(grid: Table) -> Table:
    """Looks at a whole row or column only if it is blank where it crosses a few others."""

    def blank(cells: pa.Table, axis: int) -> Any:
        return per_cell(flat(cells).str.strip() == "", cells).all(axis=axis)

    if not (len(grid) and (width := grid.cells.num_columns)):
        return grid
    rows = blank(grid.cells.select(sorted({0, width // 2, width - 1})), axis=1)
    if rows.any():
        rows[rows] = blank(grid.cells.filter(pa.array(rows)), axis=1)
        grid = grid.keep(~rows)
    columns = blank(grid.cells.slice(len(grid) // 2, 2), axis=0)
    if not columns.any():
        return grid
    columns[columns] = blank(grid.cells.select(np.flatnonzero(columns).tolist()), axis=0)
    return replace(grid, cells=grid.cells.select(np.flatnonzero(~columns).tolist()))


def _header_row(head: pa.Table) -> tuple[int | None, int]:
    """The header's position if there is one, and that of the first row of data."""
    texts, cells = as_grid(head), flat(head)
    number, empty, count = per_cell(is_number(cells), head), per_cell(is_empty(cells), head), (texts != "").sum(axis=1)
    numeric = number[len(head) // 2 :].sum(axis=0) > (~number & ~empty)[len(head) // 2 :].sum(axis=0)
    if not numeric.any():
        fullest = int(count.argmax())
        is_prose = max(map(len, texts[fullest])) > 40 or words_per_text(pd.Series(texts[fullest], dtype="str")) > 3
        return (None, fullest) if is_prose else (fullest, fullest + 1)
    words = (~number & ~empty)[:, numeric].sum(axis=1)
    is_full = count > np.median(count) / 2
    first = int(((number[:, numeric].sum(axis=1) > words) & is_full).argmax())
    if worded := [row for row in range(first) if words[row] and is_full[row]]:
        header = max(worded, key=lambda row: len(set(texts[row]) - {""}))  # groups above it and units below repeat
        # Units hold no numbers and no id; a row with either is data, however odd. One stray word proves nothing.
        units = ~number.any(axis=1) & (empty[:, ~numeric].all(axis=1) | (words >= max(2, numeric.sum())))
        return header, next(row for row in range(header + 1, first + 1) if not units[row])
    # Numbers as names (wavelengths, years, pandas' 0, 1, 2) rise along the row, as no row of data does.
    has_corner = bool(texts[first, 0] == "" and (texts[first + 1 :, 0] != "").all())
    named = numeric & (np.arange(len(numeric)) >= has_corner)
    values = pd.DataFrame(texts[first:, named]).apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float)
    rising = (np.diff(values, axis=1) > 0).all(axis=1)
    counting = (values[0] == np.arange(values.shape[1])).all() and values.shape[1] + has_corner > 1
    only_it_rises = rising[0] and (has_corner or (numeric.sum() > 3 and not rising[1:].any()))
    if words[first] or counting or only_it_rises or any(map(names_rows, texts[first, ~numeric])):
        return first, first + 1
    return None, first
