"""A table of named columns into a Dataset."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from declab.data import limits
from declab.data.dataset import Dataset, column_key, listing, row_numbers
from declab.data.numbers import read_numbers
from declab.data.preparation import ImagePreparation, Preparation, TablePreparation
from declab.data.roles import column_roles
from declab.data.sheets import Table
from declab.errors import InputError


def table_dataset(table: Table, chosen: Mapping[str, str] | None = None, like: Preparation | None = None) -> Dataset:
    """`like` is the preparation of an earlier set, whose columns are then looked up by name."""
    cells, notes = table.cells, list(table.notes)
    if isinstance(like, ImagePreparation):
        raise InputError("it is a table, but the model was trained on images.")
    if len(cells) < (1 if like else 2):
        raise InputError(
            f"it has {len(cells)} row{'s' * (len(cells) != 1)} of data, and at least {1 if like else 2} are needed."
        )
    limits.within(len(cells), limits.MAX_SAMPLES, "rows")
    limits.within(cells.shape[1], limits.MAX_COLUMNS, "columns")
    features = _trained_columns(cells, like) if like and like.named else []
    known_id = {like.id_column: "id"} if like and like.id_column and like.id_column in cells else {}
    roles = column_roles(cells, dict.fromkeys(features, "feature") | known_id | dict(chosen or {}), table.indexes)
    features = features or [name for name, role in roles.items() if role == "feature"]
    id_column, label = (next((name for name in roles if roles[name] == role), None) for role in ("id", "label"))
    if not features:
        raise InputError(f"it has no column of numbers to cluster on. Its columns are {listing(list(roles), 12)}.")
    if like and len(features) != len(like.columns):
        raise InputError(f"it has {len(features)} features, but the model was trained on {len(like.columns)}.")
    values = read_numbers(cells[features], table.semicolons)
    if like is None:
        varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
        if not varies.any():
            raise InputError("all its columns of numbers are constant, so there is nothing to cluster.")
        if not varies.all():
            notes.append(f"Left out constant or empty columns: {listing(list(np.compress(~varies, features)))}.")
            values, features = values[:, varies], np.compress(varies, features).tolist()
    preparation = like or TablePreparation.fit(values, features, id_column=id_column)
    if (empty := np.isnan(values)).any():
        gaps = listing(list(np.compress(empty.any(axis=0), features)))
        notes.append(f"Filled {empty.sum():,} empty cells with their column's median, in {gaps}.")
    if described := [name for name, role in roles.items() if role != "feature"]:
        notes.append(f"Not features: {', '.join(f'{name!r} ({roles[name]})' for name in described[:20])}.")
    text = as_text(cells[cells.columns.difference(features, sort=False)])
    ids = text.pop(id_column).str.strip() if id_column else row_numbers(len(cells))
    return Dataset(preparation.apply(values), preparation, ids, text, label, notes=tuple(notes))


def as_text(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.astype("str").fillna("").reset_index(drop=True)


def _trained_columns(cells: pd.DataFrame, like: TablePreparation) -> list[str]:
    by_key = {column_key(name): name for name in cells.columns}
    found = [name if name in cells else by_key.get(column_key(name), "") for name in like.columns]
    if missing := [name for name, match in zip(like.columns, found, strict=True) if not match]:
        raise InputError(f"it lacks columns that the model was trained on: {listing(missing)}.")
    return found
