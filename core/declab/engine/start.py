"""The first clusters, from which the clustering phase sets out: candidates, and a choice among them without labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import entr
from threadpoolctl import threadpool_limits

from declab.engine.candidates import (
    Labels,
    communities,
    gaussian_mixture,
    kmeans,
    linear_heads,
    louvain,
    merged,
    scatter,
)
from declab.engine.neighbours import (
    as_points,
    cluster_links,
    degree_for,
    half_whitened,
    neighbour_graph,
    neighbour_index,
    principal_components,
    searched_samples,
)
from declab.memo import memoised
from declab.spec.settings import Settings

_CLEARLY_CLEANER = 0.6  # a cut must fall to this share of another to overrule it
_RESOLUTIONS = (1.0, 2.0, 4.0) * 4
_DOUBTFUL_CUT = 0.04
_FEWEST_TO_CONTRAST = 1000  # samples; on fewer, a second look would cost more than the whole run
_AMPLE = 50  # samples to a cluster, from which the neighbour graph can be trusted


@dataclass(frozen=True)
class Start:
    labels: Labels
    kmeans_labels: Labels  # the autoencoder + k-means baseline
    cut: float = 0.0  # the normalised cut, if the graph alone decided


def find_start(
    z: NDArray[Any], x: NDArray[Any], settings: Settings, better_codes: Callable[[], NDArray[Any]] | None = None
) -> Start:
    """Clusters are numbered from the largest to the smallest. `better_codes` is slow, and called only in doubt."""
    prior = None if settings.why_not("prior") else settings.prior
    start = _start(z, x if x.ndim == 2 else None, settings.n_clusters, settings.seed, prior, settings.start or "graph")
    sizes = np.bincount(start.labels)
    if better_codes and len(z) >= _FEWEST_TO_CONTRAST and start.cut > _DOUBTFUL_CUT and sizes.max() > 1.5 * sizes.min():
        with threadpool_limits(1):
            start = _second_look(better_codes(), start, settings.n_clusters, settings.seed)
    by_size = np.argsort(-np.bincount(start.labels, minlength=settings.n_clusters), kind="stable")
    return replace(start, labels=np.argsort(by_size)[start.labels])


@memoised
def _second_look(codes: NDArray[Any], first: Start, k: int, seed: int) -> Start:
    """Uneven clusters with ragged borders often split one class and join two others.

    In better codes the cleanest cut can be trusted, with just enough regard for sizes to pass over splinters.
    """
    subset = searched_samples(len(codes), seed)
    graph = neighbour_graph(codes[subset], degree_for(len(subset), k))

    def badness(labels: Labels) -> float:
        sizes = np.bincount(labels) / len(labels)
        return float(np.log(_cut(graph, labels, k)) - 0.5 * entr(sizes).sum() - 0.1 * np.log(sizes.min()))

    best = min(communities(graph, k, seed, _RESOLUTIONS), key=badness, default=None)
    if best is None or (cut := _cut(graph, best, k)) > first.cut / 2:
        return first
    return replace(first, labels=_for_all(best, codes, subset), cut=cut)


@memoised
def _start(
    z: NDArray[Any], vectors: NDArray[Any] | None, k: int, seed: int, prior: Sequence[float] | None, kind: str
) -> Start:
    """Distances between vectors mean something, so their start is sought in the input. Those of pixels do not."""
    with threadpool_limits(1):
        baseline = kmeans(z, k, seed)
        points = z if vectors is None else as_points(vectors)
        if kind != "graph":
            return Start(baseline, baseline)
        # An image encoder's codes lie in long, thin clouds, which only the graph follows.
        if not prior and (vectors is not None or len(z) < _AMPLE * k / 2):
            return Start(best_of_all_kinds(points, k, seed), baseline)
        labels, cut = graph_clusters(points, k, seed, prior)
        return Start(labels, baseline, 0.0 if prior else cut)


def best_of_all_kinds(points: NDArray[Any], k: int, seed: int) -> Labels:
    if not 1 < k < len(points) / 3:
        return kmeans(points, k, seed)
    subset = searched_samples(len(points), seed)
    known, degree = points[subset], degree_for(len(subset), k)
    components, whitened = principal_components(known), half_whitened(known)
    directed = neighbour_index(known, degree).kneighbors_graph()
    graph, whitened_graph = sparse.csr_matrix(directed + directed.T), neighbour_graph(whitened, degree)
    averaging = sparse.csr_matrix(whitened_graph.multiply(1 / whitened_graph.sum(axis=1)))
    smoothed = averaging @ (averaging @ whitened)
    seeds = [(seed + attempt) % 2**32 for attempt in range(3)]
    found = [kmeans(components, k, seed, restarts=10)]
    found += [kmeans(space, k, each, restarts=1) for space in (whitened, smoothed) for each in seeds]
    for space in (components, whitened):
        found += linear_heads(space, directed.indices.reshape(-1, degree).astype(np.int64), k, seed)[:2]
    found += [gaussian_mixture(whitened, labels, k) for labels in found]
    found += [*communities(graph, k, seed, (1, 2, 4) * 2), *communities(whitened_graph, k, seed, (1, 2, 4))]
    return _for_all(max(found, key=lambda labels: _merit(labels, k, graph, whitened)), points, subset)


def _merit(labels: Labels, k: int, graph: sparse.csr_matrix, points: NDArray[Any]) -> float:
    """How well neighbours agree, how cleanly the graph is cut, and how tight the clusters are.

    Most of what even sizes add to these is taken off again, so that a large class is not split. Sizes that come out
    almost exactly even then get a bonus, since many data sets are made so. The weights were fitted on the sets that
    docs/benchmarks.md marks as tuned on.
    """
    sizes, _, within = scatter(points, np.eye(k)[labels])
    entropy = entr(sizes / sizes.sum()).sum()
    agreement = 2 * entropy - entr(cluster_links(graph, labels, k)).sum()  # mutual information of neighbours' labels
    tightness = -np.linalg.slogdet(within + (1e-2 * np.square(points).mean() + 1e-9) * np.eye(len(within)))[1] / 2
    trust = min(1.0, len(points) / k / _AMPLE)
    of_graph = (agreement - 0.85 * entropy) / np.log(k) - 0.22 * np.log(_cut(graph, labels, k))
    is_even, has_crumbs = np.exp(-(np.log(k) - entropy) / 0.02), sizes.min() < min(3, len(points) / k / 4)
    return float(0.5 * tightness / np.log(k) + trust * (of_graph + 0.24 * is_even) - has_crumbs)


def graph_clusters(
    points: NDArray[Any], k: int, seed: int, prior: Sequence[float] | None = None
) -> tuple[Labels, float]:
    """The best of the neighbour graph's candidates, and its normalised cut."""
    if not 1 < k < len(points):
        return kmeans(points, k, seed, restarts=1), 0.0
    subset = searched_samples(len(points), seed)
    graph = neighbour_graph(points[subset], degree_for(len(subset), k))
    candidates = [kmeans(points[subset], k, seed, restarts=1), *communities(graph, k, seed, _RESOLUTIONS)]
    best = _best_cut(graph, candidates, k, prior)
    return _for_all(best, points, subset), _cut(graph, best, k)


