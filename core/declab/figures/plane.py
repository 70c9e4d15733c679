"""A two-dimensional code, drawn as it is: each cluster's region, shaded by Q, and the gradient."""

from typing import Any

import numpy as np
from PIL import Image

from declab.figures.drawing import Framing
from declab.figures.style import colour
from declab.figures.thumbnails import data_uri, encoded
from declab.spec.snapshots import Array, Snapshot

_ARROWS = 14  # the plane is cut into this many cells each way, and each gets an arrow at most
_SIDE = 400  # pixels
_LEVELS = (0.6, 0.75, 0.9)


def plane_framing(frame: Snapshot) -> Framing:
    centre, reach = _square(frame)
    return Framing(np.eye(2) / reach, -centre / reach)


def plane_layers(frame: Snapshot, movable: bool) -> dict[str, Any]:
    """What a drawing of the plane has beyond a map. With `movable`, its centroids can be dragged."""
    centre, reach = _square(frame)
    layers: dict[str, Any] = {"plane": {"centre": centre.tolist(), "reach": reach, "movable": movable}}
    if frame.grid_q is None or frame.pulls is None:
        return layers
    return layers | {"field": _field(frame.grid_q), "arrows": _arrows(plane_framing(frame)(frame.z), frame.pulls)}


def _square(frame: Snapshot) -> tuple[Array, float]:
    low, high = (frame.z.min(axis=0), frame.z.max(axis=0)) if frame.extent is None else frame.extent.reshape(2, 2).T
    return (low + high) / 2, float((high - low).max()) / 2 or 1.0


def _field(grid_q: Array) -> str:
    """A picture in the colour of the likeliest cluster, stronger at each level of its q."""
    leaders = np.unique(grid_q.argmax(axis=2))
    grids = (Image.fromarray(grid_q[::-1, :, cluster].astype(np.float32)) for cluster in leaders)
    q = np.array([grid.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR) for grid in grids])
    inks = np.array([[*bytes.fromhex(colour(cluster)[1:]), 0] for cluster in leaders], dtype=np.uint8)
    pixels = inks[q.argmax(axis=0)]
    pixels[..., 3] = 16 + 18 * np.digitize(q.max(axis=0), _LEVELS)
    return data_uri(encoded(Image.fromarray(pixels)))


def _arrows(points: Array, pulls: Array) -> list[Any]:
    """−∂KL/∂z of the most strongly pulled sample in each cell, all to one scale."""
    sizes = np.linalg.norm(pulls, axis=1)
    order = np.argsort(-sizes)
    chosen = order[np.unique(np.floor(points[order] * _ARROWS / 2), axis=0, return_index=True)[1]]
    chosen = chosen[sizes[chosen] > 0.15 * sizes.max()]
    tips = points[chosen] + pulls[chosen] * (0.2 / (sizes.max() or 1))
    arrows: list[Any] = np.stack([points[chosen], tips], axis=1).round(3).tolist()
    return arrows
