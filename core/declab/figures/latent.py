"""The map of z as a Plotly figure, for notebooks."""

from collections.abc import Mapping, Sequence

import numpy as np

from declab.figures.colouring import Colouring, by_classes, by_clusters, by_confidence, uncoloured
from declab.figures.drawing import GRID, Framing, map_drawing
from declab.figures.style import Figure, badge, hidden_axis, layout, plain
from declab.spec.snapshots import Array, Snapshot

COLOURINGS = ("cluster", "label", "confidence")


def frame_colouring(
    frame: Snapshot,
    colouring: str = "cluster",
    classes: tuple[Array, Sequence[str]] | None = None,
    names: Mapping[int, str] | None = None,
) -> Colouring:
    """One of `COLOURINGS`. `classes` are those of the watched samples."""
    if colouring == "label" and classes:
        return by_classes(*classes, "label")
    if frame.q is None:
        return uncoloured(len(frame.z))
    if colouring == "confidence":
        return by_confidence(frame.q.max(axis=1), frame.q.shape[1])
    return by_clusters(frame.q.argmax(axis=1), frame.q.shape[1], names)


def latent_map(
    frames: Sequence[Snapshot],
    colouring: str = "cluster",
    classes: tuple[Array, Sequence[str]] | None = None,
    names: Mapping[int, str] | None = None,
) -> Figure:
    """The last frame, which needs its `xy`, with the centroids' trails through those before it."""
    assert frames[-1].xy is not None
    colours = frame_colouring(frames[-1], colouring, classes, names)
    drawing = map_drawing(frames, Framing.around(frames[-1].xy), colours, names)
    x, y = drawing["xy"].reshape(-1, 2).T / GRID
    marker = {"color": np.array(colours.palette)[colours.codes].tolist(), "size": 5}
    meanings = [plain(colours.meanings[code]) for code in colours.codes]
    data = [{"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker, "hovertext": meanings}]
    for centroid in (each for each in drawing["badges"] if each.get("trail")):
        x, y = np.array([*centroid["trail"], centroid["xy"]]).T
        data.append({"type": "scatter", "mode": "lines", "x": x, "y": y, "line": {"color": centroid["colour"]}})
    badges = [badge(each["xy"][0], each["xy"][1], plain(each["text"]), each["colour"]) for each in drawing["badges"]]
    return {
        "data": data,
        "layout": layout(xaxis=hidden_axis(-1.1, 1.1), yaxis=hidden_axis(-1.1, 1.1), annotations=badges),
    }


def map_svg(frame: Snapshot, names: Mapping[int, str]) -> str:
    """A still picture that needs no script."""
    assert frame.xy is not None
    colours = frame_colouring(frame, names=names)
    drawing = map_drawing([frame], Framing.around(frame.xy), colours, names)
    points = (drawing["xy"].reshape(-1, 2) * [300, -210] / GRID).round().astype(int)
    parts = [
        f'<path stroke="{shade}" d="{"".join(f"M{x} {y}h0" for x, y in points[colours.codes == code])}"/>'
        for code, shade in enumerate(colours.palette)
    ]
    for each in drawing["badges"]:
        x, y = np.round(np.array(each["xy"]) * [300, -210])
        parts.append(f'<text x="{x}" y="{y}" stroke="white">{plain(each["text"])}</text>')
    style = "stroke-width:4;stroke-linecap:round;paint-order:stroke;font:bold 16px sans-serif;text-anchor:middle"
    return f'<svg viewBox="-330 -225 660 450" width="660" style="{style}">{"".join(parts)}</svg>'
