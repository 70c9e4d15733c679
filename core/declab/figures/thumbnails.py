"""Samples as small pictures."""

import base64
import io
import math
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from declab.data.dataset import Dataset
from declab.data.pixels import composite
from declab.figures.style import shortened
from declab.spec.snapshots import Array, watched_samples

_SHEET_SIDE, _SMALLEST_TILE = 1760, 32  # pixels
_MOST_SHARP, _SHARP = 400, 88  # a few samples are worth decoding again, to this many pixels


def mosaic(images: Array, columns: int, gap: int = 0) -> Image.Image:
    """(n, c, h, w) in [0, 1] as one picture of square tiles."""
    n, _, height, width = images.shape
    side, rows = max(height, width) + gap, math.ceil(n / columns)
    pixels = composite(images.transpose(0, 2, 3, 1))
    tiles = np.full((rows * columns, side, side, pixels.shape[3]), 128, dtype=np.uint8)
    margins = [((side - gap - length) // 2, (side - gap - length + 1) // 2) for length in (height, width)]
    tiles[:n, : side - gap, : side - gap] = np.pad(pixels, [(0, 0), *margins, (0, 0)], mode="edge")
    sheet = tiles.reshape(rows, columns, side, side, -1).swapaxes(1, 2).reshape(rows * side, columns * side, -1)
    return Image.fromarray(sheet if sheet.shape[2] == 3 else sheet[..., 0])


def encoded(image: Image.Image, kind: str = "png") -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **({"compress_level": 3} if kind == "png" else {"quality": 85}))
    return buffer.getvalue()


def data_uri(content: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def picture(image: Array) -> str:
    return data_uri(encoded(mosaic(image[None], 1)))


def face(dataset: Dataset, sample: int, original: bool = False) -> str:
    """A sample's picture. Where the network sees pixels, it is those, unless the `original` is asked for."""
    assert dataset.pictures is not None
    if dataset.originals and (original or not dataset.input_is_pixels):
        return data_uri(dataset.originals[sample], "jpeg")
    return picture(dataset.pictures[sample])


@lru_cache(maxsize=8)
def first_sheet(dataset: Dataset) -> dict[str, Any]:
    """That of the watched samples. A browser gets it once."""
    return sample_sheet(dataset, watched_samples(len(dataset)))


def sample_sheet(dataset: Dataset, samples: Array) -> dict[str, Any]:
    """These samples' captions, and their pictures side by side in one."""
    sheet = {
        "of": str(id(dataset)),
        "samples": samples,
        "captions": [shortened(caption, 240) for caption in dataset.captions.iloc[samples]],
        "pictures": dataset.pictures is not None,
        "texts": dataset.texts is not None,
    }
    if dataset.pictures is None or not len(samples):
        return sheet
    columns = math.ceil(math.sqrt(len(samples)))
    images = dataset.pictures[samples]
    if dataset.originals and len(samples) <= _MOST_SHARP:
        opened = (Image.open(io.BytesIO(dataset.originals[sample])).convert("RGB") for sample in samples)
        images = np.array([ImageOps.pad(image, (_SHARP, _SHARP)) for image in opened]).transpose(
            0, 3, 1, 2
        ) / np.float32(255)
    picture, rows = mosaic(images, columns), math.ceil(len(samples) / columns)
    if picture.width > columns * (side := max(_SMALLEST_TILE, _SHEET_SIDE // columns)):
        picture = picture.resize((columns * side, rows * side), Image.Resampling.LANCZOS)
    kind = "png" if picture.mode == "L" else "jpeg"
    return sheet | {"columns": columns, "rows": rows, "image": data_uri(encoded(picture, kind), kind)}
