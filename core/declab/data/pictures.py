"""One image file into pixels."""

import io
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from declab.data import limits
from declab.data.pixels import composite, fit_into, frame_for, without_hot_pixels
from declab.data.tiffs import is_tiff, read_tiff

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "PPM", "JPEG2000", "AVIF")
PREVIEW = 128  # the longer side of the JPEG that is kept of each image
PHOTO_PREVIEW = 300  # the same for photographs, which the backbone reads


class Decoded(NamedTuple):
    pixels: NDArray[Any]  # (h, w, c), upright, in the file's own type
    has_alpha: bool  # whether the file says that the last channel is opacity
    size: tuple[int, int]  # the file's height and width
    remark: str = ""  # what was done to it, with {} for a number of images


@dataclass(frozen=True)
class Picture:
    pixels: NDArray[np.float32]  # (h, w, c), in the file's own values
    opaque: float | None  # the last channel's value where nothing shows through, if it is opacity
    is_mask: bool  # whether that channel also looks like opacity; a TIFF's fourth dye is often marked as alpha
    depth: Literal["8-bit", "integer", "float"]
    size: tuple[int, int]
    remark: str
    had_hot_pixels: bool
    preview: bytes


def read_picture(content: bytes, height: int, width: int, longest: int) -> Picture:
    pixels, has_alpha, size, remark = decode(content, longest)
    depth: Any = "8-bit" if pixels.dtype == np.uint8 else "float" if pixels.dtype.kind == "f" else "integer"
    if depth == "float" and not (finite := np.isfinite(pixels)).all():
        pixels, remark = np.where(finite, pixels, pixels[finite].min()), "Filled in the NaN pixels of {} images."
    opaque = (1.0 if depth == "float" else float(np.iinfo(pixels.dtype).max)) if has_alpha else None
    alpha = pixels[..., -1]
    is_mask = has_alpha and (
        not is_tiff(content) or ((alpha == opaque).any() and np.isin(alpha, (0, opaque or 0)).mean() > 0.7)
    )
    (pixels,), (had_hot,) = (
        ([pixels], [False]) if is_mask or pixels.shape[:2] != size else without_hot_pixels(pixels[None])
    )
    if max(pixels.shape[:2]) > longest:
        pixels = fit_into(pixels, *frame_for(pixels.shape[0], pixels.shape[1], longest))
    colour = pixels[..., : -1 if is_mask else None].astype(np.float32)
    shown = colour / 255 if depth == "8-bit" else (colour - colour.min()) / (np.ptp(colour) or 1)
    if is_mask and opaque:
        opacity = pixels[..., -1:].astype(np.float32) / opaque
        shown, pixels = shown * opacity + 0.5 * (1 - opacity), np.dstack([colour * opacity, pixels[..., -1]])
    return Picture(
        fit_into(pixels, height, width), opaque, bool(is_mask), depth, size, remark, bool(had_hot), jpeg(shown)
    )


def jpeg(pixels: NDArray[Any]) -> bytes:
    """Of (h, w, c) in [0, 1]. A small image keeps nearly all its detail, since a backbone will enlarge it."""
    content, shown = io.BytesIO(), composite(pixels)
    quality = {"quality": 100, "subsampling": 0} if max(pixels.shape[:2]) <= 64 else {"quality": 90}
    Image.fromarray(shown if shown.shape[2] == 3 else shown[..., 0]).save(content, "JPEG", **quality)
    return content.getvalue()


def decode(content: bytes, longest: int) -> Decoded:
    """An image of 8 bits may come shrunk, to `longest` on its longer side."""
    if is_tiff(content):
        pixels, has_alpha, remark = read_tiff(content)
        return Decoded(pixels, has_alpha, pixels.shape[:2], remark)
    image: Any = Image.open(io.BytesIO(content), formats=_FORMATS)
    limits.within(image.width * image.height, limits.MAX_IMAGE_PIXELS, "pixels")
    size = image.height, image.width
    if image.format == "JPEG2000" or (image.format == "PNG" and ";16" in str(image.tile[0].args)):
        import imagecodecs  # Pillow keeps only the high byte of 16-bit colour

        pixels = np.atleast_3d(
            (imagecodecs.png_decode if image.format == "PNG" else imagecodecs.jpeg2k_decode)(content)
        )
        return Decoded(pixels, pixels.shape[2] in (2, 4), size)
    # Pillow would read a whole PNG to look for EXIF that is not in its header.
    if "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation, 1) > 4:
        size = size[::-1]
    image.draft(None, (2 * longest, 2 * longest))
    ImageOps.exif_transpose(image, in_place=True)
    if not image.mode.startswith(("I", "F")):
        image = image.convert("RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB")
        image.thumbnail((longest, longest), Image.Resampling.BILINEAR)
    return Decoded(np.atleast_3d(np.asarray(image)), image.mode == "RGBA", size)
