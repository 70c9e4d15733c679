"""Fitting images of any size into the network's frame."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image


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
