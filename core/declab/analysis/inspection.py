"""Questions about one cluster or one sample."""

from dataclasses import dataclass

import numpy as np

from declab.spec.snapshots import Array, Detail, watched_samples


@dataclass(frozen=True)
class ClusterPortrait:
    typical: Array  # nearest the centroid
    borderline: Array  # smallest lead over the second choice
    outlying: Array  # least like the cluster's mean, in the input; z hides oddities
    confused_with: int | None  # the cluster that gets most of the rest of its Q


def portrait(detail: Detail, x: Array, cluster: int, members: Array, most: int) -> ClusterPortrait:
    mean = x[members[:: max(1, len(members) // 1000)]].mean(axis=0, dtype=np.float32)
    outlying = members[np.argsort(-_squared_distances(x[members], mean))[:most]]
    others = detail.q[members].copy()
    others[:, cluster] = 0
    lead = detail.q[members, cluster] - others.max(axis=1)
    rival = int(others.sum(axis=0).argmax()) if others.any() else None
    return ClusterPortrait(typical(detail, cluster, members, most), members[lead.argsort()[:most]], outlying, rival)


def typical(detail: Detail, cluster: int, members: Array, most: int) -> Array:
    return np.asarray(members[np.square(detail.z[members] - detail.centroids[cluster]).sum(axis=1).argsort()[:most]])


def with_undrawn(selection: Array, z: Array) -> Array:
    """A lasso catches only the drawn samples. Each of the others goes with the drawn one nearest to it in z."""
    drawn = watched_samples(len(z))
    if len(drawn) == len(z) or len(selection) < 2:
        return selection
    anchors = z[drawn]
    lengths = np.square(anchors).sum(axis=1) / 2
    closest = np.concatenate(
        [(lengths - chunk @ anchors.T).argmin(axis=1) for chunk in np.array_split(z, len(z) // 200)]
    )
    closest[drawn] = np.arange(len(drawn))
    return np.flatnonzero(np.isin(drawn, selection)[closest])


def nearest(points: Array, sample: int, most: int) -> Array:
    distances = _squared_distances(points, points[sample])
    distances[sample] = np.inf
    return np.argsort(distances, kind="stable")[: min(most, len(points) - 1)]


def neighbours_kept(x: Array, z: Array, k: int = 10) -> float:
    """The share of each sample's k nearest in the input that are also among its k nearest in z."""
    from declab.engine.neighbours import neighbour_index

    in_x, in_z = (
        neighbour_index(points.reshape(len(z), -1).astype(np.float32), k).kneighbors_graph() for points in (x, z)
    )
    return float(in_x.multiply(in_z).sum() / in_x.sum())


def _squared_distances(points: Array, centre: Array) -> Array:
    flat, here = points.reshape(len(points), -1), centre.astype(np.float32).ravel()
    offsets = (chunk.astype(np.float32) - here for chunk in np.array_split(flat, 1 + flat.size // 200_000))
    return np.concatenate([np.einsum("ij,ij->i", offset, offset) for offset in offsets])
