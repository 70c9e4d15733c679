"""The first clusters, from which the clustering phase sets out."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sknetwork.clustering import Louvain
from threadpoolctl import threadpool_limits

from declab.engine.neighbours import cluster_links, crossing, neighbour_graph, neighbour_index
from declab.engine.settings import Settings

Labels = NDArray[np.int64]
_MOST_SAMPLES = 20_000  # the search sees this many; the others join their nearest
_RESOLUTIONS = (1.0, 2.0, 4.0) * 4


@dataclass(frozen=True)
class Start:
    labels: Labels
    kmeans_labels: Labels


def find_start(z: NDArray[Any], x: NDArray[Any], settings: Settings, kind: str) -> Start:
    """Clusters are numbered from the largest to the smallest."""
    k, seed = settings.n_clusters, settings.seed
    with threadpool_limits(1):
        labels = baseline = kmeans(z, k, seed)
        if kind == "graph" and 1 < k < len(z):
            labels = graph_clusters(z, k, seed)
    by_size = np.argsort(-np.bincount(labels, minlength=k), kind="stable")
    return Start(np.argsort(by_size)[labels], baseline)


def kmeans(points: NDArray[Any], k: int, seed: int, restarts: int = 20) -> Labels:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct points than clusters
        model = KMeans(k, n_init=restarts, random_state=seed).fit(points[_subset(len(points), seed)])
    return np.asarray(model.predict(points), dtype=np.int64)


def graph_clusters(points: NDArray[Any], k: int, seed: int) -> Labels:
    """Finds many small communities in the neighbour graph and merges them into k, several times over."""
    subset = _subset(len(points), seed)
    graph = neighbour_graph(points[subset], int(np.clip(len(subset) / k / 5, 2, 10)))
    candidates = [kmeans(points[subset], k, seed, restarts=1)]
    for attempt, resolution in enumerate(_RESOLUTIONS):
        louvain = Louvain(resolution * max(1, k / 10), shuffle_nodes=True, random_state=(seed + attempt) % 2**32)
        communities = louvain.fit_predict(graph)
        if communities.max() + 1 >= k:
            candidates += [_merge(graph, communities, k, relative) for relative in (True, False)]
    best = max(candidates, key=lambda labels: _modularity(graph, labels))
    if len(subset) < len(points):
        best = best[neighbour_index(points[subset], 1).kneighbors(points, return_distance=False)[:, 0]]
    return best


def _modularity(graph: sparse.csr_matrix, labels: Labels) -> float:
    links = cluster_links(graph, labels)
    return float(np.trace(links) - RES * np.square(links.sum(axis=0)).sum())
RES=1.0

def _merge(graph: sparse.csr_matrix, communities: Labels, k: int, relative: bool) -> Labels:
    """Joins the pair whose links most exceed chance, as a ratio or as a difference, until k are left."""
    links, group = cluster_links(graph, communities), np.arange(communities.max() + 1)
    while len(links) > k:
        by_chance = np.outer(links.sum(axis=0), links.sum(axis=0))
        excess = (links + 1e-9) / by_chance if relative else links - by_chance
        np.fill_diagonal(excess, -np.inf)
        kept, gone = sorted(np.unravel_index(excess.argmax(), excess.shape))
        links[kept] += links[gone]
        links[:, kept] += links[:, gone]
        links = np.delete(np.delete(links, gone, axis=0), gone, axis=1)
        group = np.where(group == gone, kept, group - (group > gone))
    return np.asarray(group[communities], dtype=np.int64)


def _subset(n: int, seed: int) -> NDArray[np.int64]:
    return np.arange(n) if n <= _MOST_SAMPLES else np.random.default_rng(seed).permutation(n)[:_MOST_SAMPLES]
