"""The ways to colour a map's points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from declab.figures.style import GREY, cluster_title, colour, plain
from declab.spec.snapshots import Array

_SHADES = 32
_LOW_TO_HIGH = ("#b9c0cc", "#f2b600", "#e5484d", "#8a2be2")
_UNSURE_TO_SURE = ("#e5484d", "#f2b600", "#3b82f6")


@dataclass(frozen=True)
class Colouring:
    codes: Array  # for each point, its place in the palette
    palette: Sequence[str]
    meanings: Sequence[str]  # of each colour, for the tip under the pointer
    named: Sequence[str] = ()  # the classes, if it shows such, to be written on the map
    key: str = ""  # HTML that explains a scale

    def of(self, points: Array) -> "Colouring":
        return replace(self, codes=self.codes[points])

    @property
    def is_own(self) -> bool:
        """Whether its colours could be mistaken for the clusters'."""
        return bool(self.named or self.key)


def uncoloured(count: int) -> Colouring:
    return Colouring(np.zeros(count, int), [GREY], [""])


def by_clusters(labels: Array, k: int, names: Mapping[int, str] | None = None) -> Colouring:
    """-1 is a sample that was set aside."""
    titles = [cluster_title(cluster, names) for cluster in range(k)]
    return Colouring(labels.astype(int) + 1, [colour(cluster) for cluster in range(-1, k)], ["set aside", *titles])


def by_classes(codes: Array, names: Sequence[str], column: str) -> Colouring:
    """-1 is an empty value."""
    meanings = ["", *(f"{column}: {name}" for name in names)]
    return Colouring(codes + 1, [colour(code) for code in range(-1, len(names))], meanings, named=names)


def by_confidence(confidence: Array, k: int) -> Colouring:
    return _scale(confidence, "largest q", 1 / k, 1, _UNSURE_TO_SURE, ".0%")


def by_values(values: Array, title: str) -> Colouring:
    """The scale leaves out the extreme hundredth at each end, so that one wild value does not wash out the rest."""
    known = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    low, high = np.percentile(known, [1, 99])
    return _scale(values, title, *((low, high) if high > low else (known.min(), known.max())), _LOW_TO_HIGH, ".3g")


def _scale(values: Array, title: str, low: float, high: float, stops: Sequence[str], number: str) -> Colouring:
    shares, channels = np.linspace(0, 1, _SHADES), np.array([list(bytes.fromhex(stop[1:])) for stop in stops])
    shades = np.array([np.interp(shares, np.linspace(0, 1, len(stops)), channel) for channel in channels.T]).T
    codes = 1 + np.round((_SHADES - 1) * ((values - low) / (high - low or 1)).clip(0, 1))
    bar = f'<span class="scale" style="background:linear-gradient(90deg,{",".join(stops)})"></span>'
    return Colouring(
        np.nan_to_num(codes).astype(int),
        [GREY, *(f"#{bytes(shade).hex()}" for shade in shades.round().astype(np.uint8))],
        ["", *(f"{title} ≈ {low + share * (high - low):{number}}" for share in shares)],
        key=f"<span>{plain(title, 30)} {low:{number}} {bar} {high:{number}}</span>",
    )
