"""What is learnt about the data before training, and applied unchanged to new samples."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from declab.errors import InputError

_SHARED_UNIT_COLUMNS = 32
_WILD_PIXEL = 1  # how far outside [0, 1] a pixel may lie
_WILD = 10  # how many times the others' range a value must lie outside it


@dataclass(frozen=True, kw_only=True)
class VectorPreparation:
    """Which columns new data must have."""

    features: ClassVar[str]
    columns: list[str]
    named: bool = True  # False for plain arrays, whose columns go by position
    id_column: str | None = None
    expanded: dict[str, list[str]] = field(default_factory=dict)  # the columns made from one of lists or words

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return (len(self.columns),)


@dataclass(frozen=True, kw_only=True)
class TablePreparation(VectorPreparation):
    """Empty cells get the column's median, and each column becomes (value − centre) / spread, within its bounds."""

    features = "raw"
    fill: list[float]
    centre: list[float]
    spread: list[float]
    bounds: list[list[float]] | None = None  # the columns' floors and ceilings, beyond which values are wild

    @classmethod
    def fit(cls, values: NDArray[np.float64], columns: list[str], **details: Any) -> "TablePreparation":
        at_once = max(1, 1_000_000 // max(1, len(values)))
        parts = [_statistics(values[:, start : start + at_once]) for start in range(0, len(columns), at_once)]
        fill, centre, spread, low, high, floor, ceiling = np.concatenate(parts, axis=1)
        if (huge := np.maximum(-low, high) > 1e150).any():
            raise InputError(f"column {columns[huge.argmax()]!r} holds values that are too large to work with.")
        # Many columns with one range are pixels or the like; scaling each alone would blow up the near-empty ones.
        if share_one_range(low, high):
            spread[:] = np.sqrt(np.mean(np.square(spread)))
            floor, ceiling = np.minimum(floor, low.min()), np.maximum(ceiling, high.max())
        bounds = [floor.tolist(), ceiling.tolist()]
        return cls(
            columns=columns,
            fill=fill.tolist(),
            centre=centre.tolist(),
            spread=spread.tolist(),
            bounds=bounds,
            **details,
        )

    def is_wild(self, values: NDArray[np.float64]) -> NDArray[np.bool_]:
        floor, ceiling = self.bounds or (-np.inf, np.inf)
        return np.asarray((values < floor) | (values > ceiling))

    def apply(self, values: NDArray[np.float64]) -> NDArray[np.float32]:
        spread = np.where(self.spread, self.spread, np.inf)  # a column that was constant stays at 0
        fill, centre, (floor, ceiling) = (
            np.array(self.fill),
            np.array(self.centre),
            np.array(self.bounds or (-np.inf, np.inf)),
        )
        x, at_once = np.empty(values.shape, dtype=np.float32), max(1, 500_000 // values.shape[1])
        for start in range(0, len(x), at_once):
            rows = values[start : start + at_once].clip(floor, ceiling)
            x[start : start + at_once] = ((np.where(np.isnan(rows), fill, rows) - centre) / spread).clip(-1e6, 1e6)
        return x

    def restore(self, x: NDArray[Any]) -> NDArray[np.float64]:
        """Back in the columns' own units."""
        return np.asarray(x * np.array(self.spread) + self.centre, dtype=np.float64)


def share_one_range(low: NDArray[Any], high: NDArray[Any]) -> bool:
    commonest = np.unique(np.c_[low, high], axis=0, return_counts=True)[1].max()
    return bool(len(low) >= _SHARED_UNIT_COLUMNS and commonest > len(low) / 2)


@np.errstate(all="ignore")
def _statistics(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each column's median, mean, spread, lowest and highest value, floor and ceiling."""
    known = (~np.isnan(values)).sum(axis=0)
    ranked = np.nan_to_num(np.sort(values, axis=0))  # the empty cells come last

    def at(ranks: Any) -> NDArray[np.float64]:
        return np.take_along_axis(ranked, np.clip(ranks, 0, np.maximum(known - 1, 0))[None], axis=0).ravel()

    few = np.where(known >= 10, np.maximum(1, known // 100), 0)  # at each end
    low, high = at(few), at(known - 1 - few)
    usual = np.where((high > low) & (few > 0), high - low, 1e150)
    floor = np.where(at(0 * few) < low - _WILD * usual, low - usual / 4, low - _WILD * usual)
    ceiling = np.where(at(known - 1) > high + _WILD * usual, high + usual / 4, high + _WILD * usual)
    tame, count = values.clip(floor, ceiling), np.maximum(known, 1)
    centre = np.nansum(tame, axis=0) / count
    spread = np.where(at(known - 1) > at(0 * few), np.sqrt(np.nansum(np.square(tame - centre), axis=0) / count), 0)
    return np.array(
        [(at((known - 1) // 2) + at(known // 2)) / 2, centre, spread, at(0 * few), at(known - 1), floor, ceiling]
    )


@dataclass(frozen=True, kw_only=True)
class EmbeddingPreparation(VectorPreparation):
    """Only a vector's direction counts: it is scaled to unit length, centred, and scaled again."""

    features = "embedding"
    centre: list[float]
    backbone: str | None = None  # the pretrained model that made the vectors: NAME@REVISION, or a folder

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return (len(self.centre),)

    @classmethod
    def fit(cls, values: NDArray[Any], columns: list[str], **details: Any) -> Self:
        return cls(columns=columns, centre=_unit(values).mean(axis=0, dtype=np.float64).tolist(), **details)

    def apply(self, values: NDArray[Any]) -> NDArray[np.float32]:
        """Of the size of standardised columns."""
        return np.ascontiguousarray(_unit(_unit(values) - np.array(self.centre, np.float32)) * len(self.centre) ** 0.5)


class PhotoPreparation(EmbeddingPreparation):
    features = "photo"


class TextPreparation(EmbeddingPreparation):
    """Its `columns` are those of the text."""

    features = "text"


def _unit(values: NDArray[Any]) -> NDArray[np.float32]:
    values = np.nan_to_num(values.astype(np.float32))
    return np.asarray(values / np.linalg.norm(values, axis=1, keepdims=True).clip(1e-12))


@dataclass(frozen=True, kw_only=True)
class CountsPreparation(VectorPreparation):
    """Each cell is scaled to one depth and logged, and its variable genes are projected. `counts.py` does that."""

    features = "counts"
    depth: float
    genes: list[int]  # the variable ones, by their position among the columns
    centre: list[float]
    axes: list[list[float]]  # (components, genes)

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return (len(self.axes),)


@dataclass(frozen=True)
class ImagePreparation:
    """Images are fitted into height × width, and their values mapped from [low, high] to [0, 1]."""

    features: ClassVar[str] = "raw"
    channels: int
    height: int
    width: int
    low: float = 0.0
    high: float = 1.0
    deep_white: float = 65535.0  # the value of white in image files of more than 8 bits
    background: float = 0.0  # what shows through transparent pixels
    float_white: float | None = None  # the value of white in files of floats, if it is not `deep_white`

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return self.channels, self.height, self.width

    def check_like(self, low: float, high: float, channels: int) -> None:
        """New images of another kind or scale would get confident nonsense."""
        if channels != self.channels and {channels, self.channels} != {1, 3}:
            raise InputError(f"its images have {channels} channels, but the model's had {self.channels}.")
        if high > low and not 1 / 50 < (high - low) / (self.high - self.low) < 5:
            raise InputError(
                f"its values run from {low:.3g} to {high:.3g}, but the model's ran from {self.low:.3g} to "
                f"{self.high:.3g} (8-bit counts as 0 to 1). Give both on one scale."
            )

    def apply(self, images: NDArray[Any]) -> NDArray[np.float16]:
        """(n, h, w, c) of the right size, with 8-bit values already divided by 255."""
        if images.shape[3] != self.channels:
            images = images.mean(axis=3, keepdims=True).repeat(self.channels, axis=3)
        x = (images.transpose(0, 3, 1, 2) - np.float32(self.low)) / np.float32(self.high - self.low or 1)
        return np.ascontiguousarray(x.clip(-_WILD_PIXEL, 1 + _WILD_PIXEL), dtype=np.float16)


Preparation = VectorPreparation | ImagePreparation
_KINDS: dict[str, type[Preparation]] = {
    "images": ImagePreparation,
    "table": TablePreparation,
    "embedding": EmbeddingPreparation,
    "photo": PhotoPreparation,
    "text": TextPreparation,
    "counts": CountsPreparation,
}


def preparation_as_json(preparation: Preparation) -> dict[str, Any]:
    return {"kind": next(name for name, kind in _KINDS.items() if type(preparation) is kind), **vars(preparation)}


def preparation_from_json(stored: dict[str, Any]) -> Preparation:
    return _KINDS[stored["kind"]](**{name: value for name, value in stored.items() if name != "kind"})
