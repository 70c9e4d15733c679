"""Questions about one cluster or one sample."""

import numpy as np

from declab.analysis.scores import cross_table
from declab.spec.snapshots import Array, Snapshot

LEADS = ((0, 0.1), (0.3, 0.7), (0.85, 1))


def oddness(x: Array, labels: Array) -> Array:
    """Each sample's distance from its cluster's mean, over the usual one there. In the input: z hides oddities."""
    found = np.zeros(len(x))
    for cluster in np.unique(labels[labels >= 0]):
        members = np.flatnonzero(labels == cluster)
        mean = x[members[:: max(1, len(members) // 1000)]].mean(axis=0, dtype=np.float32)
        distances = np.sqrt(_squared_distances(x[members], mean))
        found[members] = distances / (np.median(distances) or 1) if len(members) > 2 else np.inf
    return found


def disagreeing(codes: Array, labels: Array) -> Array:
    """Whether each sample's class is not the commonest in its cluster. -1, in either, never disagrees."""
    known = (codes >= 0) & (labels >= 0)
    commonest = cross_table(codes[known], labels[known], (codes.max() + 2, labels.max() + 1)).argmax(axis=0)
    return np.asarray(known & (codes != commonest[labels]))


def pull_by_lead(frame: Snapshot) -> list[float]:
    """The mean size of the gradient on samples whose first choice leads their second by little, by some and by far."""
    assert frame.q is not None and frame.pull_sizes is not None
    lead = np.ptp(np.sort(frame.q, axis=1)[:, -2:], axis=1)
    bands = ((low <= lead) & (lead <= high) for low, high in LEADS)
    return [float(frame.pull_sizes[band].mean()) if band.any() else 0.0 for band in bands]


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
