"""The one way in: a name, a file or a folder becomes a Dataset."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from declab.data import arrays, limits, pictures, sheets
from declab.data.archives import open_files
from declab.data.builtin import BUILTIN
from declab.data.dataset import Dataset
from declab.data.images import image_dataset
from declab.data.metadata import join_metadata
from declab.data.preparation import Preparation
from declab.data.tables import table_dataset
from declab.errors import InputError, naming


def load_dataset(
    source: str | Path,
    *,
    label_column: str | None = None,
    roles: Mapping[str, str] | None = None,
    metadata: str | Path | None = None,
    image_size: int | None = None,
    classes: Sequence[str] = (),
    size: int | None = None,
    like: Preparation | None = None,
    table: sheets.Table | None = None,
) -> Dataset:
    """Reads a built-in set, a table, an array file, or a folder or ZIP of images.

    `roles` maps a table's columns to feature, id, label or metadata. `metadata` is a table to join to images.
    `classes` and `size` cut the set down. `like` applies an earlier set's preparation, for predictions.
    `table` is the source's content, if the caller has read it already.
    """
    path = typed_path(source)
    if image_size is not None and image_size not in limits.IMAGE_SIZES:
        sizes = limits.IMAGE_SIZES
        raise InputError(f"The image size must be from {sizes[0]} to {sizes[-1]}; got {image_size}.")
    with naming(path):
        is_table = path.suffix.lower() in sheets.SUFFIXES
        if roles and not is_table:
            raise InputError("it is not a table, so it has no columns to give roles to.")
        if image_size and is_table:
            raise InputError("it is a table, so it has no image size.")
        if isinstance(source, str) and source in BUILTIN:
            dataset = arrays.array_dataset(*BUILTIN[source](), image_size, like)
        elif not path.exists() or not str(source):
            raise InputError(f"there is no such file or folder, nor such a built-in set ({', '.join(BUILTIN)}).")
        elif path.is_dir() or path.suffix.lower() in (".zip", *pictures.SUFFIXES):
            dataset = _image_files(path, image_size, like, find_table=metadata is None)
        elif path.suffix.lower() in arrays.SUFFIXES:
            limits.within(path.stat().st_size, limits.MAX_FILE_BYTES, "bytes")
            dataset = arrays.array_dataset(*arrays.read_arrays(path), image_size, like)
        else:
            chosen = {**(roles or {}), **({label_column: "label"} if label_column else {})}
            dataset = table_dataset(table or read_table_file(path), chosen, like)
    if metadata is not None:
        with naming(table_path := typed_path(metadata)):
            dataset = join_metadata(dataset, read_table_file(table_path), table_path.name)
    with naming(path):
        dataset = dataset.labelled_by(label_column or dataset.label_column).cut(classes, size)
        if like is None:
            dataset.check_trainable()
    options = {"label_column": label_column, "roles": roles and dict(roles), "metadata": metadata and str(metadata)}
    origin = {"source": str(source), **options, "image_size": image_size, "classes": list(classes), "size": size}
    return replace(
        dataset, name=path.name or str(path), origin={name: value for name, value in origin.items() if value}
    )


def typed_path(text: str | Path) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on an unknown ~name)


def read_table_file(path: Path) -> sheets.Table:
    if path.suffix.lower() not in sheets.SUFFIXES:
        kinds = ", ".join((*sheets.SUFFIXES, *arrays.SUFFIXES))
        raise InputError(f"this kind of file is not read. Give a folder or ZIP of images, or one of {kinds}.")
    limits.within(path.stat().st_size, limits.MAX_FILE_BYTES, "bytes")
    return sheets.read_table(path.name, path.read_bytes())


def _image_files(path: Path, image_size: int | None, like: Preparation | None, find_table: bool) -> Dataset:
    with open_files(path) as files:
        dataset = image_dataset(files, image_size, like)
        tables = [name for name in files if find_table and name.lower().endswith(sheets.SUFFIXES)]
        for name in tables[:5]:
            try:
                dataset = join_metadata(dataset, sheets.read_table(name, files[name]()), name)
            except InputError as error:  # a table that merely lies among the images must not block them
                dataset = replace(dataset, notes=(*dataset.notes, f"Left out {name!r}: {error}"))
        if tables[5:]:
            dataset = replace(dataset, notes=(*dataset.notes, f"Left out {len(tables) - 5:,} more tables."))
    return dataset
