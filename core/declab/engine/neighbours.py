"""Exact nearest neighbours, and the graph that they form."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from declab.memo import memoised

_MOST_SAMPLES = 20_000  # a search sees this many; the others join their nearest


def neighbour_index(points: NDArray[Any], k: int) -> NearestNeighbors:
    # At these sizes one matrix product beats any tree or approximate index.
    return NearestNeighbors(n_neighbors=min(k, len(points)), algorithm="brute").fit(points)


def neighbour_graph(points: NDArray[Any], k: int) -> sparse.csr_matrix:
    """Symmetric: mutual neighbours are joined with weight 2, one-sided ones with 1."""
    directed = neighbour_index(points, min(k, len(points) - 1)).kneighbors_graph()
    return sparse.csr_matrix(directed + directed.T)


def degree_for(n: int, k: int) -> int:
    """Ten neighbours, or fewer where ten would reach beyond a cluster."""
    return min(n - 1, int(np.clip(n / k / 5, 2, 10)))


def cluster_links(graph: sparse.csr_matrix, labels: NDArray[Any], k: int) -> NDArray[np.float64]:
    """(k, k): the share of the graph's weight that runs between each pair of clusters."""
    labels = labels.astype(np.int64)
    pairs = np.repeat(labels * k, np.diff(graph.indptr)) + labels[graph.indices]
    return np.asarray(np.bincount(pairs, graph.data, k * k).reshape(k, k) / graph.data.sum())


def main_directions(x: NDArray[Any], most: int = 50) -> NDArray[np.float32]:
    """Samples as vectors, on their leading principal components if they have more values than that."""
    flat = x.reshape(len(x), -1)
    if flat.shape[1] <= most or len(flat) <= most:
        return np.asarray(flat, dtype=np.float32)
    sample = flat[np.random.default_rng(0).permutation(len(flat))[:5000]].astype(np.float32)
    centre = sample.mean(axis=0)
    axes = randomized_svd(sample - centre, most, n_iter=3, random_state=0)[2].T
    return np.concatenate([(chunk - centre) @ axes for chunk in np.array_split(flat, 1 + len(flat) // 5000)])


def searched_samples(n: int, seed: int) -> NDArray[np.int64]:
    return np.arange(n) if n <= _MOST_SAMPLES else np.random.default_rng(seed).permutation(n)[:_MOST_SAMPLES]


@memoised
def nearest_neighbours(x: NDArray[Any], degree: int, seed: int) -> NDArray[np.int64]:
    """(n, degree): each sample's nearest others in the input."""
    points, known = as_points(x), searched_samples(len(x), seed)
    with threadpool_limits(1):
        found = known[neighbour_index(points[known], degree + 1).kneighbors(points, return_distance=False)]
    is_self = found == np.arange(len(x))[:, None]
    return np.take_along_axis(found, is_self.argsort(axis=1, kind="stable"), axis=1)[:, :degree]


def as_points(x: NDArray[Any]) -> NDArray[np.float32]:
    """Vectors keep all their directions, within reason: the small ones of an embedding tell neighbours apart."""
    return main_directions(x, most=1024 if x.ndim == 2 and x.shape[1] <= 1024 else 100)


def principal_components(points: NDArray[Any], most: int = 50) -> NDArray[np.float64]:
    centred = points.astype(np.float64) - points.mean(axis=0, dtype=np.float64)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    kept = max(1, min(most, int((variances > 1e-8 * variances[-1]).sum())))
    return np.asarray(centred @ axes[:, ::-1][:, :kept])


def half_whitened(points: NDArray[Any]) -> NDArray[np.float64]:
    """The weaker directions part many classes that the strongest do not."""
    components = principal_components(points)
    return np.asarray(components / np.sqrt(components.std(axis=0) + 1e-12))
