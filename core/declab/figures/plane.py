"""A two-dimensional code, drawn as it is: Q's contours, the decision boundaries and the gradient."""

from collections.abc import Sequence

import numpy as np

from declab.figures.style import GREY, Figure, axis, badge, by_cluster, colour, layout
from declab.spec.snapshots import Array, Snapshot

_ARROWS = 120


def code_plane(frames: Sequence[Snapshot], classes: Array | None = None, movable: bool = False) -> Figure:
    """Points take their cluster's colour, or that of `classes`. With `movable`, centroids can be dragged."""
    frame = frames[-1]
    colours = classes if classes is not None else None if frame.q is None else frame.q.argmax(axis=1)
    marker = {"color": GREY} if colours is None else {"color": colours, **by_cluster(int(colours.max()) + 1)}
    points = {"type": "scatter", "mode": "markers", "x": frame.z[:, 0], "y": frame.z[:, 1], "hoverinfo": "none"}
    data: list[dict[str, object]] = [points | {"marker": {"size": 6, "opacity": 0.8, **marker}}]
    axes = {"xaxis": axis("z₁", showgrid=False), "yaxis": axis("z₂", showgrid=False, scaleanchor="x")}
    annotations = []
    if (
        frame.extent is not None
        and frame.grid_q is not None
        and frame.centroids is not None
        and frame.pulls is not None
    ):
        left, right, bottom, top = frame.extent.tolist()
        data += [*_field(frame.grid_q.astype(np.float32), frame.extent), _trails(frames)]
        data.append(_arrows(frame.z, frame.pulls, right - left))
        axes["xaxis"] |= {"range": [left, right], "constrain": "domain"}
        axes["yaxis"] |= {"range": [bottom, top], "constrain": "domain"}
        annotations = [badge(x, y, str(j), colour(j)) for j, (x, y) in enumerate(frame.centroids)]
    options = {
        "margin": {"l": 46, "r": 6, "t": 6, "b": 40},
        "dragmode": False,
        "meta": {"stride": 1, "movable": movable},
    }
    return {
        "data": data,
        "layout": layout(**axes, annotations=annotations, **options, uirevision=f"{frame.step} {frame.n_changes}"),
    }


def _field(q: Array, extent: Array) -> list[dict[str, object]]:
    rows, columns, k = q.shape
    grid = {
        "x": np.linspace(extent[0], extent[1], columns),
        "y": np.linspace(extent[2], extent[3], rows),
        "hoverinfo": "skip",
        "showscale": False,
    }
    levels = {
        "coloring": "none",
        "start": 0.6,
        "end": 0.91,
        "size": 0.15,
        "showlabels": True,
        "labelfont": {"size": 11, "color": GREY},
    }
    traces: list[dict[str, object]] = [
        {
            "type": "contour",
            "z": q.max(axis=2),
            "contours": levels,
            "line": {"color": "rgba(128,134,148,0.6)", "width": 1},
            **grid,
        }
    ]
    for cluster in range(min(k, 10) if k > 1 else 0):  # where this cluster leads the best of the others
        lead = q[:, :, cluster] - np.delete(q, cluster, axis=2).max(axis=2)
        region = {"type": "constraint", "operation": "<", "value": 0}
        fill = f"rgba{(*bytes.fromhex(colour(cluster)[1:]), 0.1)}"
        traces.append(
            {
                "type": "contour",
                "z": lead,
                "contours": region,
                "fillcolor": fill,
                "line": {"color": GREY, "width": 2},
                **grid,
            }
        )
    return traces


def _trails(frames: Sequence[Snapshot]) -> dict[str, object]:
    paths = np.array([frame.centroids for frame in frames if frame.centroids is not None][-60:])
    xy = np.concatenate([paths, np.full((1, *paths.shape[1:]), np.nan)]).swapaxes(0, 1).reshape(-1, 2)
    return {
        "type": "scatter",
        "mode": "lines",
        "x": xy[:, 0],
        "y": xy[:, 1],
        "line": {"color": GREY, "width": 2, "dash": "dot"},
        "hoverinfo": "skip",
    }


def _arrows(z: Array, pulls: Array, width: float) -> dict[str, object]:
    """−∂KL/∂z of some samples, all to one scale."""
    z, pulls = z[:: max(1, len(z) // _ARROWS)], pulls[:: max(1, len(z) // _ARROWS)]
    shafts = pulls * (0.07 * width / (np.linalg.norm(pulls, axis=1).max() or 1))
    tips, across, gap = z + shafts, shafts[:, ::-1] * [0.14, -0.14], np.full_like(z, np.nan)
    xy = np.stack(
        [z, tips, tips - 0.3 * shafts + across, gap, tips, tips - 0.3 * shafts - across, gap], axis=1
    ).reshape(-1, 2)
    return {
        "type": "scatter",
        "mode": "lines",
        "x": xy[:, 0],
        "y": xy[:, 1],
        "line": {"color": "#70778a", "width": 1.5},
        "hoverinfo": "skip",
    }
