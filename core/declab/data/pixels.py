"""Fitting images into the network's frame, taming their wild pixels, and showing their channels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_WILD = 5  # how many times the others' range a pixel must lie outside it
_DYES = np.array([[0, 1, 0], [1, 0, 1], [0, 0.5, 1], [1, 0.7, 0], [1, 0, 0], [0, 1, 1], [0.7, 0.7, 0.7]], np.float32)


def frame_for(height: float, width: float, longest: int) -> tuple[int, int]:
    """The same shape, with its longer side from 16 to `longest`. Below 16 pixels, any shift would blur the picture."""
    factor = min(longest, max(16, height, width)) / max(height, width)
    return max(1, round(height * factor)), max(1, round(width * factor))


def fit_into(image: NDArray[Any], height: int, width: int) -> NDArray[np.float32]:
    """Scales (h, w, c) without distorting it, and pads it with the colour of its own border."""
    factor = min(height / image.shape[0], width / image.shape[1])
    rows, columns = max(1, round(image.shape[0] * factor)), max(1, round(image.shape[1] * factor))
    if (rows, columns) != image.shape[:2]:
        planes = (Image.fromarray(plane.astype(np.float32)) for plane in image.transpose(2, 0, 1))
        image = np.dstack([np.asarray(plane.resize((columns, rows), Image.Resampling.BILINEAR)) for plane in planes])
    if (rows, columns) == (height, width):
        return image.astype(np.float32)
    framed = np.empty((height, width, image.shape[2]), dtype=np.float32)
    framed[:] = border_colour(image)
    top, left = (height - rows) // 2, (width - columns) // 2
    framed[top : top + rows, left : left + columns] = image
    return framed


def border_colour(image: NDArray[Any]) -> NDArray[Any]:
    border = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    return np.asarray(np.sort(border, axis=0)[len(border) // 2])


def without_hot_pixels(images: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Clips the few pixels of (n, h, w, c) that dwarf the rest of their image. Also says which images had any."""
    flat = images.reshape(len(images), -1)
    low, high = flat.min(axis=1).astype(np.float64), flat.max(axis=1).astype(np.float64)
    towering = flat > (low + (high - low) / (1 + _WILD)).astype(np.float32)[:, None]
    hot = np.count_nonzero(towering, axis=1) <= images.shape[3] * (2 + flat.shape[1] // images.shape[3] // 20_000)
    rest = np.where(towering[hot], low[hot, None], flat[hot]).max(axis=1)
    hot[hot], rest = rest > low[hot], rest[rest > low[hot]]  # a dot on a blank ground is the picture
    if hot.any():
        flat = flat.copy()
        flat[hot] = np.minimum(flat[hot], rest[:, None])
    return flat.reshape(images.shape), hot


def tame_range(extremes: NDArray[np.float64]) -> tuple[float, float, NDArray[np.bool_]]:
    """From each image's lowest and highest value, those of the set without its few wild images, and which they are."""
    few = max(1, len(extremes) // 100) if len(extremes) >= 10 else 0
    low, high = np.sort(extremes[:, 0])[few], np.sort(extremes[:, 1])[-1 - few]
    reach = _WILD * (high - low) or np.inf
    wild = (extremes[:, 0] < low - reach) | (extremes[:, 1] > high + reach)
    return float(extremes[~wild].min()), float(extremes[~wild].max()), wild


def composite(pixels: NDArray[Any]) -> NDArray[np.uint8]:
    """(…, c) in [0, 1] as 8-bit grey or RGB. Any other number of channels is shown with a colour for each."""
    pixels, channels = pixels.astype(np.float32).clip(0, 1), pixels.shape[-1]
    if channels not in (1, 3):
        dyes = np.resize(_DYES, (channels, 3))
        pixels = (pixels @ (dyes / np.sqrt(dyes.sum(axis=0).clip(1)))).clip(0, 1)
    return np.asarray(pixels * 255 + 0.5, dtype=np.uint8)
