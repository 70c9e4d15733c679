"""A map of z that moves only as far as z does."""

from dataclasses import replace

import numpy as np

from declab.memo import memoised
from declab.spec.snapshots import Array, Snapshot

_NEIGHBOURS = 15
_FEWEST_FOR_UMAP = 30
_CURVE = 0.9922, 1.1123  # UMAP's a and b for min_dist 0.3
_FIRST_RADIUS = 4.0
_LONG_EDGE = 0.5  # in RMS radii of the map


def needs_umap(z: Array) -> bool:
    return z.shape[1] > 2 and len(z) >= _FEWEST_FOR_UMAP


def pca_layout(z: Array, previous: Array | None = None) -> Array:
    if z.shape[1] == 2:
        return z
    centred = (z - z.mean(axis=0)).astype(np.float64)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    layout = (centred @ (axes * np.sign(axes.sum(axis=0) + 1e-12))).astype(np.float32)
    return layout if previous is None else align(layout, previous)


@memoised
def umap_layout(z: Array, previous: Array | None = None) -> Array:
    """UMAP that goes on from the previous layout, for as long as z's change calls for, and is turned to match it.

    It calls umap-learn's two halves itself, because `UMAP(init=...)` rescales the layout and so makes it pulse.
    """
    if not needs_umap(z):
        return pca_layout(z, previous)
    from umap.layouts import optimize_layout_euclidean
    from umap.umap_ import fuzzy_simplicial_set, make_epochs_per_sample

    from declab.engine.neighbours import neighbour_index

    distances, indices = neighbour_index(z, _NEIGHBOURS).kneighbors(z)
    neighbours = {"knn_indices": indices, "knn_dists": distances.astype(np.float32)}
    graph = fuzzy_simplicial_set(z, _NEIGHBOURS, None, "euclidean", **neighbours)[0].tocoo()
    generator = np.random.default_rng(0)
    if previous is None:
        flat = pca_layout(z)
        previous = flat * (_FIRST_RADIUS / _radius(flat)) + generator.normal(0, 1e-3, flat.shape)  # parts equal codes
        epochs, rate = 150, 1.0
    else:
        lengths = np.linalg.norm(previous[indices] - previous[:, None], axis=2)
        torn = float((lengths > _LONG_EDGE * _radius(previous)).mean())
        epochs, rate = int(np.clip(600 * torn, 12, 80)), float(np.clip(10 * torn, 0.025, 1.0))
    edges, layout = graph.data > graph.data.max() / epochs, np.array(previous, dtype=np.float32, order="C")
    optimize_layout_euclidean(
        layout, layout, graph.row[edges], graph.col[edges], epochs, len(z),
        make_epochs_per_sample(graph.data[edges], epochs), *_CURVE, generator.integers(2**31, size=3),
        initial_alpha=rate, move_other=True, optimizer="compatibility",
    )  # fmt: skip
    return align(layout, previous)


def align(layout: Array, reference: Array) -> Array:
    """Procrustes: the shift, turn or mirroring that brings a layout closest to the reference."""
    centred, centre = layout - layout.mean(axis=0), reference.mean(axis=0)
    left, _, right = np.linalg.svd(centred.T.astype(np.float64) @ (reference - centre))
    return np.asarray(centred @ left @ right + centre, dtype=np.float32)


def with_layout(snapshot: Snapshot, xy: Array) -> Snapshot:
    """UMAP places only samples, so each centroid is drawn among the samples whose codes are nearest to it."""
    if snapshot.centroids is None or snapshot.q is None:
        return replace(snapshot, xy=xy)
    in_use = snapshot.q.max(axis=0)[:, None] > 0
    if snapshot.z.shape[1] == 2:
        return replace(snapshot, xy=xy, centroid_xy=np.where(in_use, snapshot.centroids, np.nan))
    count = int(np.clip(len(xy) / len(snapshot.centroids) / 6, 1, 40))
    nearest = np.argsort(_squared_distances(snapshot.centroids, snapshot.z), axis=1)[:, :count]
    places = []
    for around in xy[nearest]:
        gaps = np.sqrt(_squared_distances(around, around))
        heart = gaps.sum(axis=1).argmin()  # if they lie on two islands, their mean would be in the sea
        places.append(around[gaps[heart] <= 2 * np.sort(gaps[heart])[(count - 1) // 2]].mean(axis=0))
    return replace(snapshot, xy=xy, centroid_xy=np.where(in_use, places, np.nan))


def warm_up() -> None:
    """Imports and compiles umap-learn."""
    umap_layout(np.random.default_rng(0).normal(size=(60, 3)).astype(np.float32))


def _radius(layout: Array) -> float:
    return float(np.sqrt(layout.var(axis=0).sum())) or 1.0


def _squared_distances(a: Array, b: Array) -> Array:
    a, b = a.astype(np.float64), b.astype(np.float64)
    return np.asarray((np.square(a).sum(axis=1)[:, None] - 2 * a @ b.T + np.square(b).sum(axis=1)).clip(0))
