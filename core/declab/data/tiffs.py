"""TIFF files, the stacks of ImageJ and OME included."""

import io
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from declab.data import limits

_MOST_UNNAMED_CHANNELS = 8  # pages that do not say what they are count as channels up to here, and else as depths
_MIN_IS_WHITE, _PALETTE, _CMYK = 0, 3, 5


def is_tiff(content: bytes) -> bool:
    return content[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def read_tiff(content: bytes) -> tuple[NDArray[Any], bool, str]:
    """(h, w, c), whether the last channel is marked as opacity, and what was done with any other axes."""
    import tifffile

    with tifffile.TiffFile(io.BytesIO(content)) as file:
        # Writers that append a page at a time leave a series for each.
        alike = [
            series
            for series in file.series
            if (series.shape, series.dtype) == (file.series[0].shape, file.series[0].dtype)
        ]
        series, page = alike[0], alike[0].keyframe
        alike = alike if series.ndim == 2 and not file.is_ome else alike[:1]
        limits.within(page.imagelength * page.imagewidth, limits.MAX_IMAGE_PIXELS, "pixels")
        limits.within(len(alike) * math.prod(series.shape), limits.MAX_VALUES, "values")
        pixels, remark = _channels_last(np.stack([each.asarray() for each in alike]), "Q" + series.axes)
        if pixels.dtype == bool or (page.bitspersample in (2, 4) and page.photometric != _PALETTE):
            pixels = pixels.astype(np.uint8) * (255 // (2**page.bitspersample - 1))
        if page.photometric == _PALETTE and pixels.shape[2] == 1 and not file.is_imagej:  # ImageJ's is only for show
            colours = page.colormap.T
            pixels = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)[pixels[..., 0]]
        elif page.photometric in (_MIN_IS_WHITE, _CMYK) and pixels.dtype.kind == "u":
            pixels = (
                white := np.iinfo(pixels.dtype).max if pixels.itemsize == 1 else 2**page.bitspersample - 1
            ) - pixels
            if page.photometric == _CMYK:
                pixels = (pixels[..., :3] * (pixels[..., 3:4] / white)).astype(pixels.dtype)
        has_alpha = any(page.extrasamples) and pixels.shape[2] in (2, 4)
        return _upright(pixels, int(page.tags.valueof("Orientation", 1))), has_alpha, remark


def _channels_last(pixels: NDArray[Any], axes: str) -> tuple[NDArray[Any], str]:
    if axes == "QQYX" and pixels.shape[3] <= _MOST_UNNAMED_CHANNELS < pixels.shape[1]:
        axes = "QYXC"  # an array that was saved as it stood
    remark, channels = "", []
    for axis, (name, length) in enumerate(zip(axes, pixels.shape, strict=True)):
        if name in "CSE" or (length == 1 and name not in "YX"):
            channels.append(axis)
        elif name in "QI" and length <= _MOST_UNNAMED_CHANNELS and not set(axes) & set("CS"):
            channels.append(axis)
            remark = "Read the pages of {} TIFF stacks as channels."
        elif name not in "YX":
            channels.append(axis)
            is_depth = name in "ZQI"
            pixels = pixels.max(axis=axis, keepdims=True) if is_depth else pixels.take([0], axis=axis)
            remark = (
                "Took each pixel's brightest depth in {} TIFF stacks."
                if is_depth
                else "Read only the first frame of {} TIFF series."
            )
    pixels = pixels.transpose(axes.index("Y"), axes.index("X"), *channels)
    limits.within(math.prod(pixels.shape[2:]), limits.MAX_CHANNELS, "channels")
    return pixels.reshape(*pixels.shape[:2], -1), remark


def _upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    """TIFF's eight orientations: the last four swap rows and columns, and each four mirror in the same ways."""
    pixels = pixels.swapaxes(0, 1) if orientation > 4 else pixels
    return np.flip(pixels, ((), (1,), (0, 1), (0,))[(orientation - 1) % 4])
