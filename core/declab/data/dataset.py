"""The one form in which all data reaches the engine and the pages."""

import hashlib
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from declab.data.preparation import ImagePreparation, Preparation
from declab.errors import InputError


@dataclass(frozen=True, eq=False)
class Dataset:
    """Each sample has an input, which the network gets, and a face, which people see: a picture, or else its row."""

    x: NDArray[Any]  # the inputs: (n, c, h, w) float16 in [0, 1], or (n, d) float32 standardised
    preparation: Preparation
    ids: pd.Series  # text, one per sample
    metadata: pd.DataFrame  # text columns, never shown to the network
    label_column: str | None = None
    name: str = "data"
    notes: tuple[str, ...] = ()  # what was resized, filled in or left out
    originals: Sequence[bytes] | None = None  # a larger JPEG of each image file
    origin: dict[str, Any] = field(default_factory=dict)  # the arguments of `load_dataset` that give this set
    thumbnails: NDArray[Any] | None = None  # (n, c, h, w) in [0, 1], for images whose input is not their pixels

    def __len__(self) -> int:
        return len(self.x)

    @property
    def pictures(self) -> NDArray[Any] | None:
        """(n, c, h, w) in [0, 1]: what to draw for each sample, if it has a picture."""
        return self.x if self.input_is_pixels else self.thumbnails

    @property
    def input_is_pixels(self) -> bool:
        """Only then can the network convolve, and its reconstructions be looked at."""
        return isinstance(self.preparation, ImagePreparation)

    @property
    def summary(self) -> str:
        if not self.input_is_pixels:
            return f"{len(self):,} rows of {self.x.shape[1]:,} features"
        _, channels, height, width = self.x.shape
        return f"{len(self):,} {'grey' if channels == 1 else 'colour'} images of {width}×{height}"

    @cached_property
    def classes(self) -> tuple[NDArray[np.int64], list[str]] | None:
        """The true labels, for scores and colours only."""
        return None if self.label_column is None else self.categories(self.label_column)

    @cached_property
    def digest(self) -> str:
        """Equal for the same samples under the same labels."""
        digest = hashlib.sha256(np.ascontiguousarray(self.x).data)
        digest.update(self.classes[0].tobytes() if self.classes else b"")
        return digest.hexdigest()

    def categories(self, column: str) -> tuple[NDArray[np.int64], list[str]]:
        """Each sample's index into the column's values, or -1. Case, outer spaces and a full stop do not count."""
        text = self.metadata[column].str.normalize("NFKC").str.strip()
        codes, _ = pd.factorize(text.str.lower().str.rstrip(".").where(text != ""))
        names = text[codes >= 0].groupby(codes[codes >= 0]).first()
        numbers = pd.to_numeric(names, errors="coerce")
        order = np.argsort((names.str.lower() if numbers.isna().any() else numbers).to_numpy(), kind="stable")
        return np.append(np.argsort(order), -1)[codes], names.iloc[order].tolist()

    def labelled_by(self, column: str | None) -> "Dataset":
        return replace(self, label_column=column and find_column(column, self.metadata.columns))

    def cut(self, classes: Sequence[str] = (), size: int | None = None) -> "Dataset":
        """Only these classes, and a fixed random choice of at most `size` samples, in their order."""
        keep = np.arange(len(self))
        if classes:
            codes, names = self.classes or (keep, [])
            if unknown := [name for name in classes if name not in names]:
                raise InputError(f"it has no class {listing(unknown)}. Its classes are {listing(names, 12) or 'none'}.")
            keep = keep[np.isin(codes, [names.index(name) for name in classes])]
        if size is not None and size < len(keep):
            keep = np.sort(np.random.default_rng(0).permutation(keep)[: max(size, 0)])
        if len(keep) == len(self):
            return self
        return replace(
            self,
            x=self.x[keep],
            ids=self.ids.iloc[keep].reset_index(drop=True),
            metadata=self.metadata.iloc[keep].reset_index(drop=True),
            thumbnails=None if self.thumbnails is None else self.thumbnails[keep],
            originals=self.originals and [self.originals[index] for index in keep.tolist()],
        )

    def check_clusters(self, k: int) -> None:
        if k > len(self):
            raise InputError(f"{self.name}: it has {len(self):,} samples, too few for {k} clusters. Lower K.")

    def check_trainable(self) -> None:
        if len(self) < 2:
            raise InputError(f"it has {len(self)} sample, and clustering needs at least 2.")
        if all((chunk == self.x[0]).all() for chunk in np.array_split(self.x, 1 + len(self) // 1000)):
            raise InputError("all its samples are the same, so there is nothing to cluster.")


def row_numbers(n: int) -> pd.Series:
    """The ids of samples that bring none: their positions, from 0."""
    return pd.Series(np.arange(n)).astype("str")


def column_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


def find_column(name: str, columns: Iterable[str]) -> str:
    columns = list(columns)
    matches = [name] if name in columns else [column for column in columns if column_key(column) == column_key(name)]
    if not matches:
        raise InputError(f"it has no column {name!r}. Its columns are {listing(columns, 12) or 'none'}.")
    return matches[0]


def listing(names: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(str(name)) for name in names[:most]) + rest
