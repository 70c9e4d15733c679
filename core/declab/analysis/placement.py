"""Every sample on a map that UMAP made of only the watched ones."""

from dataclasses import dataclass

import numpy as np

from declab.spec.snapshots import Array, watched_samples

_ANCHORS = 6


@dataclass(frozen=True, eq=False)
class Placement:
    """Each sample lies at a weighted mean of a few watched ones, and so moves along with them."""

    anchors: Array  # (n, 6), positions among the watched
    weights: Array

    @classmethod
    def of(cls, z: Array) -> "Placement":
        watched = watched_samples(len(z))
        z = (z - z[watched].mean(axis=0)).astype(np.float32)
        known, lengths = z[watched], np.square(z[watched]).sum(axis=1) / 2
        chunks = np.array_split(z, 1 + len(z) // 128)  # that fit the CPU's cache
        nearest = np.concatenate([(lengths - chunk @ known.T).argmin(axis=1) for chunk in chunks])
        nearest[watched] = np.arange(len(watched))
        around = np.argpartition(lengths - known @ known.T, _ANCHORS)[:, : _ANCHORS - 1]
        anchors = np.c_[nearest, around[nearest]]
        weights = 1 / (np.square(z[:, None] - known[anchors]).sum(axis=2) + 1e-9) ** 2
        weights[watched] = np.eye(_ANCHORS)[0]
        return cls(anchors, weights)

    def on(self, xy: Array, samples: Array) -> Array:
        """Where these samples lie, given the watched ones' layout."""
        places = xy[self.anchors[samples]]
        # An anchor on another island would draw the sample out to sea.
        is_near = np.square(places - places[:, :1]).sum(axis=2) <= 0.02 * xy.var(axis=0).sum()
        weights = self.weights[samples] * is_near
        return np.asarray((places * weights[..., None]).sum(axis=1) / weights.sum(axis=1, keepdims=True))
