"""Image files into a Dataset."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import UnidentifiedImageError

from declab.data import limits
from declab.data.dataset import Dataset, listing
from declab.data.files import File, folder_columns, in_natural_order
from declab.data.options import Options
from declab.data.pictures import PHOTO_PREVIEW, PREVIEW, Decoded, Picture, decode, read_picture
from declab.data.pixels import border_colour, frame_for, tame_range
from declab.data.preparation import ImagePreparation
from declab.data.samples import as_photographs, wants_backbone
from declab.errors import InputError

T = TypeVar("T")
Layers = tuple[NDArray[Any], NDArray[Any] | None]  # the colour, multiplied by any opacity, and that opacity
_BIT_DEPTHS = (8, 10, 12, 14, 16, 32)  # cameras fill only the low bits of a 16-bit file


def image_dataset(files: list[File], options: Options) -> Dataset:
    limits.within(len(files), limits.MAX_IMAGES, "images")
    files, like = in_natural_order(files), options.like if isinstance(options.like, ImagePreparation) else None
    attempts = (_attempt(partial(decode, longest=PREVIEW), file) for file in files[:: max(1, len(files) // 25)])
    some = [found for found in attempts if isinstance(found, Decoded)]
    as_photos = wants_backbone([found.pixels[..., : -1 if found.has_alpha else None] for found in some], options)
    channels, height, width = like.sample_shape if like else _typical_shape(some, options.image_size)
    limits.within(len(files) * channels * height * width, limits.MAX_VALUES, "values after resizing")
    decode_one = partial(read_picture, height=height, width=width, longest=PHOTO_PREVIEW if as_photos else PREVIEW)
    with ThreadPoolExecutor(2) as pool:  # decoding releases the GIL; more threads only queue for it
        results = dict(zip((file.name for file in files), pool.map(partial(_attempt, decode_one), files), strict=True))
    read = {name: result for name, result in results.items() if isinstance(result, Picture)}
    failures = {name: result for name, result in results.items() if isinstance(result, str)}
    if not read:
        raise InputError("none of its images can be read. Skipped {!r}: {}".format(*next(iter(failures.items()))))
    layers = {name: _layers(picture) for name, picture in read.items()}
    usual = like.channels if like else Counter(colour.shape[2] for colour, _ in layers.values()).most_common(1)[0][0]
    for name, (colour, _) in layers.items():
        if colour.shape[2] != usual and {colour.shape[2], usual} != {1, 3}:
            failures[name] = f"it has {colour.shape[2]} channels, and {'the model' if like else 'most others'} {usual}."
            del read[name]
    if not read:
        raise InputError(f"its images do not have the {usual} channels that the model was trained on.")
    preparation = like or _fit_preparation(read, layers, usual, height, width)
    opaque = [_flattened(read[name], layers[name], preparation) for name in read]
    low, high, wild = tame_range(np.array([(pixels.min(), pixels.max()) for pixels in opaque], dtype=float))
    if like:
        like.check_like(low, high, like.channels)
    preparation = like or replace(preparation, low=low, high=high)
    x = np.concatenate([preparation.apply(pixels[None]) for pixels in opaque])
    ids, notes = pd.Series(list(read), dtype="str"), _notes(read, layers, preparation)
    if (clipped := wild | [picture.had_hot_pixels for picture in read.values()]).any():
        notes.append(f"Clipped wild pixels in {listing(ids[clipped].tolist())}.")
    notes += [f"Skipped {name!r}: {reason}" for name, reason in failures.items()]
    originals = [picture.preview for picture in read.values()]
    dataset = Dataset(x, preparation, ids, folder_columns(ids), notes=tuple(notes), originals=originals)
    dataset = replace(dataset, traits={"image size": np.sqrt([np.prod(picture.size) for picture in read.values()])})
    return as_photographs(dataset, options) if as_photos else dataset


def _attempt(action: Callable[[bytes], T], file: File) -> T | str:
    """The result, or why there is none."""
    try:
        return action(file.read(limits.MAX_IMAGE_BYTES))
    except UnidentifiedImageError:
        return "it is not a readable image."
    except Exception as error:  # decoders raise every kind of error on a damaged file
        return f"{str(error).rstrip('.')}."


def _typical_shape(some: list[Decoded], image_size: int | None) -> tuple[int, int, int]:
    def shape(pixels: NDArray[Any], has_alpha: bool, size: tuple[int, int], remark: str) -> tuple[int, int, int]:
        is_grey = pixels.shape[2] - has_alpha == 3 and not np.ptp(pixels[..., :3], axis=2).any()
        return 1 if is_grey else pixels.shape[2] - has_alpha, *size

    known = [shape(*found) for found in some]
    channels, height, width = np.median(known or [(1, limits.IMAGE_SIZE, limits.IMAGE_SIZE)], axis=0)
    return int(channels), *frame_for(height, width, image_size or limits.IMAGE_SIZE)


def _layers(picture: Picture) -> Layers:
    if not (picture.is_mask and picture.opaque):
        return picture.pixels, None
    opacity = picture.pixels[..., -1:] / picture.opaque
    return picture.pixels[..., :-1], opacity if opacity.min() < 0.999 else None


def _fit_preparation(
    read: dict[str, Picture], layers: dict[str, Layers], channels: int, height: int, width: int
) -> ImagePreparation:
    """All but its range."""
    if channels in (1, 3):
        channels = 3 if any(np.ptp(layers[name][0], axis=2).any() for name in read) else 1
    whites = []
    for depth in ("integer", "float"):
        peaks = [(0, layers[name][0].max()) for name, picture in read.items() if picture.depth == depth]
        peak = tame_range(np.array(peaks, dtype=float))[1] if peaks else 65535
        whites.append(float(1 if peak <= 1 else next((2**bits - 1 for bits in _BIT_DEPTHS if peak < 2**bits), peak)))
    preparation = ImagePreparation(channels, height, width, deep_white=whites[0], float_white=whites[1])
    clear = {name: opacity for name in read if (opacity := layers[name][1]) is not None}
    if not clear:
        return preparation
    # Match the ground of the opaque images if most are; else take the one that the content stands out from.
    on_black = {name: _flattened(read[name], layers[name], preparation) for name in read}
    brightness = sum(on_black[name].mean() for name in clear) / (sum(each.mean() for each in clear.values()) or 1)
    grounds = [border_colour(pixels).mean() for name, pixels in on_black.items() if name not in clear]
    ground = np.median(grounds) if len(grounds) >= len(clear) / 4 else brightness < 0.5
    return replace(preparation, background=float(ground))


def _flattened(picture: Picture, layers: Layers, preparation: ImagePreparation) -> NDArray[Any]:
    whites = {
        "8-bit": 255,
        "integer": preparation.deep_white,
        "float": preparation.float_white or preparation.deep_white,
    }
    colour, opacity = layers[0] / whites[picture.depth], layers[1]
    return colour if opacity is None else colour + (1 - opacity) * preparation.background


def _notes(read: dict[str, Picture], layers: dict[str, Layers], preparation: ImagePreparation) -> list[str]:
    frame, counts = (preparation.height, preparation.width), Counter[str]()
    for name, picture in read.items():
        counts[f"Resized {{}} images to fit {frame[1]}×{frame[0]}, keeping their proportions."] += picture.size != frame
        counts["Read {} images of more than 8 bits, all on one scale."] += picture.depth != "8-bit"
        counts["Filled in the transparent ground of {} images."] += layers[name][1] is not None
        counts[picture.remark] += 1
    return [text.format(f"{count:,}") for text, count in counts.items() if text and count]
