"""A folder or ZIP of image files into a Dataset."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import TypeVar

import numpy as np
import pandas as pd
from PIL import UnidentifiedImageError

from declab.data import limits, pictures, sheets
from declab.data.archives import Files
from declab.data.dataset import Dataset, listing
from declab.data.pictures import Picture
from declab.data.preparation import ImagePreparation, Preparation, TablePreparation
from declab.data.resizing import border_colour, frame_for
from declab.errors import InputError

T = TypeVar("T")
_BIT_DEPTHS = (8, 10, 12, 14, 16, 32)  # cameras fill only the low bits of a 16-bit file


def image_dataset(files: Files, image_size: int | None = None, like: Preparation | None = None) -> Dataset:
    if isinstance(like, TablePreparation):
        raise InputError("it holds images, but the model was trained on a table.")
    names = [name for name in files if name.lower().endswith(pictures.SUFFIXES)]
    if not names:
        raise InputError(f"it holds no images. Their names must end in {', '.join(pictures.SUFFIXES)}.")
    limits.within(len(names), limits.MAX_IMAGES, "images")
    height, width = (like.height, like.width) if like else _typical_frame(files, names, image_size)
    limits.within(len(names) * height * width, limits.MAX_VALUES, "pixels after resizing")
    decode = partial(pictures.read_picture, height=height, width=width)
    with ThreadPoolExecutor(2) as pool:  # decoding releases the GIL; more threads only queue for it
        results = dict(zip(names, pool.map(lambda name: _attempt(decode, files[name]), names), strict=True))
    read = {name: result for name, result in results.items() if isinstance(result, Picture)}
    failures = [f"Skipped {name!r}: {result}" for name, result in results.items() if isinstance(result, str)]
    if not read:
        raise InputError(f"none of its images can be read. {failures[0]}")
    images = list(read.values())
    preparation = like or _fit_preparation(images, height, width)
    if like:
        like.check_range(*_extremes(images, like))
    x = np.concatenate([preparation.apply(_opaque(image, preparation)[None]) for image in images])
    others = [name for name in files if name not in results and not name.lower().endswith(sheets.SUFFIXES)]
    notes = [*_notes(read, preparation), *([f"Left out other files: {listing(others)}."] if others else []), *failures]
    metadata = pd.DataFrame({"folder": [name.rpartition("/")[0] for name in read]}, dtype="str")
    if len({PurePosixPath(folder).parts[:1] for folder in metadata["folder"]}) not in (1, metadata["folder"].nunique()):
        metadata["top folder"] = metadata["folder"].str.split("/").str[0]
    ids = pd.Series(list(read), dtype="str")
    return Dataset(x, preparation, ids, metadata, notes=tuple(notes), originals=[image.preview for image in images])


def _attempt(action: Callable[[bytes], T], read: Callable[[], bytes]) -> T | str:
    """The result, or why there is none."""
    try:
        return action(read())
    except UnidentifiedImageError:
        return "it is not a readable image."
    except Exception as error:  # decoders raise every kind of error on a damaged file
        return f"{str(error).rstrip('.')}."


def _typical_frame(files: Files, names: list[str], image_size: int | None) -> tuple[int, int]:
    sizes = [_attempt(pictures.upright_size, files[name]) for name in names[:: max(1, len(names) // 100)]]
    known = [size for size in sizes if not isinstance(size, str)] or [(limits.IMAGE_SIZE, limits.IMAGE_SIZE)]
    height, width = np.median(known, axis=0)
    return frame_for(height, width, image_size or limits.IMAGE_SIZE)


def _fit_preparation(images: list[Picture], height: int, width: int) -> ImagePreparation:
    coloured = any(image.colour.shape[2] > 1 and np.ptp(image.colour, axis=2).max() > 0 for image in images)
    peak = max((image.peak for image in images if image.deep), default=65535)
    white = 1 if peak <= 1 else next((2**bits - 1 for bits in _BIT_DEPTHS if peak < 2**bits), peak)
    preparation = ImagePreparation(3 if coloured else 1, height, width, deep_white=float(white))
    if clear := [(image.colour, image.opacity) for image in images if image.opacity is not None]:
        # Match the ground of the opaque images if most are; else take the one that the content stands out from.
        opaque = [_opaque(image, preparation) for image in images if image.opacity is None]
        brightness = sum(colour.mean() for colour, _ in clear) / (sum(opacity.mean() for _, opacity in clear) or 1)
        grounds = [border_colour(image).mean() for image in opaque] if len(opaque) >= len(clear) / 4 else []
        preparation = replace(preparation, background=float(np.median(grounds or [float(brightness < 0.5)])))
    low, high = _extremes(images, preparation)
    return replace(preparation, low=low, high=high)


def _extremes(images: list[Picture], preparation: ImagePreparation) -> tuple[float, float]:
    extremes = [(pixels.min(), pixels.max()) for pixels in (_opaque(image, preparation) for image in images)]
    return float(np.min(extremes)), float(np.max(extremes))


def _opaque(image: Picture, preparation: ImagePreparation) -> np.ndarray:
    colour = image.colour / preparation.deep_white if image.deep else image.colour
    return colour if image.opacity is None else colour + (1 - image.opacity) * preparation.background


def _notes(read: dict[str, Picture], preparation: ImagePreparation) -> list[str]:
    frame, images = (preparation.height, preparation.width), read.values()
    counts = {
        f"Resized {{}} images to fit {frame[1]}×{frame[0]}, keeping their proportions.": sum(
            image.size != frame for image in images
        ),
        f"Read {{}} images of more than 8 bits, with {preparation.deep_white:g} as white.": sum(
            image.deep for image in images
        ),
        "Filled in the transparent ground of {} images.": sum(image.opacity is not None for image in images),
        "Read only the first page of {} TIFF stacks.": sum(image.pages > 1 for image in images),
    }
    return [text.format(f"{count:,}") for text, count in counts.items() if count]
