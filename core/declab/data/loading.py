"""The one way in: a name, a file or a folder becomes a Dataset."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from declab.data import arrays, limits, sheets
from declab.data.builtin import BUILTIN
from declab.data.dataset import Dataset
from declab.data.metadata import join_metadata
from declab.data.preparation import Preparation
from declab.data.readers import Request, kind_of, read_table_file, reader_for, unknown_kind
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
        is_table = kind_of(path) == "table"
        if roles and not is_table:
            raise InputError("it is not a table, so it has no columns to give roles to.")
        if image_size and is_table:
            raise InputError("it is a table, so it has no image size.")
        if isinstance(source, str) and source in BUILTIN:
            dataset = arrays.array_dataset(*BUILTIN[source](), image_size, like)
        elif not path.exists() or not str(source):
            raise InputError(f"there is no such file or folder, nor such a built-in set ({', '.join(BUILTIN)}).")
        elif reader := reader_for(path):
            chosen = {**(roles or {}), **({label_column: "label"} if label_column else {})}
            dataset = reader.read(path, Request(chosen, image_size, like, metadata is None, table))
        else:
            raise unknown_kind()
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
