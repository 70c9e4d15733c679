"""CSV, TSV, Excel and Parquet files as named columns, whatever stands around the table."""

import csv
import io
import itertools
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd
import pyarrow as pa
from bs4.dammit import UnicodeDammit
from pyarrow import csv as arrow_csv
from pyarrow import parquet
from python_calamine import CalamineError

from declab.data import limits
from declab.data.dataset import listing
from declab.data.numbers import is_empty, is_number
from declab.data.roles import names_rows
from declab.errors import InputError

_TEXT = (".csv", ".tsv", ".txt", ".tab")
_EXCEL = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (*_TEXT, *_EXCEL, ".parquet")
_HEAD = 200  # rows that decide the separator and the header
_SUMMARY_ROWS = ["total", "totals", "grand total", "sum", "mean", "average"]


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame  # indexed by row number in the file
    notes: tuple[str, ...] = ()
    indexes: tuple[str, ...] = ()  # columns that were a DataFrame's index, and so are no features
    semicolons: bool = False  # the separator of locales that write decimal commas


def read_table(name: str, content: bytes) -> Table:
    suffix = PurePath(name).suffix.lower()
    try:
        if suffix == ".parquet":
            size = parquet.read_metadata(io.BytesIO(content))
            limits.within(size.num_rows * size.num_columns, limits.MAX_VALUES, "cells")
            return frame_table(pd.read_parquet(io.BytesIO(content)))
        return _find_table(_excel_grid(content) if suffix in _EXCEL else _text_grid(content))
    except (pa.ArrowException, CalamineError, zipfile.BadZipFile, csv.Error, OSError) as error:
        raise InputError(f"it is truncated, damaged or not a {suffix} file ({str(error)[:120]}).") from error


def frame_table(frame: pd.DataFrame) -> Table:
    """An index that says more than the position becomes a column, and so can be the id."""
    indexes: tuple[str, ...] = ()
    if not frame.index.equals(pd.RangeIndex(len(frame))) or frame.index.name:
        levels = frame.index.nlevels
        frame = frame.reset_index(allow_duplicates=True, names=[name or "index" for name in frame.index.names])
        indexes = tuple(_distinct([str(name) for name in frame.columns])[:levels])
    return Table(
        frame.set_axis(_distinct([str(name) for name in frame.columns]), axis=1).set_axis(range(1, len(frame) + 1)),
        indexes=indexes,
    )


def _excel_grid(content: bytes) -> Table:
    if zipfile.is_zipfile(io.BytesIO(content)):
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist())
        limits.within(unpacked, limits.MAX_FILE_BYTES, "bytes when unpacked")
    sheets = pd.read_excel(io.BytesIO(content), None, header=None, dtype="str", na_filter=False, engine="calamine")
    name = max(sheets, key=lambda name: sheets[name].size)
    others = [other for other in sheets if other != name and sheets[other].size]
    notes = (f"Read the largest sheet, {name!r}, and left out {listing(others)}.",) if others else ()
    return Table(sheets[name].set_axis(range(1, len(sheets[name]) + 1)), notes)


def _text_grid(content: bytes) -> Table:
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError("it is not a text file. Save it as CSV in UTF-8.")
    head = list(itertools.islice(io.StringIO(text[:20_000_000], newline=None), _HEAD))
    separator, width = _separator(head)
    limits.within(width, limits.MAX_COLUMNS, "columns")
    limits.within(text.count(separator), limits.MAX_VALUES, "cells")
    uneven: dict[int, list[str]] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number] = next(csv.reader(io.StringIO(row.text), delimiter=separator), [])
        return "skip"

    names = [str(position) for position in range(width)]
    grid = arrow_csv.read_csv(
        pa.BufferReader((text or "\n").encode()),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    ).to_pandas()
    if len(grid) and not uneven and text.count('"') % 2 and "\n" in grid.iloc[-1, -1].strip():
        raise InputError(f"row {len(grid)} opens a quotation mark that it does not close.")
    grid.index = pd.RangeIndex(1, len(grid) + len(uneven) + 1).difference(list(uneven))
    return Table(
        _with_uneven_rows(grid, uneven, ends_whole=text.endswith(("\n", "\r"))) if uneven else grid,
        semicolons=separator == ";",
    )


def _separator(lines: list[str]) -> tuple[str, int]:
    """The separator that cuts the most lines to one width, and that width. Commas come last: they may be decimal."""
    best, most = (",", 1), sum(bool(line.strip()) for line in lines) / 4
    for separator in "\t;|,":
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
        width, count = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
        # A header may lack a name for its first column or a separator at its end, and rows their last cells.
        count += sum(widths[width + step] for step in (-1, 1)) * (separator != ",")
        if count > most:
            best, most = (separator, width), count
    return best


