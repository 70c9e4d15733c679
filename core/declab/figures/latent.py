"""The map of z, with the centroids and their trails."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from declab.analysis.projection import align
from declab.figures.style import (
    GREY,
    Figure,
    badge,
    by_cluster,
    cluster_title,
    colour,
    hidden_axis,
    layout,
    note,
    plain,
)
from declab.spec.snapshots import Array, Snapshot

COLOURINGS = ("cluster", "label", "confidence")
POINTS_WITHOUT_WEBGL = 800
_TRAIL = 12
_NAME_SIZE = (0.3, 0.16)  # of a class's name, on a map that runs from -1 to 1
_NAME_SHIFTS = np.array(sorted(product(np.arange(-8, 9) / 2, repeat=2), key=lambda xy: np.hypot(*xy))) * _NAME_SIZE


def latent_map(
    frames: Sequence[Snapshot],
    colouring: str = "cluster",
    classes: tuple[Array, Sequence[str]] | None = None,
    selected: Array | None = None,
    names: Mapping[int, str] | None = None,
    webgl: bool = True,
    like: Array | None = None,
    numbers: Array | None = None,
) -> Figure:
    """The last frame, which needs its `xy`. `classes` and `selected` refer to the watched samples.

    `like` is another map to turn this one towards, and `numbers` gives each cluster another's number and colour.
    """
    frame = frames[-1]
    assert frame.xy is not None
    xy, paths = _framed(frame.xy, _trails(frames), like)
    shown = np.arange(len(xy))[:: 1 if webgl else -(-len(xy) // POINTS_WITHOUT_WEBGL)]
    kind = "scattergl" if webgl else "scatter"
    numbers = np.arange(paths.shape[1]) if numbers is None else numbers
    points = _points(frame, shown, colouring, classes, numbers) | {"type": kind, "x": xy[shown, 0], "y": xy[shown, 1]}
    points["selectedpoints"] = (
        np.flatnonzero(np.isin(shown, selected)).tolist() if selected is not None and len(selected) else None
    )
    trails = np.concatenate([paths, np.full((1, *paths.shape[1:]), np.nan)]).swapaxes(0, 1).reshape(-1, 2)
    lines = {"type": kind, "mode": "lines", "x": trails[:, 0], "y": trails[:, 1], "hoverinfo": "skip"}
    by_label = colouring == "label" and classes is not None
    annotations = [
        badge(
            x, y, plain(cluster_title(int(numbers[j]), names or {}), 20), "#3a3f4a" if by_label else colour(numbers[j])
        )
        for j, (x, y) in enumerate(paths[-1] if len(paths) else ())
        if np.isfinite(x)
    ]
    if by_label and classes is not None:
        annotations += _class_names(xy, *classes)
    return {
        "data": [points, lines | {"line": {"color": "rgba(100,106,122,0.9)", "width": 2.5}}],
        "layout": layout(
            xaxis=hidden_axis(-1.06, 1.06), yaxis=hidden_axis(-1.06, 1.06), annotations=annotations, dragmode="lasso",
            hovermode="closest", meta={"stride": int(shown[1] - shown[0]) if len(shown) > 1 else 1},
        ),
    }  # fmt: skip


def _trails(frames: Sequence[Snapshot]) -> Array:
    """(points, K, 2). Means over a few frames show where a centroid went, and not how it trembled."""
    places = np.array([frame.centroid_xy for frame in frames if frame.centroid_xy is not None])
    if not len(places):
        return np.empty((0, 0, 2))
    chunks = np.array_split(places, min(_TRAIL, 1 + len(places) // 4))
    return np.array([places[0], *(chunk.mean(axis=0) for chunk in chunks), places[-1]])


def _points(
    frame: Snapshot, shown: Array, colouring: str, classes: tuple[Array, Sequence[str]] | None, numbers: Array
) -> dict[str, object]:
    marker: dict[str, object] = {"size": 5 if len(shown) > 1000 else 7, "opacity": 0.8, "color": GREY}
    trace: dict[str, object] = {"mode": "markers", "marker": marker, "hoverinfo": "none"}
    trace["unselected"] = {"marker": {"opacity": 0.15}}
    if frame.q is not None:
        labels, confidence = numbers[frame.q.argmax(axis=1)[shown]], frame.q.max(axis=1)[shown]
        trace["customdata"] = np.c_[labels, np.round(100 * confidence)].astype(int)
        trace |= {
            "hoverinfo": "all",
            "hovertemplate": "cluster %{customdata[0]} · %{customdata[1]}% sure<extra></extra>",
        }
        if colouring == "confidence":
            bar = {
                "thickness": 10,
                "len": 0.4,
                "x": 1,
                "xanchor": "right",
                "y": 0,
                "yanchor": "bottom",
                "outlinewidth": 0,
            }
            scale = [[0, "#e5484d"], [0.6, "#f2b600"], [1, "#3b82f6"]]
            marker |= {"color": confidence, "colorscale": scale, "cmin": 1 / len(numbers), "cmax": 1, "colorbar": bar}
        else:
            marker |= {"color": labels, **by_cluster(int(numbers.max()) + 1)}
    if colouring == "label" and classes is not None:
        marker |= {
            "color": classes[0][shown] % 100 - 100 * (classes[0][shown] < 0),
            **by_cluster(min(100, len(classes[1]))),
        }
    return trace


def _class_names(xy: Array, codes: Array, names: Sequence[str]) -> list[dict[str, object]]:
    """Each at its class's median or, if it would cover another, at the nearest clear spot."""
    notes, places = [], np.empty((0, 2))
    for code in np.unique(codes[codes >= 0])[:30]:
        spots = np.median(xy[codes == code], axis=0) + _NAME_SHIFTS
        covering = (np.abs(spots[:, None] - places) < _NAME_SIZE).all(axis=2).any(axis=1)
        place = spots[np.argmin(covering | (np.abs(spots) > 1).any(axis=1))]
        places = np.vstack([places, place])
        notes.append(
            note(place[0], place[1], f"label {plain(names[code], 16)}", yshift=-25, borderpad=2,
                 bgcolor=colour(int(code) % 100), font={"color": "white", "size": 13})
        )  # fmt: skip
    return notes


def _framed(xy: Array, paths: Array, like: Array | None) -> tuple[Array, Array]:
    """Points and trails in a square from -1 to 1, so that the axes, and any zoom, can stay as they are."""
    if like is not None:
        turn = np.linalg.lstsq(np.c_[xy, np.ones(len(xy))], align(xy, like), rcond=None)[0]
        xy, paths = xy @ turn[:2] + turn[2], paths @ turn[:2] + turn[2]
    low, high = xy.min(axis=0), xy.max(axis=0)
    centre, reach = (low + high) / 2, np.maximum((high - low) / 2, 1e-9)
    return (xy - centre) / reach, (paths - centre) / reach
