"""Joining a table of metadata to images by file name."""

import unicodedata
from collections import defaultdict
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from declab.data.dataset import Dataset, listing
from declab.data.roles import column_roles
from declab.data.sheets import Table
from declab.data.tables import as_text
from declab.errors import InputError

_NONE, _SEVERAL = -1, -2


def join_metadata(dataset: Dataset, table: Table, table_name: str) -> Dataset:
    """The column that names the most images is the key. It may hold paths, file names or names without endings."""
    cells = as_text(table.cells)
    index = _NameIndex(dataset.ids)
    sample = cells.iloc[:: max(1, len(cells) // 200)]
    hits = {name: len({index.find(cell) for cell in sample[name]} - {_NONE, _SEVERAL}) for name in cells}
    # A column that counts the rows may match 1.tif, 2.tif… by chance, so a bare number is the last resort.
    key = max(hits, key=lambda name: hits[name] * (0.01 if sample[name].str.strip().str.isdigit().all() else 1))
    if not hits[key]:
        raise InputError(
            f"no column of {table_name!r} names single images, such as {dataset.ids[0]!r}. "
            "Where folders repeat a file name, give the path."
        )
    images = np.array([index.find(cell) for cell in cells[key]])
    repeated = pd.Series(images).duplicated().to_numpy() & (images >= 0)
    used = (images >= 0) & ~repeated
    joined = cells[used].drop(columns=key).set_axis(images[used]).reindex(range(len(dataset)), fill_value="")
    joined = joined.rename(columns=lambda name: f"{name} ({table_name})" if name in dataset.metadata else name)
    notes = [*table.notes, f"Joined {table_name!r} to {used.sum():,} images by its column {key!r}."]
    problems = {"match no image": images == _NONE, "match several images": images == _SEVERAL, "repeat one": repeated}
    for problem, rows in problems.items():
        if rows.any():
            notes.append(
                f"Left out {rows.sum():,} of its rows that {problem}: {listing(cells[key][rows].tolist(), 20)}."
            )
    if bare := dataset.ids.drop(images[used]).tolist():
        notes.append(f"{len(bare):,} images have no row in it: {listing(bare)}.")
    label = next((name for name, role in column_roles(joined).items() if role == "label"), None)
    metadata = pd.concat([dataset.metadata, joined], axis=1)
    return replace(
        dataset, metadata=metadata, label_column=dataset.label_column or label, notes=(*dataset.notes, *notes)
    )


class _NameIndex:
    def __init__(self, ids: pd.Series) -> None:
        self._whole: dict[str, int] = {}
        self._endings: dict[str, set[int]] = defaultdict(set)
        for position, name in enumerate(ids):
            self._whole[_key(name)] = position
            for spelling in (name, str(PurePosixPath(name).with_suffix(""))):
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
