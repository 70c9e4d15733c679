"""What is learnt about the data before training, and applied unchanged to new samples."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from declab.errors import InputError

_SHARED_UNIT_COLUMNS = 32


@dataclass(frozen=True)
class TablePreparation:
    """Empty cells get the column's median, and each column becomes (value − centre) / spread."""

    columns: list[str]
    fill: list[float]
    centre: list[float]
    spread: list[float]
    named: bool = True  # False for plain arrays, whose columns go by position
    id_column: str | None = None

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return (len(self.columns),)

    @classmethod
    def fit(cls, values: NDArray[np.float64], columns: list[str], **details: Any) -> "TablePreparation":
        fill, centre, spread, ranges = [], [], [], []
        for name, column in zip(columns, values.T, strict=True):
            known = column[~np.isnan(column)]
            known = known if len(known) else np.zeros(1)
            if np.abs(known).max() > 1e150:
                raise InputError(f"column {name!r} holds {np.abs(known).max():g}, which is too large to work with.")
            fill.append(float(np.median(known)))
            centre.append(float(known.mean()))
            spread.append(float(known.std()) if np.ptp(known) else 0.0)
            ranges.append((known.min(), known.max()))
        # Many columns with one range are pixels or the like; scaling each alone would blow up the near-empty ones.
        same_range = np.unique(ranges, axis=0, return_counts=True)[1].max()
        if len(columns) >= _SHARED_UNIT_COLUMNS and same_range > len(columns) / 2:
            spread = [float(np.sqrt(np.mean(np.square(spread))))] * len(columns)
        return cls(columns, fill, centre, spread, **details)

    def apply(self, values: NDArray[np.float64]) -> NDArray[np.float32]:
        spread = np.where(self.spread, self.spread, np.inf)  # a column that was constant stays at 0
        x = np.empty(values.shape, dtype=np.float32)
        for start in range(0, len(x), 10_000):
            rows = values[start : start + 10_000]
            x[start : start + 10_000] = ((np.where(np.isnan(rows), self.fill, rows) - self.centre) / spread).clip(
                -1e6, 1e6
            )
        return x

    def restore(self, x: NDArray[Any]) -> NDArray[np.float64]:
        """Back in the columns' own units."""
        return np.asarray(x * np.array(self.spread) + self.centre, dtype=np.float64)


@dataclass(frozen=True)
class ImagePreparation:
    """Images are fitted into height × width, and their values mapped from [low, high] to [0, 1]."""

    channels: int
    height: int
    width: int
    low: float = 0.0
    high: float = 1.0
    deep_white: float = 65535.0  # the value of white in image files of more than 8 bits
    background: float = 0.0  # what shows through transparent pixels

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return self.channels, self.height, self.width

    def check_range(self, low: float, high: float) -> None:
        """New images on another scale would get confident nonsense."""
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
        return np.ascontiguousarray(x, dtype=np.float16)


Preparation = TablePreparation | ImagePreparation


def preparation_as_json(preparation: Preparation) -> dict[str, Any]:
    return {"kind": "images" if isinstance(preparation, ImagePreparation) else "table", **asdict(preparation)}


def preparation_from_json(stored: dict[str, Any]) -> Preparation:
    values = {name: value for name, value in stored.items() if name != "kind"}
    return ImagePreparation(**values) if stored["kind"] == "images" else TablePreparation(**values)
