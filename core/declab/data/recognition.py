"""What kind of data this is, judged from a few of its samples. This is all that `features="auto"` does."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from declab.data.pixels import border_colour
from declab.data.preparation import share_one_range

_FEWEST_GENES = 200
_FEWEST_DIMENSIONS = 48


def vector_kind(values: Any, columns: Sequence[str] | None, from_lists: bool) -> str:
    """counts, embedding or raw."""
    if values.shape[1] < _FEWEST_DIMENSIONS:
        return "raw"
    sample = values[:: max(1, values.shape[0] // 300)]
    sample = np.nan_to_num(sample.toarray() if hasattr(sample, "toarray") else sample).astype(np.float32)
    filled = sample[sample != 0]
    if (filled % 1 == 0).all():
        # Most genes are absent from a cell or seen once, and a few are seen very often. Pixels are not like that.
        amounts = np.bincount(filled.clip(0, 1000).astype(int), minlength=2)
        has_tail = not amounts[0] and amounts.argmax() == 1 and len(amounts) > 5
        return "counts" if values.shape[1] >= _FEWEST_GENES and has_tail and len(filled) < 0.9 * sample.size else "raw"
    if from_lists:
        return "embedding"
    spreads, lengths = np.quantile(sample.std(axis=0), [0.1, 0.9]), np.linalg.norm(sample, axis=1)
    only_numbered = len({re.sub(r"\d+", "", name) for name in columns or [""]}) == 1
    one_unit = spreads[1] < 10 * spreads[0] and not share_one_range(sample.min(axis=0), sample.max(axis=0))
    # Spectra and curves are numbered too, but each of their values is like the next, and their size matters.
    centred = sample - sample.mean(axis=0)
    is_smooth = (centred[:, 1:] * centred[:, :-1]).sum() > 0.3 * np.square(centred).sum()
    return "embedding" if only_numbered and one_unit and not is_smooth and lengths.std() < lengths.mean() / 2 else "raw"


def words_per_text(texts: pd.Series) -> float:
    """The median, with two Chinese, Japanese or Thai characters as a word."""
    known = texts[texts != ""].str[:500]
    unspaced = known.str.count("[\u0e00-\u0e7f\u3040-\u9fff]") / 2
    spaced = known.map(lambda text: len(re.findall(r"(?<!\S)\W*[^\W\d_]{2,}\W*(?!\S)", text)))
    return float(np.median(spaced + unspaced)) if len(known) else 0.0


def are_photographs(images: Sequence[NDArray[Any]]) -> bool:
    """Of a few (h, w, c) images. Glyphs, drawings, tiny objects, noise and microscope data are not."""
    return 2 * sum(map(_is_photograph, images)) > len(images)


def _is_photograph(image: NDArray[Any]) -> bool:
    is_usual = image.dtype == np.uint8 or (image.dtype.kind == "f" and image.shape[2] == 3)
    if not is_usual or image.shape[2] not in (1, 3) or min(image.shape[:2]) < 20 or max(image.shape[:2]) < 32:
        return False
    pixels = image.astype(np.float32)
    centred = pixels.mean(axis=2) - pixels.mean()
    is_noise = not (centred[:, 1:] * centred[:, :-1]).sum() > 0.6 * np.square(centred).sum()
    has_detail = (np.abs(np.diff(np.diff(centred, axis=0), axis=1)) > 0.005 * np.ptp(pixels)).mean() > 0.15
    if is_noise or not has_detail:
        return False
    contrast = np.abs(pixels - border_colour(pixels)).max(axis=2)
    ground = contrast < 0.1 * np.ptp(pixels)
    if np.concatenate([ground[0], ground[-1], ground[:, 0], ground[:, -1]]).mean() < 0.7:
        return True
    ink = (contrast > 0.75 * contrast.max()).mean()
    is_glyph = ground.mean() + ink > 0.8 and ink > 0.35 * (1 - ground.mean())
    is_tiny = max(image.shape[:2]) <= 64 and ground.mean() > 0.65
    return not (is_glyph or is_tiny)
