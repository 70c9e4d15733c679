"""Questions about one cluster or one sample."""

from dataclasses import dataclass

import numpy as np

from declab.engine.snapshots import Array, Detail


@dataclass(frozen=True)
class ClusterPortrait:
    typical: Array  # nearest the centroid
    borderline: Array  # smallest lead over the second choice
    outlying: Array  # farthest from the centroid
    confused_with: int | None  # the cluster that gets most of the rest of its Q


def portrait(detail: Detail, cluster: int, members: Array, most: int) -> ClusterPortrait:
    by_distance = members[np.square(detail.z[members] - detail.centroids[cluster]).sum(axis=1).argsort()]
    others = detail.q[members].copy()
    others[:, cluster] = 0
    lead = detail.q[members, cluster] - others.max(axis=1)
    rival = int(others.sum(axis=0).argmax()) if others.any() else None
    return ClusterPortrait(by_distance[:most], members[lead.argsort()[:most]], by_distance[::-1][:most], rival)


def nearest(points: Array, sample: int, most: int) -> Array:
    flat = points.reshape(len(points), -1)
    here = flat[sample].astype(np.float32)
    offsets = (chunk.astype(np.float32) - here for chunk in np.array_split(flat, 1 + flat.size // 200_000))
    distances = np.concatenate([np.einsum("ij,ij->i", offset, offset) for offset in offsets])
    distances[sample] = np.inf
    return np.argsort(distances, kind="stable")[: min(most, len(points) - 1)]


def neighbours_kept(x: Array, z: Array, k: int = 10) -> float:
    """The share of each sample's k nearest in the input that are also among its k nearest in z."""
    from declab.engine.neighbours import neighbour_index

    in_x, in_z = (
        neighbour_index(points.reshape(len(z), -1).astype(np.float32), k).kneighbors_graph() for points in (x, z)
    )
    return float(in_x.multiply(in_z).sum() / in_x.sum())
