"""What the map shows, as plain data in a square from -1 to 1. assets/board/map.js draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from declab.analysis.projection import align
from declab.figures.colouring import Colouring
from declab.figures.style import cluster_title, colour, shortened
from declab.spec.snapshots import Array, Snapshot

Drawing = dict[str, Any]
GRID = 8192  # points are sent as whole numbers of this fraction, at half the size of floats
MOST_MARKED = 600  # points with a ring or a square
_NEUTRAL = "#3a3f4a"
_TRAIL = 5  # points
_MOST_CLASS_NAMES = 40


@dataclass(frozen=True)
class Framing:
    """From a layout's coordinates to the drawing's."""

    matrix: Array
    shift: Array

    def __call__(self, xy: Array) -> Array:
        return np.asarray(xy @ self.matrix + self.shift)

    @classmethod
    def around(cls, xy: Array, like: Array | None = None) -> "Framing":
        """`like` is another layout of the same samples, to turn this one towards."""
        turn = np.eye(3, 2) if like is None else np.linalg.lstsq(np.c_[xy, np.ones(len(xy))], align(xy, like))[0]
        turned = xy @ turn[:2] + turn[2]
        low, high = turned.min(axis=0), turned.max(axis=0)
        reach = np.maximum((high - low) / 2, 1e-9) / 0.96
        return cls(turn[:2] / reach, (turn[2] - (low + high) / 2) / reach)


def map_drawing(
    frames: Sequence[Snapshot],
    framing: Framing,
    colouring: Colouring,
    names: Mapping[int, str] | None = None,
    numbers: Array | None = None,
    xy: Array | None = None,
) -> Drawing:
    """The last frame, which needs its layout, with its centroids and their trails.

    `numbers` gives each cluster another's number and colour. `xy` takes the place of the watched samples' points.
    """
    points = frames[-1].xy if xy is None else xy
    assert points is not None
    points, paths = framing(points), [frame.centroid_xy for frame in frames if frame.centroid_xy is not None]
    # A split adds a cluster, which was nowhere until then.
    paths = [np.pad(past, [(0, len(paths[-1]) - len(past)), (0, 0)], constant_values=np.nan) for past in paths]
    badges = []
    for cluster, path in enumerate(framing(np.array(paths)).swapaxes(0, 1) if paths else ()):
        number = cluster if numbers is None else int(numbers[cluster])
        if np.isfinite(path[-1]).all():
            badge = _badge(cluster_title(number, names, 22), _NEUTRAL if colouring.is_own else colour(number), path[-1])
            badges.append(badge | {"key": cluster, "cluster": cluster, "trail": _smoothed(path)})
    return {
        "xy": np.round(GRID * np.nan_to_num(points).clip(-3.9, 3.9)).astype(int).ravel(),
        "colours": colouring.codes,
        "palette": colouring.palette,
        "meanings": colouring.meanings,
        "badges": badges + _class_names(points, colouring),
    }


def with_selection(drawing: Drawing, points: Array) -> Drawing:
    """All other points fade."""
    return drawing | {"selected": np.isin(np.arange(len(drawing["colours"])), points)}


def path_of(point: int, frames: Sequence[Snapshot], framing: Framing) -> dict[str, Any]:
    """Where a watched sample has been."""
    path = framing(np.array([frame.xy[point] for frame in frames if frame.xy is not None]))
    return {"point": point, "path": _smoothed(path, 3 * _TRAIL)}


def movers(frames: Sequence[Snapshot]) -> Array:
    """The watched samples that have changed cluster since the frame before."""
    before, now = frames[max(-2, -len(frames))].q, frames[-1].q
    if before is None or now is None:
        return np.empty(0, int)
    return np.flatnonzero(before.argmax(axis=1) != now.argmax(axis=1))


def _badge(text: str, fill: str, xy: Array) -> dict[str, Any]:
    return {"key": text, "text": text, "colour": fill, "xy": xy.round(4).tolist()}


def _smoothed(path: Array, most: int = _TRAIL) -> list[list[float]]:
    """Without its last point. Means over a few frames show where it went, and not how it trembled."""
    past = path[:-1][np.isfinite(path[:-1]).all(axis=1)]
    chunks = np.array_split(past[1:], min(most, len(past) // 3)) if len(past) > 3 else []
    smooth: list[list[float]] = np.round([*past[:1], *(chunk.mean(axis=0) for chunk in chunks)], 4).tolist()
    return smooth


def _class_names(points: Array, colouring: Colouring) -> list[dict[str, Any]]:
    """For the commonest classes, each at its point nearest to their median."""
    counts, badges = np.bincount(colouring.codes), []
    for code in np.argsort(-counts, kind="stable")[: _MOST_CLASS_NAMES * bool(colouring.named)]:
        if code and counts[code]:
            members = points[colouring.codes == code]
            heart = members[np.square(members - np.median(members, axis=0)).sum(axis=1).argmin()]
            text = shortened(colouring.named[code - 1], 18)
            badges.append(_badge(f"“{text}”", colouring.palette[code], heart) | {"key": f"class {code}"})
    return badges
