"""Evidence about clusters that training cannot inflate: it is measured in the input, or between independent runs."""

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from declab.analysis.verdict import Evidence, KEvidence
from declab.engine.candidates import kmeans
from declab.engine.neighbours import cluster_links, main_directions, neighbour_graph
from declab.engine.start import graph_clusters, quick_clusters
from declab.engine.trainer import Trainer
from declab.progress import Progress, Work
from declab.spec.settings import Settings
from declab.spec.snapshots import Array, watched_samples

_NEIGHBOURS = 10
_SEEDS = 2
_NULLS = 4
_ISOLATED = 0.25


def gather_evidence(x: Array, settings: Settings, labels: Array) -> Work[Evidence]:
    """On at most 3,000 samples."""
    subset = watched_samples(len(x))
    x, labels, k = np.ascontiguousarray(x[subset]), labels[subset], settings.n_clusters
    yield Progress(0.0, "comparing with neighbours in the input")
    points = main_directions(x)
    graph = neighbour_graph(points, _NEIGHBOURS)
    baseline = kmeans(points, k, settings.seed, restarts=5)
    null_crossings, null_leaks = [], []
    for seed in range(_NULLS):
        yield Progress(0.02 * (seed + 1), "clustering a Gaussian of the same shape")
        null = _gaussian_like(points, seed)
        null_graph = neighbour_graph(null, _NEIGHBOURS)
        found = graph_clusters(null, k, seed), kmeans(null, k, seed, restarts=1)
        null_crossings += [_crossing(null_graph, clusters, k) for clusters in found]
        null_leaks += [_leaks(null_graph, clusters, k).min() for clusters in found]
    agreements = []
    for repeat in range(_SEEDS):
        seed = (settings.seed + 1 + repeat) % 2**32
        kept = {
            name: getattr(settings, name) for name in ("method", "n_clusters", "augment", "any_orientation", "prior")
        }
        again = Settings(**kept, seed=seed, schedule=0.6)
        trainer = Trainer(x, again)
        for record in trainer.run():
            share = (repeat + record.step / trainer.total_steps) / _SEEDS
            yield Progress(0.1 + 0.9 * share, f"training again from scratch, seed {repeat + 1} of {_SEEDS}")
        agreements.append(0.0 if trainer.labels is None else adjusted_rand_score(labels, trainer.labels.cpu().numpy()))
    return Evidence(
        samples=len(x),
        seed_agreement=float(np.mean(agreements)),
        crossing=_crossing(graph, labels, k),
        null_crossing=min(null_crossings),
        kmeans_crossing=_crossing(graph, baseline, k),
        kmeans_agreement=float(adjusted_rand_score(labels, baseline)),
        apart=tuple(np.flatnonzero(_leaks(graph, labels, k) < _ISOLATED * min(null_leaks)).tolist()),
    )


def scan_k(x: Array, z: Array, ks: range, seed: int) -> Work[list[KEvidence]]:
    """A start for each K, from one pretrained encoder's codes z."""
    subset = watched_samples(len(x))
    x, z = x[subset], z[subset]
    yield Progress(0.0, "finding neighbours in the input")
    points = main_directions(x)
    null = _gaussian_like(points, seed)
    graph, null_graph = neighbour_graph(points, _NEIGHBOURS), neighbour_graph(null, _NEIGHBOURS)
    source, generator, found = points if x.ndim == 2 else x, np.random.default_rng(seed), []
    for done, k in enumerate(ks):
        yield Progress(done / len(ks), f"K = {k}")
        labels = quick_clusters(z, source, k, seed)
        parts = [generator.permutation(len(x))[: max(k, int(0.8 * len(x)))] for _ in range(2)]
        again = [adjusted_rand_score(labels[part], quick_clusters(z[part], source[part], k, seed)) for part in parts]
        null_labels = graph_clusters(null, k, seed)
        crossings = _crossing(graph, labels, k), _crossing(null_graph, null_labels, k)
        found.append(KEvidence(k, _modularity(graph, labels, k), *crossings, float(np.mean(again))))
    return found


def _crossing(graph: sparse.csr_matrix, labels: Array, k: int) -> float:
    """The links between clusters, over those between random clusters of the same sizes: 0 is clean, 1 is chance."""
    links = cluster_links(graph, labels, k)
    by_chance = 1 - np.square(links.sum(axis=0)).sum()
    return max(0.0, float((1 - np.trace(links)) / by_chance)) if by_chance > 1e-9 else 1.0


def _leaks(graph: sparse.csr_matrix, labels: Array, k: int) -> Array:
    """`_crossing` for each cluster against all the others."""
    return np.array([_crossing(graph, labels == cluster, 2) for cluster in range(k)])


def _modularity(graph: sparse.csr_matrix, labels: Array, k: int) -> float:
    links = cluster_links(graph, labels, k)
    return float(np.trace(links) - np.square(links.sum(axis=0)).sum())


def _gaussian_like(points: Array, seed: int) -> Array:
    """One Gaussian with the same size and covariance: data that surely has no clusters."""
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False) / np.sqrt(len(points))
    return np.asarray(
        np.random.default_rng([seed, 1]).normal(size=(len(points), len(spreads))) * spreads, dtype=np.float32
    )