def quick_clusters(points: NDArray[Any], graph: sparse.csr_matrix, ks: Sequence[int], seed: int) -> Iterator[Labels]:
    """A cheaper start for each K in turn, from one search for communities."""
    with threadpool_limits(1):
        partitions = louvain(graph, seed, [1, 2, 4, *[8] * (max(ks) > 15)])
    for k in ks:
        with threadpool_limits(1):
            best = _best_cut(graph, [kmeans(points, k, seed, restarts=1), *merged(graph, partitions, k)], k)
        yield best


def _best_cut(
    graph: sparse.csr_matrix, candidates: Sequence[Labels], k: int, prior: Sequence[float] | None = None
) -> Labels:
    """That of highest modularity, which favours even sizes or the prior's, unless another cuts far more cleanly."""
    sizes = np.sort(prior or np.ones(k)) / np.sum(prior or np.ones(k))
    best = max(candidates, key=lambda labels: _fit(graph, labels, sizes))
    cleanest = min(candidates, key=lambda labels: _cut(graph, labels, k))
    return cleanest if not prior and _cut(graph, cleanest, k) < _CLEARLY_CLEANER * _cut(graph, best, k) else best


def halves(space: NDArray[Any], seed: int) -> Labels:
    """Two clusters, found quickly, with the larger first."""
    points, subset = as_points(space), np.random.default_rng(seed).permutation(len(space))[:2000]
    graph = neighbour_graph(points[subset], degree_for(len(subset), 2))
    with threadpool_limits(1):
        labels = next(quick_clusters(points[subset], graph, [2], seed))
        labels = labels[neighbour_index(points[subset], 1).kneighbors(points, return_distance=False)[:, 0]]
    return np.asarray(labels if labels.mean() <= 0.5 else 1 - labels)


@memoised
def firm_samples(z: NDArray[Any], labels: NDArray[Any], seed: int) -> NDArray[np.bool_]:
    """Those whose ten nearest neighbours all share their cluster."""
    known = searched_samples(len(z), seed)
    with threadpool_limits(1):
        nearest = neighbour_index(z[known], 10).kneighbors(z, return_distance=False)
    return np.asarray((labels[known][nearest] == labels[:, None]).all(axis=1))


def _for_all(labels: Labels, points: NDArray[Any], subset: NDArray[Any]) -> Labels:
    """Samples that the search did not see join their nearest."""
    if len(subset) == len(points):
        return labels
    return np.asarray(labels[neighbour_index(points[subset], 1).kneighbors(points, return_distance=False)[:, 0]])


def _fit(graph: sparse.csr_matrix, labels: Labels, sizes: NDArray[Any]) -> float:
    """The weight kept inside clusters, less the squared miss of the wanted sizes. For equal sizes: modularity."""
    links = cluster_links(graph, labels, len(sizes))
    return float(np.trace(links) - np.square(np.sort(links.sum(axis=0)) - sizes).sum())


def _cut(graph: sparse.csr_matrix, labels: Labels, k: int) -> float:
    """The normalised cut: the mean share of a cluster's links that leave it. A floor makes near-zero cuts tie."""
    links = cluster_links(graph, labels, k)
    return float(np.mean(1 - np.diag(links) / np.maximum(links.sum(axis=0), 1e-12))) + 1e-3
