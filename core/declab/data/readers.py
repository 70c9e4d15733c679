"""The one table of what can be read, and by which function."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from declab.data import arrays, sheets
from declab.data.cells import Table
from declab.data.delimited import read_delimited
from declab.data.files import IMAGE_SUFFIXES, File, suffix_of
from declab.data.options import Options
from declab.data.samples import Samples
from declab.errors import InputError

Kind = Literal["table", "array", "image"]


class Reader(NamedTuple):
    kind: Kind
    read: Callable[[File, Options], Table | Samples] | None = None  # images are read as a set
    options: tuple[str, ...] = ()  # those of separator, decimal, header and sheet that apply


READERS: dict[str, Reader] = {
    **dict.fromkeys(
        (".csv", ".tsv", ".txt", ".tab", ".dat", ".data", ".vec"),
        Reader("table", read_delimited, ("separator", "decimal", "header")),
    ),
    **dict.fromkeys(
        (".xlsx", ".xlsm", ".xls", ".ods"), Reader("table", sheets.read_workbook, ("sheet", "decimal", "header"))
    ),
    ".parquet": Reader("table", sheets.read_parquet, ("decimal",)),
    ".arff": Reader("table", sheets.read_arff),
    ".npy": Reader("array", arrays.read_npy),
    ".npz": Reader("array", arrays.read_npz, ("sheet",)),
    ".mat": Reader("array", arrays.read_mat, ("sheet",)),
    ".mtx": Reader("array", arrays.read_mtx),
    **dict.fromkeys((".h5", ".hdf5", ".h5ad"), Reader("array", arrays.read_h5, ("sheet",))),
    **dict.fromkeys(IMAGE_SUFFIXES, Reader("image")),
}


def kind_of(name: str) -> Kind | None:
    return reader.kind if (reader := READERS.get(suffix_of(name))) else None


def read_file(file: File, options: Options) -> Table | Samples:
    reader = READERS.get(file.suffix)
    if reader is None or reader.read is None:
        raise InputError(f"this kind of file is not read. {what_is_read()}")
    for name in ("separator", "header", "sheet"):
        if getattr(options, name) is not None and name not in reader.options:
            raise InputError(f"a {file.suffix} file has no {name} to choose.")
    try:
        return reader.read(file, options)
    except InputError:
        raise
    except Exception as error:  # the libraries raise every kind of error on a damaged file
        raise InputError(f"it is truncated, damaged or not a {file.suffix} file ({str(error)[:120]}).") from error


def what_is_read() -> str:
    suffixes = ", ".join(suffix for suffix, reader in READERS.items() if reader.kind != "image")
    return f"Give a folder or ZIP of images, or one of {suffixes}."
