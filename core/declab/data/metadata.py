"""Joining a table of metadata to samples: by file name or id where it has them, and else line by line."""

import unicodedata
from collections import defaultdict
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from declab.data.cells import Table, as_text, frame_table, is_list
from declab.data.dataset import Dataset, listing
from declab.data.headers import with_header
from declab.data.numbers import is_number
from declab.data.roles import column_roles, column_with
from declab.data.samples import Samples
from declab.errors import InputError

_NONE, _SEVERAL = -1, -2


def join_metadata(dataset: Dataset, grid: Table, table_name: str) -> Dataset:
    table = with_header(grid, None)
    if dataset.has_own_ids and (joined := _joined_by_name(dataset, _text(table), table_name)):
        return joined
    if dataset.is_files:
        raise InputError(
            f"no column of {table_name!r} names single images, such as {dataset.ids[0]!r}. "
            "Where folders repeat a file name, give the path."
        )
    positions = np.arange(len(dataset)) if dataset.has_own_ids else dataset.ids.astype(int).to_numpy()
    # Among words alone, only their number tells whether the first line is a header.
    if grid.is_grid and len(table) != positions[-1] + 1:
        table = with_header(grid, 0 if len(table) <= positions[-1] else int(table.rows[0]))
    if len(table) != positions[-1] + 1:
        raise InputError(
            f"it needs a row for each of the {positions[-1] + 1:,} samples, in order, and has about {len(table):,}."
        )
    cells = _text(table).iloc[positions].reset_index(drop=True)
    if cells.shape[1] == 1 and "column 1" in cells:  # as TensorBoard's Projector calls it
        cells = cells.set_axis(["label" if cells["column 1"].nunique() <= len(cells) / 2 else "id"], axis=1)
    ids = None if dataset.has_own_ids else _with_role(cells, "id")
    dataset = replace(dataset, ids=cells.pop(ids)) if ids else dataset
    return _with_columns(dataset, cells, table_name, [f"Joined {table_name!r} line by line."])


def described(samples: Samples, metadata: pd.DataFrame) -> Samples:
    """With these columns as metadata, and with the id and the label among them, if there are such."""
    text = metadata.rename(columns=str).astype("str").fillna("")
    names = (name for name in text if text[name].is_unique and not is_number(text[name]).all())
    if samples.ids is None and (name := _with_role(text, "id") or next(names, None)):
        samples = replace(samples, ids=text.pop(name), id_column=name)
    return replace(samples, metadata=text, label_column="label" if "label" in text else _with_role(text, "label"))


def find_samples(dataset: Dataset, names: list[str]) -> np.ndarray[Any, Any]:
    """Each one's position, or a negative number if it names no sample or several."""
    index = _NameIndex(dataset.ids)
    exact = {name: position for position, name in enumerate(dataset.ids)} if dataset.ids.is_unique else {}
    repeated = set(dataset.ids[dataset.ids.duplicated()])
    return np.array([_SEVERAL if name in repeated else exact.get(name, index.find(name)) for name in names])


def _joined_by_name(dataset: Dataset, cells: pd.DataFrame, table_name: str) -> Dataset | None:
    """The column that names the most samples is the key. It may hold paths, file names or names without endings."""
    index, sample = _NameIndex(dataset.ids), cells.iloc[:: max(1, len(cells) // 200)]
    hits = {name: float(len({index.find(cell) for cell in sample[name]} - {_NONE, _SEVERAL})) for name in cells}
    for name in cells:
        is_number = sample[name].str.strip().str.isdigit().all()
        if dataset.is_files:  # a column that counts the rows may match 1.tif, 2.tif… by chance
            hits[name] *= 0.01 if is_number else 1
        elif hits[name] <= min(len(sample), len(dataset) * len(sample) / len(cells)) / 2 or (
            is_number
            and name != getattr(dataset.preparation, "id_column", None)
            and set(cells[name]) != set(dataset.ids)
        ):
            hits[name] = 0
    key = max(hits, key=hits.__getitem__, default="")
    if not hits.get(key):
        return None
    found, noun = (
        np.array([index.find(cell) for cell in cells[key]]),
        "image" if dataset.pictures is not None else "sample",
    )
    repeated = pd.Series(found).duplicated().to_numpy() & (found >= 0)
    used = (found >= 0) & ~repeated
    notes = [f"Joined {table_name!r} to {used.sum():,} {noun}s by its column {key!r}."]
    problems = {f"match no {noun}": found == _NONE, f"match several {noun}s": found == _SEVERAL, "repeat one": repeated}
    for problem, rows in problems.items():
        if rows.any():
            notes.append(
                f"Left out {rows.sum():,} of its rows that {problem}: {listing(cells[key][rows].tolist(), 20)}."
            )
    if bare := dataset.ids.drop(found[used]).tolist():
        notes.append(f"{len(bare):,} {noun}s have no row in it: {listing(bare)}.")
    joined = cells[used].drop(columns=key).set_axis(found[used]).reindex(range(len(dataset)), fill_value="")
    return _with_columns(dataset, joined, table_name, notes)


def _with_columns(dataset: Dataset, cells: pd.DataFrame, table_name: str, notes: list[str]) -> Dataset:
    cells = cells.rename(columns=lambda name: f"{name} ({table_name})" if name in dataset.metadata else name)
    metadata, label = pd.concat([dataset.metadata, cells], axis=1), dataset.label_column or _with_role(cells, "label")
    return replace(dataset, metadata=metadata, label_column=label, notes=(*dataset.notes, *notes))


def _with_role(cells: pd.DataFrame, wanted: str) -> str | None:
    return column_with(column_roles(frame_table(cells)), wanted)


def _text(table: Table) -> pd.DataFrame:
    return as_text(table.cells.select([field.name for field in table.cells.schema if not is_list(field.type)]))


class _NameIndex:
    def __init__(self, ids: pd.Series) -> None:
        self._whole: dict[str, int] = {}
        self._endings: dict[str, set[int]] = defaultdict(set)
        for position, name in enumerate(ids):
            self._whole[_key(name)] = position
            for spelling in (name, str(PurePosixPath(name).with_suffix("")) if PurePosixPath(name).name else name):
                for ending in _endings(spelling):
                    self._endings[ending].add(position)

    def find(self, cell: str) -> int:
        """A cell may name an image by the end of its path, or by a longer path that ends in the image's own."""
        if found := self._endings.get(_key(cell)):
            return self._whole.get(_key(cell), next(iter(found)) if len(found) == 1 else _SEVERAL)
        return next((self._whole[ending] for ending in _endings(cell) if ending in self._whole), _NONE)


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().replace("\\", "/").casefold()


def _endings(name: str) -> list[str]:
    parts = _key(name).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
