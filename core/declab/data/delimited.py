"""Text with separators, as a grid of cells."""

import csv
import io
import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from declab.data import limits
from declab.data.cells import TEXT, Table, as_grid
from declab.data.files import File, decoded
from declab.data.headers import HEAD, with_header
from declab.data.numbers import is_number
from declab.data.options import SEPARATORS, Options
from declab.errors import InputError, Remedy

_SET_SEPARATOR = Remedy("If the cells are divided otherwise", "separator", ";")


def read_delimited(file: File, options: Options) -> Table:
    _check_size(file, options)
    return _grid(_text_of(file.read()), options.separator)


def _check_size(file: File, options: Options) -> None:
    """Counts lines, with little memory, and stops as soon as there are too many."""
    head, lines = b"", 0
    for chunk in file.chunks():
        if not head:
            head, end = chunk, b"\n" if b"\n" in chunk or b"\r" not in chunk else b"\r"
            start = _text_of(head[: head.rfind(end) + 1 + head.startswith(b"\xff\xfe")] or head)
            separator, width = _dialect(start, options.separator)
            limits.within(width - 1, limits.MAX_COLUMNS, "columns")  # one may hold the ids
        lines += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord(end)))
        limits.within(lines - HEAD, limits.MAX_SAMPLES, "rows or more")
        limits.within((lines - HEAD) * width, limits.MAX_VALUES, "cells or more")
    if lines > limits.MAX_SAMPLES:  # it depends on how many stand above the table
        lines += not chunk.rstrip(b"\0").endswith(end)
        limits.within(
            lines + 1 - with_header(_grid(start, separator), options.header).rows[0], limits.MAX_SAMPLES, "rows"
        )


def _text_of(content: bytes) -> str:
    text = decoded(content)
    if "\0" in text:
        raise InputError("it is not a text file. Save it as CSV in UTF-8.")
    return text


def _dialect(text: str, chosen: str | None) -> tuple[str, int]:
    """The separator that cuts the most lines to one width, and that width."""
    head = re.split(r"\r\n?|\n", text[:1_500_000], maxsplit=HEAD)
    head = head[: max(1, len(head) - 1)] if len(head) > HEAD or len(text) > 1_500_000 else head
    # A quoted cell may hold separators and line breaks. A lone quotation mark, as in a list of tokens, opens none.
    lines = re.sub(r'""|"(?=[^\t"])[^"]*"', "_", "\n".join(head)).split("\n")
    found = []
    for separator in [chosen] if chosen else "\t;| ,":
        rows = [line.split(None if separator == " " else separator) for line in lines]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width, agreeing = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
        if is_unmistakable := separator not in " ,":  # spaces and commas also occur in prose and in numbers
            # A header may lack a name for its first column or a separator at its end, and rows their last cells.
            agreeing += widths[width - 1] + widths[width + 1]
        cells = pd.Series([cell.strip() for row in rows if len(row) == width for cell in row[:20]], dtype="str")
        numbers = int((is_number(cells) & ~cells.str.contains(" ")).sum()) if agreeing else 0
        needed = sum(map(bool, lines)) * (0.25 if is_unmistakable or numbers >= agreeing / 2 else 0.7)
        if chosen or (agreeing > needed and (separator != " " or numbers >= 1.2 * agreeing)):
            found.append(((agreeing, is_unmistakable, numbers), separator, width))
    return max(found, key=lambda candidate: candidate[0])[1:] if found else ("\t", 1)


def _grid(text: str, chosen: str | None) -> Table:
    separator, width = _dialect(text, chosen)
    if separator == " ":
        text = "\n".join(
            " ".join(filter(None, line.replace("\t", " ").split(" "))) for line in re.split(r"\r\n?|\n", text)
        )
    quotes = _uses_quotes(text, separator, width)
    uneven: dict[int, list[str]] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
        uneven[row.number] = next(csv.reader(io.StringIO(row.text), delimiter=separator, quoting=quoting), [])
        return "skip"

    names = [str(position) for position in range(width)]
    cells = arrow_csv.read_csv(
        pa.BufferReader((text or "\n").encode()),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=max(1 << 22, 6000 * width)),
        arrow_csv.ParseOptions(
            delimiter=separator, quote_char=quotes and '"', newlines_in_values=quotes, ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT)),
    )  # fmt: skip
    if quotes and len(cells) and not uneven and text.count('"') % 2 and "\n" in str(cells[-1][-1]).strip():
        raise InputError(f"row {len(cells)} opens a quotation mark that it does not close.")
    rows = np.delete(np.arange(1, len(cells) + len(uneven) + 1), np.array(list(uneven), dtype=int) - 1)
    name = next((name for name, character in SEPARATORS.items() if character == separator), repr(separator))
    grid = Table(
        cells, rows, (f"Divided the cells at each {name}.",) * (width > 1), semicolons=separator == ";", is_grid=True
    )
    return _with_uneven_rows(grid, uneven, ends_whole=text.endswith(("\n", "\r"))) if uneven else grid


def _uses_quotes(text: str, separator: str, width: int) -> bool:
    """Not if the lines that leave a quotation open are whole rows as they stand."""
    if '"' not in text:
        return False
    odd = [line for line in text.split("\n") if line.count('"') % 2]
    opened = any(re.search(rf'(^|{re.escape(separator)})"([^"]|"")*$', line) for line in odd)
    return not (opened and all(line.count(separator) == width - 1 for line in odd))


def _with_uneven_rows(grid: Table, uneven: dict[int, list[str]], ends_whole: bool) -> Table:
    width, evened = grid.cells.num_columns, []
    filled = as_grid(grid.cells.select(sorted({0, width // 2, width - 1})).slice(0, HEAD)) != ""
    first_even = grid.rows[filled.any(axis=1).argmax()] if len(grid) else 0
    for number, row in uneven.items():
        if len(row) != width and any("\n" in cell.strip() for cell in row) and number > first_even:
            raise InputError(f"row {number} opens a quotation mark that it does not close.")
        counted = f"row {number} has {len(row)} cells where the others have {width}."
        if number == len(grid) + len(uneven) and not ends_whole and 1 < len(row) < width:
            raise InputError(f"{counted} The file looks truncated.")
        if row[:1] == ["#"] and len(row) > width:
            row = row[1:]  # NumPy writes its header as a comment
        elif any(cell.strip() for cell in row[width:]) and number > first_even:
            raise InputError(f"{counted} Quote any cell that holds the separator.", _SET_SEPARATOR)
        elif number == first_even - 1 and len(row) == width - 1 > 1 and filled[:, -1].any():
            row = ["", *row]  # R writes no name above its row names
        evened.append([*row, *[""] * width][:width])
    extra = pa.table([pa.array(column, TEXT) for column in zip(*evened, strict=True)], grid.cells.column_names)
    rows = np.concatenate([grid.rows, list(uneven)])
    cells = pa.concat_tables([grid.cells, extra]).take(rows.argsort())
    return Table(cells, np.sort(rows), grid.notes, semicolons=grid.semicolons, is_grid=True)
