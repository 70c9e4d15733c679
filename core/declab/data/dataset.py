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
from declab.data.terms import Terms
from declab.errors import InputError

MOST_CATEGORIES = 60


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Each sample has an input, which the network gets, and a face, which people see: a picture, a text or its row."""

    x: NDArray[Any]  # the inputs: (n, c, h, w) float16 in [0, 1], or (n, d) float32; d is 0 until a backbone has run
    preparation: Preparation
    ids: pd.Series  # text, one per sample
    metadata: pd.DataFrame  # text columns, never shown to the network
    label_column: str | None = None
    name: str = "data"
    notes: tuple[str, ...] = ()  # what was resized, filled in or left out
    originals: Sequence[bytes] | None = None  # a larger JPEG of each image file
    origin: dict[str, Any] = field(default_factory=dict)  # the arguments of `load_dataset` that give this set
    thumbnails: NDArray[Any] | None = None  # (n, c, h, w) in [0, 1], for images whose input is not their pixels
    texts: pd.Series | None = None
    terms: Terms | None = None  # for texts and cells
    traits: dict[str, NDArray[Any]] = field(default_factory=dict)  # such as image size: what preparing the input hid

    def __len__(self) -> int:
        return len(self.x)

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {self.summary}>"

    @cached_property
    def nbytes(self) -> int:
        arrays: list[Any] = [self.x, self.thumbnails, self.ids, self.texts, self.terms and self.terms.amounts.data]
        known = sum(part.nbytes for part in arrays if part is not None) + sum(map(len, self.originals or ()))
        return int(known + self.metadata.memory_usage().sum())

    @property
    def pictures(self) -> NDArray[Any] | None:
        """(n, c, h, w) in [0, 1]: what to draw for each sample, if it has a picture."""
        return self.x if self.input_is_pixels else self.thumbnails

    @property
    def captions(self) -> pd.Series:
        """What to write for each sample where it has no picture."""
        return self.ids if self.texts is None else self.texts

    @property
    def is_files(self) -> bool:
        """Whether each sample was a file, and has its path as its id."""
        return "folder" in self.metadata and (self.pictures is not None or self.texts is not None)

    @property
    def input_is_pixels(self) -> bool:
        """Only then can the network convolve, and its reconstructions be looked at."""
        return isinstance(self.preparation, ImagePreparation)

    @property
    def summary(self) -> str:
        if (features := self.preparation.features) != "raw":
            nouns = {"photo": "photographs", "text": "texts", "counts": "rows of counts", "embedding": "embeddings"}
            return f"{len(self):,} {nouns[features]}" + f", as {self.x.shape[1]:,} features" * bool(self.x.shape[1])
        if not self.input_is_pixels:
            return f"{len(self):,} rows of {self.x.shape[1]:,} features"
        _, channels, height, width = self.x.shape
        kind = {1: "grey", 3: "colour"}.get(channels, f"{channels}-channel")
        return f"{len(self):,} {kind} images of {width}×{height}"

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

    @property
    def has_own_ids(self) -> bool:
        """As against their positions in the file."""
        return bool(self.is_files or getattr(self.preparation, "id_column", None)) or not self.ids.str.isdigit().all()

    def categories(self, column: str) -> tuple[NDArray[np.int64], list[str]]:
        """Each sample's index into the column's values, or -1."""
        text = self.metadata[column]
        meant = _meant_spellings(text.value_counts())
        names = pd.Series(meant[meant != ""].unique(), dtype="str")
        numbers = pd.to_numeric(names, errors="coerce")
        names = names.sort_values().sort_values(
            key=lambda _: _.str.lower() if numbers.isna().any() else numbers[_.index], kind="stable"
        )
        return pd.Index(names).get_indexer(text.map(meant)).astype(np.int64), names.tolist()

    def numbers(self, column: str) -> NDArray[np.float64] | None:
        """The column's values, if it holds many different numbers and hardly anything else."""
        text = self.metadata[column]
        if column in self.categorical_columns:
            return None
        values = pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(np.float64)
        return values if np.isfinite(values).sum() >= 0.9 * (text != "").sum() else None

    @cached_property
    def categorical_columns(self) -> list[str]:
        counts = self.metadata.nunique()
        return [
            name
            for name in self.metadata
            if name == self.label_column or 1 < counts[name] <= min(MOST_CATEGORIES, len(self) / 2)
        ]

    def with_spelling_notes(self) -> "Dataset":
        notes = []
        for column in self.metadata.columns[:50]:
            if len(counts := self.metadata[column].value_counts()) <= 200:
                meant = _meant_spellings(counts)
                if strays := [f"{stray!r} as {name!r}" for stray, name in meant.items() if stray.strip() != name]:
                    notes.append(f"In {column!r}, read {', '.join(strays[:5])}{' and more' * (len(strays) > 5)}.")
        return replace(self, notes=(*self.notes, *notes))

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
        return self if len(keep) == len(self) else self.subset(keep)

    def subset(self, keep: NDArray[Any]) -> "Dataset":
        """These samples, given in rising order."""
        return replace(
            self,
            x=self.x[keep],
            ids=self.ids.iloc[keep].reset_index(drop=True),
            metadata=self.metadata.iloc[keep].reset_index(drop=True),
            thumbnails=None if self.thumbnails is None else self.thumbnails[keep],
            texts=None if self.texts is None else self.texts.iloc[keep].reset_index(drop=True),
            terms=self.terms and self.terms.cut(keep),
            traits={name: values[keep] for name, values in self.traits.items()},
            originals=self.originals and [self.originals[index] for index in keep.tolist()],
        )

    def check_clusters(self, k: int) -> None:
        if k > len(self):
            raise InputError(f"{self.name}: it has {len(self):,} samples, too few for {k} clusters. Lower K.")

    def check_trainable(self) -> None:
        if len(self) < 2:
            raise InputError(f"it has {len(self)} sample, and clustering needs at least 2.")
        if self.x.shape[1] and all(
            (chunk == self.x[0]).all() for chunk in np.array_split(self.x, 1 + len(self) // 1000)
        ):
            raise InputError("all its samples are the same, so there is nothing to cluster.")


def _meant_spellings(counts: pd.Series) -> pd.Series:
    """From each spelling to the value that it stands for. A rare one joins a common one that differs only in case."""
    spellings = pd.Series(counts.index, counts.index, dtype="str").str.normalize("NFKC").str.strip()
    totals = counts.groupby(spellings.to_numpy(), sort=False).sum().sort_values(ascending=False, kind="stable")
    values = pd.Series(totals.index, totals.index, dtype="str")
    key = values.str.lower().str.rstrip(".")
    commonest, most = values.groupby(key).transform("first"), totals.groupby(key).transform("max")
    # In a short symbol, such as the genotype aa, case is the meaning, however rare it is.
    is_word = values.str.contains(r"[^\W\d_]{3}") & ~values.str.contains(r"[a-z][A-Z]|/")
    is_stray = (totals == 1) | (is_word & (totals < most / 10)) | (values.str.rstrip(".") == commonest.str.rstrip("."))
    return spellings.map(commonest.where(is_stray, values))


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
