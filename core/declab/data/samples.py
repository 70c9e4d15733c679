"""Vectors or images in an array, with whatever describes them, into a Dataset."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from declab.data import limits
from declab.data.counts import depths, prepare_counts
from declab.data.dataset import Dataset, listing, row_numbers
from declab.data.options import Options
from declab.data.pictures import PHOTO_PREVIEW, jpeg
from declab.data.pixels import fit_into, frame_for, tame_range, without_hot_pixels
from declab.data.preparation import (
    CountsPreparation,
    EmbeddingPreparation,
    ImagePreparation,
    PhotoPreparation,
    TablePreparation,
    VectorPreparation,
)
from declab.data.recognition import are_photographs, vector_kind
from declab.errors import InputError


@dataclass(frozen=True)
class Samples:
    values: Any  # (n, d), dense or sparse; or images, (n, h, w) with channels before or after
    columns: list[str] | None = None
    ids: pd.Series | None = None
    metadata: pd.DataFrame | None = None
    label_column: str | None = None
    notes: tuple[str, ...] = ()
    id_column: str | None = None
    expanded: dict[str, list[str]] = field(default_factory=dict)  # see TablePreparation

    def transposed(self) -> "Samples":
        if self.values.ndim != 2:
            raise InputError(f"its shape is {self.values.shape}, and only rows and columns can be transposed.")
        ids = None if self.columns is None else pd.Series(self.columns, dtype="str")
        note = f"Transposed it: its {self.values.shape[1]:,} columns are the samples."
        return Samples(self.values.T, None if self.ids is None else self.ids.tolist(), ids, notes=(*self.notes, note))


def array_dataset(x: Any, y: NDArray[Any] | None = None, options: Options | None = None) -> Dataset:
    labels = None if y is None else pd.DataFrame({"label": y}).astype("str").fillna("")
    return samples_dataset(
        Samples(x, metadata=labels, label_column=None if y is None else "label"), options or Options()
    )


def samples_dataset(samples: Samples, options: Options) -> Dataset:
    x, like = samples.values, options.like
    if x.dtype.kind not in "buif":
        raise InputError(f"it holds values of type {x.dtype}, not numbers.")
    wants_images = isinstance(like, ImagePreparation | PhotoPreparation)
    if x.ndim > 2 and not wants_images:
        sides = [side for side in x.shape if side != 1]
        x = x.reshape(sides if len(sides) > 1 else (x.shape[0], -1))
    if not 2 <= x.ndim <= 4:
        raise InputError(f"its shape is {x.shape}, but (n, d), (n, h, w) or (n, h, w, c) is needed.")
    if 0 in x.shape:
        raise InputError(f"it is empty: its shape is {x.shape}.")
    if like is not None and wants_images != (x.ndim > 2):
        wanted = "images" if wants_images else "rows of features"
        raise InputError(f"its shape is {x.shape}, but the model was trained on {wanted}.")
    samples = replace(samples, values=x).transposed() if options.transpose else replace(samples, values=x)
    x = samples.values
    limits.check_shape(x.shape, getattr(x, "nnz", None))
    ids = row_numbers(x.shape[0]) if samples.ids is None else samples.ids
    metadata = pd.DataFrame(index=ids.index) if samples.metadata is None else samples.metadata
    samples = replace(samples, ids=ids, metadata=metadata)
    return _vector_dataset(samples, options) if x.ndim == 2 else _image_dataset(samples, options)


def _vector_dataset(samples: Samples, options: Options) -> Dataset:
    like = options.like if isinstance(options.like, VectorPreparation) else None
    features = options.features_among("raw", "counts", "embedding")
    values, ids, metadata, notes = samples.values, samples.ids, samples.metadata, list(samples.notes)
    assert ids is not None and metadata is not None
    columns = samples.columns or [f"feature {index}" for index in range(values.shape[1])]
    if like and like.named and samples.columns:
        position = {name: index for index, name in enumerate(columns)}
        if missing := [name for name in like.columns if name not in position]:
            raise InputError(f"it lacks columns that the model was trained on: {listing(missing)}.")
        values, columns = values[:, [position[name] for name in like.columns]], like.columns
    if like and len(like.columns) != values.shape[1]:
        raise InputError(f"it has {values.shape[1]} features, but the model was trained on {len(like.columns)}.")
    if features == "auto":
        features = vector_kind(
            values, samples.columns, any("[0]" in names[0] for names in samples.expanded.values() if names)
        )
    details: dict[str, Any] = {
        "named": bool(samples.columns),
        "id_column": samples.id_column,
        "expanded": samples.expanded,
    }
    if features == "counts":
        x, counted, terms = prepare_counts(
            values, columns, like if isinstance(like, CountsPreparation) else None, **details
        )
        notes.append(
            f"Features: counts, scaled to one depth and logged; {x.shape[1]} principal components of the "
            f"{len(terms.names):,} most variable of {len(columns):,} columns."
        )
        traits = {"sequencing depth": np.log1p(depths(values))}
        return Dataset(x, counted, ids, metadata, samples.label_column, notes=tuple(notes), terms=terms, traits=traits)
    limits.check_shape(values.shape)
    values = np.asfortranarray(values.toarray() if hasattr(values, "toarray") else values, dtype=np.float64)
    if np.isinf(values).any():
        raise InputError(
            f"sample {np.isinf(values).any(axis=1).argmax()} holds inf. Remove or replace infinite values."
        )
    if not options.as_given and (void := np.isnan(values).all(axis=1)).any():
        notes.append(f"Left out samples that have no value: {listing(ids[void].tolist())}.")
        values, ids, metadata = values[~void], ids[~void].reset_index(drop=True), metadata[~void].reset_index(drop=True)
    if features == "embedding":
        directions = (
            like if isinstance(like, EmbeddingPreparation) else EmbeddingPreparation.fit(values, columns, **details)
        )
        notes.append("Features: an embedding. Only each row's direction counts, and no column is scaled by itself.")
        return Dataset(directions.apply(values), directions, ids, metadata, samples.label_column, notes=tuple(notes))
    if like is None and samples.columns:
        varies = np.fmax.reduce(values, axis=0, initial=-np.inf) > np.fmin.reduce(values, axis=0, initial=np.inf)
        if not varies.any():
            raise InputError("all its columns of numbers are constant, so there is nothing to cluster.")
        if not varies.all():
            notes.append(f"Left out constant or empty columns: {listing(list(np.compress(~varies, columns)))}.")
            values, columns = values[:, varies], np.compress(varies, columns).tolist()
    if samples.columns:
        notes.append(f"Features: {listing(columns, 20)}.")
    preparation = like if isinstance(like, TablePreparation) else TablePreparation.fit(values, columns, **details)
    if (empty := np.isnan(values)).any():
        gaps = listing(list(np.compress(empty.any(axis=0), columns)))
        notes.append(f"Filled {empty.sum():,} empty cells with their column's median, in {gaps}.")
    if len(wild := np.argwhere(preparation.is_wild(values))):
        places = [f"{values[row, column]:g} in {columns[column]}, sample {ids[row]}" for row, column in wild[:5]]
        notes.append(
            f"Moved {len(wild):,} wild values to just outside the others: {listing(places + [''] * (len(wild) - 5))}."
        )
    return Dataset(preparation.apply(values), preparation, ids, metadata, samples.label_column, notes=tuple(notes))


def _image_dataset(samples: Samples, options: Options) -> Dataset:
    like = options.like if isinstance(options.like, ImagePreparation) else None
    x, ids, metadata, notes = samples.values, samples.ids, samples.metadata, list(samples.notes)
    assert ids is not None and metadata is not None
    if x.ndim == 3:
        x = x[..., None]
    elif x.shape[1] < x.shape[3] > 4:
        x = x.transpose(0, 2, 3, 1)  # channels first, as torch has them
    limits.within(x.shape[3], limits.MAX_CHANNELS, "channels")
    frame = (
        (like.height, like.width)
        if like
        else frame_for(x.shape[1], x.shape[2], options.image_size or limits.IMAGE_SIZE)
    )
    limits.within(len(x) * x.shape[3] * frame[0] * frame[1], limits.MAX_VALUES, "values after resizing")
    unit, resized = 255 if x.dtype == np.uint8 else 1, x.shape[1:3] != frame
    at_once = max(1, 1_000_000 // x[0].size)
    chunks, hot, extremes = [], [], []
    for start in range(0, len(x), at_once):
        if (broken := ~np.isfinite(chunk := x[start : start + at_once])).any():
            raise InputError(f"sample {start + np.argwhere(broken)[0, 0]} has NaN or infinite pixels. Replace them.")
        chunk, had_hot = without_hot_pixels(chunk)
        extremes.append(np.c_[chunk.min(axis=(1, 2, 3)), chunk.max(axis=(1, 2, 3))] / unit)
        chunks.append(np.stack([fit_into(image, *frame) for image in chunk]) if resized else chunk)
        hot.append(had_hot)
    low, high, wild = tame_range(np.concatenate(extremes).astype(float))
    if like:
        like.check_like(low, high, x.shape[3])
    preparation = like or ImagePreparation(x.shape[3], *frame, low, high)
    prepared = np.concatenate([preparation.apply(chunk.astype(np.float32) / unit) for chunk in chunks])
    if resized:
        notes.append(f"Resized the images from {x.shape[2]}×{x.shape[1]} to {frame[1]}×{frame[0]}.")
    if (clipped := np.concatenate(hot) | wild).any():
        notes.append(f"Clipped wild pixels in {listing(ids[clipped].tolist())}.")
    dataset = Dataset(prepared, preparation, ids, metadata, samples.label_column, notes=tuple(notes))
    if not wants_backbone(x[:: max(1, len(x) // 25)], options):
        return dataset
    longest = min(PHOTO_PREVIEW, max(x.shape[1:3]))
    shrunk = (fit_into(image, *frame_for(x.shape[1], x.shape[2], longest)) / unit for image in x)
    originals = [jpeg(image if unit == 255 else (image - low) / (high - low or 1)) for image in shrunk]
    return as_photographs(replace(dataset, originals=originals), options)


def wants_backbone(some_images: Any, options: Options) -> bool:
    features = options.features_among("raw", "photo")
    if options.like and not isinstance(options.like, ImagePreparation | PhotoPreparation):
        raise InputError("it holds images, but the model was trained on a table.")
    if features != "auto":
        return features == "photo"
    return bool(options.backbone) or (not options.image_size and are_photographs(some_images))


def as_photographs(dataset: Dataset, options: Options) -> Dataset:
    """Its pixels become its thumbnails, and it awaits its backbone."""
    preparation = options.like or PhotoPreparation(columns=[], centre=[], backbone=options.backbone)
    notes = (
        *(note for note in dataset.notes if not note.startswith("Resized")),
        "Features: photographs, as a pretrained model sees them.",
    )
    return replace(
        dataset, x=np.empty((len(dataset), 0), np.float32), thumbnails=dataset.x, preparation=preparation, notes=notes
    )
