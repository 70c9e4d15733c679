"""The one way in: a name, a file, a folder or data in memory becomes a Dataset."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec

import numpy as np
import pandas as pd

from declab.data.builtin import BUILTIN
from declab.data.cells import Table, frame_table
from declab.data.dataset import Dataset, column_key, listing
from declab.data.embedding import awaited_backbone, embedded
from declab.data.files import File, in_natural_order, open_files
from declab.data.headers import with_header
from declab.data.images import image_dataset
from declab.data.metadata import join_metadata
from declab.data.options import Options
from declab.data.preparation import Preparation
from declab.data.readers import kind_of, read_file, what_is_read
from declab.data.samples import Samples, array_dataset, samples_dataset
from declab.data.single_cell import with_cell_ranger_names
from declab.data.tables import table_dataset
from declab.data.texts import TEXT_SUFFIXES, are_prose, files_dataset
from declab.errors import InputError, naming
from declab.progress import with_bar

P = ParamSpec("P")


def with_inputs(dataset: Dataset) -> Dataset:
    """Runs the backbone that photographs and texts await, with a progress bar."""
    if (backbone := awaited_backbone(dataset)) is None:
        return dataset
    if notice := backbone.download_notice():
        print(notice, file=sys.stderr)
    return with_bar(embedded(dataset))


def read_dataset(
    source: Any,
    *,
    label_column: str | None = None,
    roles: Mapping[str, str] | None = None,
    metadata: str | Path | None = None,
    image_size: int | None = None,
    classes: Sequence[str] = (),
    size: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | None = None,
    transpose: bool = False,
    features: str = "auto",
    backbone: str | Path | None = None,
    like: Preparation | None = None,
) -> Dataset:
    """Reads a built-in set, a file, a folder or ZIP of images, an array, a sparse matrix or a DataFrame.

    `roles` maps a table's columns to feature, id, label or metadata. `metadata` is a table to join to the samples.
    `classes` and `size` cut the set down. `header` is a row's number, from 1, or 0 for none. `sheet` also chooses among
    a file's arrays. `features` says what the network is given, and `backbone` which pretrained model makes that of
    photographs or texts. `like` applies an earlier set's preparation, for predictions.
    """
    chosen: dict[str, Any] = {"image_size": image_size, "separator": separator, "decimal": decimal, "header": header}
    chosen |= {"sheet": sheet and str(sheet), "transpose": transpose or None}
    chosen |= {"features": None if features == "auto" else features, "backbone": backbone and str(backbone)}
    options = Options(
        dict(roles or {}), like=like, **{name: value for name, value in chosen.items() if value is not None}
    )
    in_memory = not isinstance(source, str | Path)
    with naming(path := Path("data") if in_memory else typed_path(source)):
        if in_memory:
            dataset = dataset_of(source, options, label_column)
        elif isinstance(source, str) and source in BUILTIN:
            dataset = array_dataset(*BUILTIN[source](), options)
        elif not path.exists() or not str(source):
            raise InputError(f"there is no such file or folder, nor such a built-in set ({', '.join(BUILTIN)}).")
        else:
            with open_files(path) as files:
                dataset = _from_files(files, options, label_column, find_metadata=metadata is None)
    if metadata is not None:
        with naming(table_path := typed_path(metadata)), open_files(table_path) as files:
            dataset = _with_metadata(dataset, main_file(files))
    with naming(path):
        dataset = dataset.with_spelling_notes().labelled_by(label_column or dataset.label_column).cut(classes, size)
        if like is None:
            dataset.check_trainable()
    origin: dict[str, Any] = {
        "source": None if in_memory else str(source),
        "label_column": label_column,
        "roles": options.roles or None,
    }
    origin |= {"metadata": metadata and str(metadata), **chosen, "classes": list(classes) or None, "size": size}
    return replace(
        dataset,
        name=path.name or str(path),
        origin={name: value for name, value in origin.items() if value is not None},
    )


def _then_embedded(read: Callable[P, Dataset]) -> Callable[P, Dataset]:
    @wraps(read, assigned=("__doc__", "__annotations__"))
    def load_dataset(*arguments: P.args, **options: P.kwargs) -> Dataset:
        return with_inputs(read(*arguments, **options))

    load_dataset.__qualname__ = "load_dataset"
    return load_dataset


load_dataset = _then_embedded(read_dataset)  # the page reads first, and has its workers embed later


def typed_path(text: str | Path) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on an unknown ~name)


def dataset_of(content: Any, options: Options, label_column: str | None = None) -> Dataset:
    """Of what a reader gave, or of data in memory."""
    if isinstance(content, pd.DataFrame):
        content = frame_table(content)
    if isinstance(content, Table):
        if options.image_size:
            raise InputError("it is a table, so it has no image size.")
        table = with_header(content, options.header)
        # A label that is not among the columns may yet come with the metadata.
        labelled = label_column and column_key(label_column) in map(column_key, table.cells.column_names)
        roles = {**options.roles, label_column: "label"} if label_column and labelled else options.roles
        return table_dataset(table, replace(options, roles=roles))
    _refuse_roles(options)
    if isinstance(content, Samples):  # its reader has transposed it, and then matched its labels
        return samples_dataset(content, replace(options, transpose=False))
    return samples_dataset(Samples(content.tocsr() if hasattr(content, "tocsr") else np.asarray(content)), options)


def main_file(files: list[File]) -> File:
    """The one table or array among files that are not a set of images."""
    names = {file.name.rpartition("/")[2] for file in files}
    if "run.json" in names or "sweep.json" in names:
        raise InputError("it is a saved run, not data. Open it under Data → Saved run, or with declab judge or replay.")
    arrays, tables = ([file for file in files if kind_of(file.name) == kind] for kind in ("array", "table"))
    if len(found := files if len(files) == 1 else arrays or tables) == 1:
        return found[0]
    if found:
        raise InputError(
            f"it holds no images, and several files of data: {listing([file.name for file in found])}. Give one."
        )
    raise InputError(f"it holds no images, nor other data. {what_is_read()}")


def sample_files(files: list[File], features: str = "auto") -> list[File]:
    """Those that are a sample each: images, or else texts. None are if one file holds all the samples."""
    if images := [file for file in files if kind_of(file.name) == "image"]:
        return images
    texts = [file for file in files if file.suffix in TEXT_SUFFIXES]
    are_most = len(texts) > max(1, len(files) / 2)
    return texts if are_most and (features == "text" or are_prose(texts)) else []


def _from_files(files: list[File], options: Options, label_column: str | None, find_metadata: bool) -> Dataset:
    if not (samples := sample_files(files, options.features)):
        content = read_file(file := main_file(files), options)
        if isinstance(content, Samples) and file.suffix == ".mtx":
            content = with_cell_ranger_names(content, files)
        return dataset_of(content, options, label_column)
    _refuse_roles(options)
    dataset = (image_dataset if kind_of(samples[0].name) == "image" else files_dataset)(samples, options)
    names = {file.name for file in samples}
    others = in_natural_order([file for file in files if file.name not in names])
    tables = [file for file in others if find_metadata and kind_of(file.name) == "table"][:5]
    notes = []
    for file in tables:
        try:
            dataset = _with_metadata(dataset, file)
        except InputError as error:  # a table that merely lies among the images must not block them
            notes.append(f"Left out {file.name!r}: {error.problem}")
    if rest := [file.name for file in others if file not in tables]:
        notes.append(f"Left out other files: {listing(rest)}.")
    return replace(dataset, notes=(*dataset.notes, *notes))


def _with_metadata(dataset: Dataset, file: File) -> Dataset:
    if not isinstance(table := read_file(file, Options()), Table):
        raise InputError("metadata must be a table.")
    return join_metadata(dataset, table, file.name)


def _refuse_roles(options: Options) -> None:
    if options.roles:
        raise InputError("it is not a table, so it has no columns to give roles to.")
