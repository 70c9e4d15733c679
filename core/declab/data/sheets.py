"""Workbooks, Parquet and ARFF files as tables."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from declab.data import limits
from declab.data.cells import TEXT, Table, distinct, frame_table, is_readable, typed_table
from declab.data.dataset import listing
from declab.data.files import File, decoded
from declab.data.options import Options
from declab.errors import InputError, Remedy


def read_workbook(file: File, options: Options) -> Table:
    with file.seekable() as content:
        if zipfile.is_zipfile(content):
            unpacked = sum(entry.file_size for entry in zipfile.ZipFile(content).infolist())
            limits.within(unpacked, limits.MAX_FILE_BYTES, "bytes when unpacked")
        content.seek(0)
        book = pd.ExcelFile(content, engine="calamine")
        wanted = book.sheet_names if options.sheet is None else [chosen_part(book.sheet_names, options.sheet)]
        sheets = pd.read_excel(book, wanted, header=None, dtype="str", na_filter=False)
    name = max(sheets, key=lambda name: sheets[name].size)
    others = [other for other in book.sheet_names if other != name and (other not in sheets or sheets[other].size)]
    notes = (f"Read the {'largest ' * (options.sheet is None)}sheet {name!r}, and not {listing(others)}.",) * bool(
        others
    )
    cells = pa.table({str(position): pa.array(column, TEXT) for position, column in sheets[name].items()})
    return Table(cells, np.arange(1, len(cells) + 1), notes, is_grid=True, sheets=tuple(book.sheet_names))


def chosen_part(names: list[str], sheet: str) -> str:
    """A sheet or an array, by its name in any letter case, or by its number from 1."""
    numbered = {str(number): name for number, name in enumerate(names, start=1)}
    known = numbered | {name.casefold(): name for name in names} | {name: name for name in names}
    if found := known.get(sheet) or known.get(sheet.strip().casefold()):
        return found
    raise InputError(f"it has no {sheet!r}, only {listing(names, 12)}.", Remedy("To choose one", "sheet", names[0]))


def read_parquet(file: File, options: Options) -> Table:
    with file.seekable() as content:
        stored = parquet.ParquetFile(content)
        schema, size = stored.schema_arrow, stored.metadata
        limits.check_shape((size.num_rows, size.num_columns))
        if any(pa.types.is_nested(kind) for kind in schema.types):
            groups = (size.row_group(index) for index in range(size.num_row_groups))
            values = sum(group.column(index).num_values for group in groups for index in range(size.num_columns))
            limits.within(values, limits.MAX_VALUES, "values")
        odd = [field.name for field in schema if not is_readable(field.type)]  # never read: they may hold whole images
        cells = stored.read([name for name in schema.names if name not in odd] if odd else None, use_threads=False)
    indexes = json.loads((schema.metadata or {}).get(b"pandas", "{}")).get("index_columns", [])
    names = distinct(["index" if name.startswith("__index_level_") else name for name in cells.column_names])
    indexes = tuple(new for old, new in zip(cells.column_names, names, strict=True) if old in indexes)
    table = typed_table(cells.rename_columns(names), indexes)
    return table.with_notes(f"Left out nested or binary columns: {listing(odd)}.") if odd else table


def read_arff(file: File, options: Options) -> Table:
    from scipy.io import arff

    try:
        frame = pd.DataFrame(arff.loadarff(io.StringIO(decoded(file.read()), newline=None))[0])
    except (NotImplementedError, UnicodeError) as error:
        raise InputError("only numeric attributes and nominal ones in ASCII are read. Save it as CSV.") from error
    for name in frame.select_dtypes(object):
        frame[name] = frame[name].str.decode("ascii").replace("?", "").astype("category")
    return frame_table(frame)
