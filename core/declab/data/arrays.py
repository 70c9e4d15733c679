"""Arrays of vectors or images, in memory or as .npy and .npz files."""

import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from declab.data import limits
from declab.data.dataset import Dataset, listing, row_numbers
from declab.data.preparation import ImagePreparation, Preparation, TablePreparation
from declab.data.resizing import fit_into, frame_for
from declab.errors import InputError

SUFFIXES = (".npy", ".npz")


def read_arrays(path: Path) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """x, and y if there is one."""
    try:
        loaded = np.load(path, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded, None
        with loaded:
            limits.within(sum(entry.file_size for entry in loaded.zip.infolist()), limits.MAX_FILE_BYTES, "bytes")
            names = {name.lower(): name for name in loaded.files}
            if "x" not in names and len(names) != 1:
                raise InputError(f"it holds {listing(loaded.files) or 'nothing'}. Name the data x and any labels y.")
            if "x" not in names:
                return np.asarray(loaded[loaded.files[0]]), None
            return np.asarray(loaded[names["x"]]), np.asarray(loaded[names["y"]]) if "y" in names else None
    except InputError:
        raise
    except (ValueError, EOFError, MemoryError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        if "pickle" in str(error):
            raise InputError("it is not a plain NumPy array. Pickled Python objects are never opened.") from error
        raise InputError(f"it is truncated or damaged ({error}).") from error


def array_dataset(
    x: NDArray[Any], y: NDArray[Any] | None = None, image_size: int | None = None, like: Preparation | None = None
) -> Dataset:
    """x is (n, d), (n, h, w) or (n, h, w, c). `like` is the preparation of an earlier set, to be applied again."""
    if x.dtype.kind not in "buif":
        raise InputError(f"it holds values of type {x.dtype}, not numbers.")
    if not 2 <= x.ndim <= 4:
        raise InputError(f"its shape is {x.shape}, but (n, d), (n, h, w) or (n, h, w, c) is needed.")
    if x.size == 0:
        raise InputError(f"it is empty: its shape is {x.shape}.")
    if y is not None and (y.size != len(x) or y.shape[:1] != x.shape[:1]):
        raise InputError(f"y has shape {y.shape}, but x has {len(x):,} samples and each needs one label.")
    if like is not None and isinstance(like, ImagePreparation) != (x.ndim > 2):
        wanted = "images" if isinstance(like, ImagePreparation) else "rows of features"
        raise InputError(f"its shape is {x.shape}, but the model was trained on {wanted}.")
    limits.within(len(x), limits.MAX_SAMPLES if x.ndim == 2 else limits.MAX_IMAGES, "samples")
    if x.dtype.kind == "f" and (broken := np.isinf(x) if x.ndim == 2 else ~np.isfinite(x)).any():
        first = np.unravel_index(broken.argmax(), x.shape)
        raise InputError(f"sample {first[0]} holds {x[first]}. Remove or replace NaN pixels and infinite values.")
    preparation: Preparation
    if x.ndim == 2:
        prepared, preparation, notes = _vectors(x, like if isinstance(like, TablePreparation) else None)
    else:
        prepared, preparation, notes = _images(x, image_size, like if isinstance(like, ImagePreparation) else None)
    metadata = pd.DataFrame(index=range(len(x)))
    if y is not None:
        metadata["label"] = pd.Series(y.ravel()).astype("str").fillna("")
    return Dataset(prepared, preparation, row_numbers(len(x)), metadata, None if y is None else "label", notes=notes)


def _vectors(x: NDArray[Any], like: TablePreparation | None) -> tuple[NDArray[Any], TablePreparation, tuple[str, ...]]:
    limits.within(x.shape[1], limits.MAX_COLUMNS, "columns")
    limits.within(x.size, limits.MAX_VALUES, "values")
    if like and len(like.columns) != x.shape[1]:
        raise InputError(f"it has {x.shape[1]} features, but the model was trained on {len(like.columns)}.")
    values = np.asfortranarray(x, dtype=np.float64)
    preparation = like or TablePreparation.fit(values, [f"feature {i}" for i in range(x.shape[1])], named=False)
    empty = int(np.isnan(values).sum())
    notes = (f"Filled {empty:,} NaN values with their column's median.",) if empty else ()
    return preparation.apply(values), preparation, notes


def _images(
    x: NDArray[Any], image_size: int | None, like: ImagePreparation | None
) -> tuple[NDArray[Any], ImagePreparation, tuple[str, ...]]:
    if x.ndim == 3:
        x = x[..., None]
    elif x.shape[3] > 4 and x.shape[1] <= 4:
        x = x.transpose(0, 2, 3, 1)  # channels first, as torch has them
    if x.shape[3] > 4:
        raise InputError(f"its shape is {x.shape}, but images (n, h, w, c) may have at most 4 channels.")
    unit = 255 if x.dtype == np.uint8 else 1
    low, high = float(x.min()) / unit, float(x.max()) / unit
    if like:
        like.check_range(low, high)
    frame = frame_for(x.shape[1], x.shape[2], image_size or limits.IMAGE_SIZE)
    preparation = like or ImagePreparation(x.shape[3], *frame, low, high)
    frame = preparation.height, preparation.width
    limits.within(len(x) * preparation.channels * frame[0] * frame[1], limits.MAX_VALUES, "values after resizing")
    resized = x.shape[1:3] != frame
    prepared = np.empty((len(x), preparation.channels, *frame), dtype=np.float16)
    for start in range(0, len(x), 1000):
        chunk = x[start : start + 1000]
        chunk = np.stack([fit_into(image, *frame) for image in chunk]) if resized else chunk.astype(np.float32)
        prepared[start : start + 1000] = preparation.apply(chunk / unit)
    notes = (f"Resized the images from {x.shape[2]}×{x.shape[1]} to {frame[1]}×{frame[0]}.",) if resized else ()
    return prepared, preparation, notes
