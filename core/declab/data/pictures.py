"""One image file into pixels."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from declab.data import limits
from declab.data.resizing import fit_into, frame_for

SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pgm", ".ppm", ".jp2", ".avif")
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM", "JPEG2000", "AVIF")
_PREVIEW = 128


@dataclass(frozen=True)
class Picture:
    colour: NDArray[Any]  # (h, w, 1 or 3), multiplied by the opacity; 8-bit values divided by 255
    opacity: NDArray[Any] | None  # (h, w, 1), if any of the image is see-through
    deep: bool  # more than 8 bits, so the values are the file's own
    peak: float
    size: tuple[int, int]  # the file's height and width
    pages: int
    preview: bytes


def upright_size(content: bytes) -> tuple[int, int]:
    return _upright_size(_open(content))


def read_picture(content: bytes, height: int, width: int) -> Picture:
    image = _open(content)
    size, pages = _upright_size(image), getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    deep = _deep_pixels(image, content)
    fitted: NDArray[Any]
    if deep is None:
        image.draft(None, (2 * _PREVIEW, 2 * _PREVIEW))
        ImageOps.exif_transpose(image, in_place=True)
        see_through = image.has_transparency_data
        shown = image.convert("RGBA" if see_through else "L" if image.mode in ("1", "L") else "RGB")
        shown.thumbnail((_PREVIEW, _PREVIEW), Image.Resampling.BILINEAR)
        pixels = np.atleast_3d(np.asarray(shown.convert("RGBa") if see_through else shown))
        fitted, peak = fit_into(pixels, height, width) / 255, 1.0
        if see_through:
            shown = Image.alpha_composite(Image.new("RGBA", shown.size, "grey"), shown).convert("RGB")
    else:
        if not np.isfinite(deep).all():
            raise ValueError("it has NaN or infinite pixels")
        small = fit_into(deep, *frame_for(deep.shape[0], deep.shape[1], _PREVIEW))
        fitted, peak = fit_into(small, height, width), float(deep.max())
        stretched = ((small - small.min()) * (255 / (np.ptp(small) or 1))).astype(np.uint8)
        shown = Image.fromarray(stretched if stretched.shape[2] == 3 else stretched[..., 0])
    preview = io.BytesIO()
    shown.save(preview, "JPEG", quality=88)
    opacity = fitted[..., 3:] if fitted.shape[2] == 4 and fitted[..., 3].min() < 0.999 else None
    return Picture(fitted[..., :3], opacity, deep is not None, peak, size, pages, preview.getvalue())


def _open(content: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(content), formats=_FORMATS)
    limits.within(image.width * image.height, limits.MAX_IMAGE_PIXELS, "pixels")
    return image


def _upright_size(image: Image.Image) -> tuple[int, int]:
    # Pillow reports a TIFF's size already turned, and reads a whole PNG to look for EXIF that is not in its header.
    turned = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation, 1) > 4
    return (image.width, image.height) if turned else (image.height, image.width)


def _deep_pixels(image: Any, content: bytes) -> NDArray[Any] | None:
    """The values of an image of more than 8 bits, (h, w, 1 or 3). Pillow's conversions would clip them."""
    if image.mode.startswith(("I", "F")):
        return np.atleast_3d(np.asarray(ImageOps.exif_transpose(image)))
    deep_png = image.format == "PNG" and ";16" in str(image.tile[0].args)
    if not (deep_png or (image.format == "TIFF" and max(image.tag_v2.get(ExifTags.Base.BitsPerSample, (1,))) > 8)):
        return None
    import imagecodecs  # Pillow keeps only the high byte of 16-bit colour

    pixels = imagecodecs.png_decode(content) if deep_png else imagecodecs.tiff_decode(content)
    if pixels.shape[:2] != (image.height, image.width) and pixels.shape[0] <= 4:
        pixels = pixels.transpose(1, 2, 0)  # one plane per channel
    return np.asarray(pixels[..., : 3 if pixels.shape[2] > 2 else 1])
