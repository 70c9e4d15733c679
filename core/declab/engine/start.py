"""The first clusters, from which the clustering phase sets out."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sknetwork.clustering import Louvain
from threadpoolctl import threadpool_limits

from declab.engine.neighbours import cluster_links, main_directions, neighbour_graph, neighbour_index
from declab.memo import memoised
from declab.spec.settings import Settings

Labels = NDArray[np.int64]
_MOST_SAMPLES = 20_000  # the search sees this many; the others join their nearest
_RESOLUTIONS = (1.0, 2.0, 4.0) * 4
_CLEARLY_CLEANER = 0.6  # a cut must fall to this share of another to overrule it


@dataclass(frozen=True)
class Start:
    labels: Labels
    kmeans_labels: Labels  # the autoencoder + k-means baseline


def find_start(z: NDArray[Any], x: NDArray[Any], settings: Settings) -> Start:
    """Clusters are numbered from the largest to the smallest."""
    prior = None if settings.why_not("prior") else settings.prior
    return _start(z, x if x.ndim == 2 else None, settings.n_clusters, settings.seed, prior, settings.start or "graph")


@memoised
def _start(
    z: NDArray[Any], table: NDArray[Any] | None, k: int, seed: int, prior: Sequence[float] | None, kind: str
) -> Start:
    with threadpool_limits(1):
        labels = baseline = kmeans(z, k, seed)
        if kind == "graph" and table is not None:  # its own distances mean something, as those of pixels do not
            columns = main_directions(table)
            labels = graph_clusters(columns, k, seed, prior, incumbent=kmeans(columns, k, seed))
        elif kind == "graph":
            labels = graph_clusters(z, k, seed, prior)
    by_size = np.argsort(-np.bincount(labels, minlength=k), kind="stable")
    return Start(np.argsort(by_size)[labels], baseline)


def kmeans(points: NDArray[Any], k: int, seed: int, restarts: int = 20) -> Labels:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct points than clusters
        model = KMeans(k, n_init=restarts, random_state=seed).fit(points[searched_samples(len(points), seed)])
    return np.asarray(model.predict(points), dtype=np.int64)


def graph_clusters(
    points: NDArray[Any], k: int, seed: int, prior: Sequence[float] | None = None, incumbent: Labels | None = None
) -> Labels:
    """Finds many small communities in the neighbour graph and merges them into k, several times over.

    The candidate of highest modularity wins, which favours even sizes (or the prior's), unless another cuts the
    graph far more cleanly. If `incumbent` labels are given, they are kept unless the winner's cut is far cleaner.
    """
    if not 1 < k < len(points):
        return kmeans(points, k, seed, restarts=1)
    subset = searched_samples(len(points), seed)
    graph = neighbour_graph(points[subset], int(np.clip(len(subset) / k / 5, 2, 10)))
    candidates = [kmeans(points[subset], k, seed, restarts=1)]
    for attempt, resolution in enumerate(_RESOLUTIONS):
        louvain = Louvain(resolution * max(1, k / 10), shuffle_nodes=True, random_state=(seed + attempt) % 2**32)
        communities = louvain.fit_predict(graph)
        if communities.max() + 1 >= k:
            candidates += [_merge(graph, communities, k, power) for power in (None, 1.0, 0.75)]
    sizes = np.sort(prior or np.ones(k)) / np.sum(prior or np.ones(k))
    best = max(candidates, key=lambda labels: _fit(graph, labels, sizes))
    cleanest = min(candidates, key=lambda labels: _cut(graph, labels, k))
    if not prior and _cut(graph, cleanest, k) < _CLEARLY_CLEANER * _cut(graph, best, k):
        best = cleanest
    if (
        incumbent is not None
        and not prior
        and _cut(graph, best, k) >= _CLEARLY_CLEANER**2 * _cut(graph, incumbent[subset], k)
    ):
        return incumbent
    if len(subset) < len(points):
        best = best[neighbour_index(points[subset], 1).kneighbors(points, return_distance=False)[:, 0]]
    return best


def _fit(graph: sparse.csr_matrix, labels: Labels, sizes: NDArray[Any]) -> float:
    """The weight kept inside clusters, less the squared miss of the wanted sizes. For equal sizes: modularity."""
    links = cluster_links(graph, labels, len(sizes))
    return float(np.trace(links) - np.square(np.sort(links.sum(axis=0)) - sizes).sum())


def _cut(graph: sparse.csr_matrix, labels: Labels, k: int) -> float:
    """The normalised cut: the mean share of a cluster's links that leave it. A floor makes near-zero cuts tie."""
    links = cluster_links(graph, labels, k)
    return float(np.mean(1 - np.diag(links) / np.maximum(links.sum(axis=0), 1e-12))) + 1e-3


def _merge(graph: sparse.csr_matrix, communities: Labels, k: int, power: float | None) -> Labels:
    """Joins the pair whose links most exceed chance, by difference or by ratio to a power of it, until k are left."""
    links, group = cluster_links(graph, communities, communities.max() + 1), np.arange(communities.max() + 1)
    while len(links) > k:
        by_chance = np.outer(links.sum(axis=0), links.sum(axis=0))
        excess = links - by_chance if power is None else (links + 1e-9) / by_chance**power
        np.fill_diagonal(excess, -np.inf)
        kept, gone = sorted(np.unravel_index(excess.argmax(), excess.shape))
        links[kept] += links[gone]
        links[:, kept] += links[:, gone]
        links = np.delete(np.delete(links, gone, axis=0), gone, axis=1)
        group = np.where(group == gone, kept, group - (group > gone))
    return np.asarray(group[communities], dtype=np.int64)


def searched_samples(n: int, seed: int) -> NDArray[np.int64]:
    return np.arange(n) if n <= _MOST_SAMPLES else np.random.default_rng(seed).permutation(n)[:_MOST_SAMPLES]
