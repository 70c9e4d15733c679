"""A table's cells, before anything is made of them.

They stay in Arrow, and are worked on as one long column: a step taken column by column costs seconds on a wide table.
"""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from declab.data.dataset import listing

TEXT = pa.large_string()


@dataclass(frozen=True)
class Table:
    cells: pa.Table
    rows: NDArray[np.int64]  # each row's number in its file
    notes: tuple[str, ...] = ()
    indexes: tuple[str, ...] = ()  # columns that were a DataFrame's index, and so are no features
    semicolons: bool = False  # the separator of locales that write decimal commas
    sheets: tuple[str, ...] = ()  # all of its workbook's
    is_grid: bool = False  # whether all is text, and any header is still among the rows

    def __len__(self) -> int:
        return len(self.rows)

    def keep(self, mask: NDArray[np.bool_]) -> "Table":
        kept = np.flatnonzero(mask)
        is_one_stretch = len(kept) and kept[-1] - kept[0] + 1 == len(kept)
        cells = self.cells.slice(kept[0], len(kept)) if is_one_stretch else self.cells.filter(pa.array(mask))
        return replace(self, cells=cells, rows=self.rows[kept])

    def with_notes(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def quoted(self, positions: NDArray[Any]) -> list[str]:
        """The beginnings of these rows, for a message. Only the first few are spelt out."""
        texts = as_grid(self.cells.select(range(min(8, self.cells.num_columns))).take(positions[:5]))
        spelt = [
            f"row {row}: {' '.join(cells).strip()[:40]}"
            for row, cells in zip(self.rows[positions], texts, strict=False)
        ]
        return spelt + [""] * (len(positions) - len(spelt))


def flat(cells: pa.Table) -> pd.Series:
    """All cells as text, column after column."""
    columns = (column if column.type == TEXT else column.cast(TEXT) for column in cells.columns)
    return pd.Series(
        pa.chunked_array([chunk for column in columns for chunk in column.chunks], TEXT), dtype="str"
    ).fillna("")


def per_cell(values: pd.Series, cells: pa.Table) -> NDArray[Any]:
    """Something found for `flat(cells)`, by row and column."""
    return np.asarray(values.to_numpy().reshape(cells.shape, order="F"))


def as_grid(cells: pa.Table) -> NDArray[np.object_]:
    return per_cell(flat(cells).str.strip(), cells)


def as_text(cells: pa.Table) -> pd.DataFrame:
    """For the few columns that describe the samples."""
    frame = cells.to_pandas(ignore_metadata=True) if cells.num_columns else pd.DataFrame(index=range(len(cells)))
    return frame.astype("str").fillna("")


def frame_table(frame: pd.DataFrame) -> Table:
    """An index that says more than the position becomes a column, and so can be the id."""
    levels = frame.index.nlevels if frame.index.name or not frame.index.equals(pd.RangeIndex(len(frame))) else 0
    if levels:
        frame = frame.reset_index(allow_duplicates=True, names=[name or "index" for name in frame.index.names])
    names = distinct([str(name) for name in frame.columns])
    cells = pa.table([_arrow_column(column) for _, column in frame.items()], names)
    return typed_table(cells, tuple(names[:levels]))


def typed_table(cells: pa.Table, indexes: tuple[str, ...] = ()) -> Table:
    types = dict(zip(cells.column_names, cells.schema.types, strict=True))
    notes: tuple[str, ...] = ()
    if odd := [name for name, kind in types.items() if not is_readable(kind)]:
        cells, notes = cells.drop_columns(odd), (f"Left out nested or binary columns: {listing(odd)}.",)
    return Table(cells, np.arange(1, len(cells) + 1), notes, indexes)


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def is_numeric(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_floating(kind)
        or pa.types.is_integer(kind)
        or pa.types.is_boolean(kind)
        or pa.types.is_decimal(kind)
    )


def is_text(kind: pa.DataType) -> bool:
    return kind in (TEXT, pa.string(), pa.string_view(), pa.null())


def is_readable(kind: pa.DataType) -> bool:
    if is_list(kind):
        return is_numeric(kind.value_type) or (is_list(kind.value_type) and is_readable(kind.value_type))
    if pa.types.is_dictionary(kind):
        return is_readable(kind.value_type)
    return is_numeric(kind) or is_text(kind) or bool(pa.types.is_temporal(kind))


def distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    unique = []
    for position, name in enumerate(names, start=1):
        name = base = name or ("index" if position == 1 and any(names) else f"column {position}")
        while seen[name]:
            seen[base] += 1
            name = f"{base} ({seen[base]})"
        seen[name] += 1
        unique.append(name)
    return unique


def _arrow_column(column: pd.Series) -> Any:
    try:
        return pa.array(column.sparse.to_dense() if isinstance(column.dtype, pd.SparseDtype) else column)
    except pa.ArrowException:  # values of several types
        return pa.array(column.astype("str"))