def _with_uneven_rows(grid: pd.DataFrame, uneven: dict[int, list[str]], ends_whole: bool) -> pd.DataFrame:
    width, rows = grid.shape[1], {}
    first_even = grid.index[(grid != "").any(axis=1).argmax()] if len(grid) else 0
    for number, row in uneven.items():
        if len(row) != width and any("\n" in cell.strip() for cell in row) and number > first_even:
            raise InputError(f"row {number} opens a quotation mark that it does not close.")
        cut_off = number == len(grid) + len(uneven) and not ends_whole and 1 < len(row) < width
        if cut_off or (any(cell.strip() for cell in row[width:]) and number > first_even):
            cause = "The file looks truncated." if cut_off else "Quote any cell that holds the separator."
            raise InputError(f"row {number} has {len(row)} cells where the others have {width}. {cause}")
        if number == first_even - 1 and len(row) == width - 1 > 1 and (grid.iloc[:_HEAD, -1] != "").any():
            row = ["", *row]  # R writes no name above its row names
        rows[number] = [*row, *[""] * width][:width]
    return pd.concat([grid, pd.DataFrame.from_dict(rows, "index", "str", grid.columns)]).sort_index()


def _find_table(sheet: Table) -> Table:
    """Takes the header from the grid, and leaves out blank rows and columns, titles, units and footers."""
    grid, notes = sheet.cells, list(sheet.notes)
    filled = pd.DataFrame({column: grid[column].str.strip() != "" for column in grid}, index=grid.index)
    if not filled.to_numpy().any():
        raise InputError("it is empty.")
    rows, columns = filled.any(axis=1), filled.any(axis=0)
    grid, count = grid.loc[rows, columns], filled.sum(axis=1)[rows].to_numpy()
    header, first, numeric = _header_row(grid.head(_HEAD), count[:_HEAD])
    names = [""] * grid.shape[1] if header is None else grid.iloc[header].str.strip().tolist()
    data = np.arange(len(grid)) >= first
    if header is not None:  # a header repeated where files were joined
        repeats = np.flatnonzero(data & (grid.iloc[:, -1].str.strip() == names[-1]).to_numpy() & bool(names[-1]))
        data[repeats] = (grid.iloc[repeats] != grid.iloc[header]).any(axis=1).to_numpy()
    for last in range(len(grid) - 1, first, -1):
        cells = grid.iloc[last].str.strip()
        remark = count[last] == 1 and grid.shape[1] > 2 and _is_remark(cells[cells != ""].iloc[0])
        if not (remark or cells.iloc[0].lower().rstrip(":") in _SUMMARY_ROWS):
            break
        data[last] = False
    if around := [row for row in np.flatnonzero(~data) if row != header]:
        texts = [f"row {grid.index[row]}: {' '.join(grid.iloc[row]).strip()[:40]}" for row in around]
        notes.append(f"Left out what stands around the table: {listing(texts)}.")
    if header is None and numeric:
        notes.append("Found no header, so the columns are numbered.")
    return Table(grid[data].set_axis(_distinct(names), axis=1), tuple(notes), semicolons=sheet.semicolons)


def _is_remark(cell: str) -> bool:
    """Prose, unlike the lone id of a row without values."""
    return cell.startswith(("#", "`")) or len(cell.split()) > 2 or ": " in cell


def _header_row(head: pd.DataFrame, count: np.ndarray) -> tuple[int | None, int, bool]:
    """The header's position if there is one, that of the first row of data, and whether any column is numeric."""
    cells = pd.Series(head.to_numpy().ravel(), dtype="str")
    number, empty = (test(cells).to_numpy().reshape(head.shape) for test in (is_number, is_empty))
    numeric = number[len(head) // 2 :].sum(axis=0) > (~number & ~empty)[len(head) // 2 :].sum(axis=0)
    if not numeric.any():
        fullest = int(count.argmax())
        return fullest, fullest + 1, False
    words = (~number & ~empty)[:, numeric].sum(axis=1)
    like_data = (number[:, numeric].sum(axis=1) > words) & (count > np.median(count) / 2)
    first = int(like_data.argmax())
    if worded := [row for row in range(first) if words[row] and count[row] > np.median(count) / 2]:
        header = max(worded, key=lambda row: count[row])  # the first of the fullest; units may follow it
        # Units hold no numbers and no id; a row with either is data, however odd. One stray word proves nothing.
        units = ~number.any(axis=1) & (empty[:, ~numeric].all(axis=1) | (words >= max(2, numeric.sum())))
        return header, next(row for row in range(header + 1, first + 1) if not units[row]), True
    # Numbers as names (wavelengths, years, pandas' 0, 1, 2) rise along the row, as no row of data does.
    values = head.iloc[first:, numeric].apply(pd.to_numeric, errors="coerce").to_numpy()
    rising = (np.diff(values[:, int(bool(words[first] or empty[first, 0])) :], axis=1) > 0).all(axis=1)
    counting = (values[0] == np.arange(values.shape[1])).all() and values.shape[1] > 1
    named = any(names_rows(cell) for cell in head.iloc[first, ~numeric])
    if words[first] or named or counting or (rising[0] and numeric.sum() > 3 and not rising[1:].any()):
        return first, first + 1, True
    return None, first, True


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for position, name in enumerate(names, start=1):
        name = base = name or ("index" if position == 1 and any(names) else f"column {position}")
        while seen[name]:
            seen[base] += 1
            name = f"{base} ({seen[base]})"
        seen[name] += 1
        distinct.append(name)
    return distinct
