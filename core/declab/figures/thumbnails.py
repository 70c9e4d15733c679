"""Samples as small pictures."""

import base64
import io
import math
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from declab.data.dataset import Dataset
from declab.data.pixels import composite
from declab.spec.snapshots import Array, watched_samples

_TILE = 32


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


def face(dataset: Dataset, sample: int) -> str:
    """The best picture that there is of a sample."""
    assert dataset.pictures is not None
    if dataset.originals and not dataset.input_is_pixels:
        return data_uri(dataset.originals[sample], "jpeg")
    return picture(dataset.pictures[sample])


@lru_cache(maxsize=8)
def sample_sheet(dataset: Dataset) -> dict[str, Any]:
    """The watched samples' ids, and their pictures on one square sheet. The browser gets it once."""
    watched = watched_samples(len(dataset))
    ids = [name if len(name) <= 80 else "…" + name[-79:] for name in dataset.ids.iloc[watched]]
    if dataset.texts is not None:
        return {"ids": [text if len(text) <= 240 else text[:239] + "…" for text in dataset.texts.iloc[watched]]}
    if dataset.pictures is None:
        return {"ids": ids}
    columns = math.ceil(math.sqrt(len(watched)))
    images = dataset.pictures[np.resize(watched, columns**2)]
    sheet = mosaic(images, columns)
    sheet.thumbnail((columns * _TILE, columns * _TILE))
    kind = "png" if len(content := encoded(sheet)) < 1_200_000 else "jpeg"
    return {"ids": ids, "columns": columns, "image": data_uri(content if kind == "png" else encoded(sheet, kind), kind)}
