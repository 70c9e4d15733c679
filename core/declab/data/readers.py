"""The one table of what can be read, and by which function."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from declab.data import arrays, limits, pictures, sheets
from declab.data.archives import open_files
from declab.data.dataset import Dataset
from declab.data.images import image_dataset
from declab.data.metadata import join_metadata
from declab.data.preparation import Preparation
from declab.data.tables import table_dataset
from declab.errors import InputError

Kind = Literal["table", "array", "images"]


@dataclass(frozen=True)
class Request:
    """What `load_dataset` was asked for, as far as a reader needs to know."""

    roles: Mapping[str, str] = field(default_factory=dict)
    image_size: int | None = None
    like: Preparation | None = None
    find_metadata: bool = True
    table: sheets.Table | None = None


class Reader(NamedTuple):
    kind: Kind
    suffixes: tuple[str, ...]
    read: Callable[[Path, Request], Dataset]


def reader_for(path: Path) -> Reader | None:
    suffix = ".zip" if os.path.isdir(path) else path.suffix.lower()  # noqa: PTH112 (never raises)
    return next((reader for reader in READERS if suffix in reader.suffixes), None)


def kind_of(path: Path) -> Kind | None:
    return reader.kind if (reader := reader_for(path)) else None


def unknown_kind() -> InputError:
    suffixes = ", ".join(suffix for reader in READERS if reader.kind != "images" for suffix in reader.suffixes)
    return InputError(f"this kind of file is not read. Give a folder or ZIP of images, or one of {suffixes}.")


def read_table_file(path: Path) -> sheets.Table:
    if kind_of(path) != "table":
        raise unknown_kind()
    limits.within(path.stat().st_size, limits.MAX_FILE_BYTES, "bytes")
    return sheets.read_table(path.name, path.read_bytes())


def _table(path: Path, request: Request) -> Dataset:
    return table_dataset(request.table or read_table_file(path), request.roles, request.like)


def _array(path: Path, request: Request) -> Dataset:
    limits.within(path.stat().st_size, limits.MAX_FILE_BYTES, "bytes")
    return arrays.array_dataset(*arrays.read_arrays(path), request.image_size, request.like)


def _images(path: Path, request: Request) -> Dataset:
    with open_files(path) as files:
        dataset = image_dataset(files, request.image_size, request.like)
        tables = [name for name in files if request.find_metadata and name.lower().endswith(sheets.SUFFIXES)]
        for name in tables[:5]:
            try:
                dataset = join_metadata(dataset, sheets.read_table(name, files[name]()), name)
            except InputError as error:  # a table that merely lies among the images must not block them
                dataset = replace(dataset, notes=(*dataset.notes, f"Left out {name!r}: {error}"))
        if tables[5:]:
            dataset = replace(dataset, notes=(*dataset.notes, f"Left out {len(tables) - 5:,} more tables."))
    return dataset


READERS = (
    Reader("table", sheets.SUFFIXES, _table),
    Reader("array", arrays.SUFFIXES, _array),
    Reader("images", (".zip", *pictures.SUFFIXES), _images),
)
