"""Evidence about clusters that training cannot inflate: it is measured in the input, or between independent runs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from declab.analysis.nulls import gaussian_like, is_skewed, skewed_like
from declab.analysis.scores import cross_table
from declab.analysis.verdict import ClusterEvidence, Evidence, KEvidence
from declab.engine.candidates import kmeans
from declab.engine.neighbours import cluster_links, main_directions, neighbour_graph
from declab.engine.start import quick_clusters
from declab.engine.trainer import Trainer
from declab.progress import Progress, Work
from declab.spec.settings import Settings
from declab.spec.snapshots import Array

_MOST_SAMPLES = 2000
_MOST_SCANNED = 3000
_REPEAT = 0.3  # of the run's schedule
_ISOLATED = 0.25
_SKEW_MARGIN = 0.7  # a made-up skewed cloud only roughly matches a real one, which can be cut more cleanly


def gather_evidence(x: Array, labels: Array, settings: Settings | None) -> Work[Evidence]:
    """`settings` are those that made the clusters, if declab did so unaided. Labels of -1 are left out."""
    sizes = np.bincount(labels[labels >= 0])
    subset = _some(np.flatnonzero(labels >= 0), _MOST_SAMPLES)
    x, (numbers, labels) = np.ascontiguousarray(x[subset]), np.unique(labels[subset], return_inverse=True)
    yield Progress(0.0, "comparing with neighbours in the input")
    points, k = main_directions(x), len(numbers)
    degree = _degree(len(x), k)
    graph, null_crossings, null_leaks = neighbour_graph(points, degree), [], []
    for seed in range(2 if len(x) > 700 else 4):
        yield Progress(0.1, "clustering one cloud of the same shape")
        skewed = seed % 2 and is_skewed(points)
        null = (skewed_like if skewed else gaussian_like)(points, seed)
        null_graph, margin = neighbour_graph(null, degree), _SKEW_MARGIN if skewed else 1
        found = next(quick_clusters(null, null_graph, [k], seed))
        null_crossings.append(margin * _crossing(null_graph, found, k))
        null_leaks.append(margin * _leaks(null_graph, found, k).min())
    baseline, leaks = kmeans(points, k, 0, restarts=2), _leaks(graph, labels, k)
    again = (yield from _repeated(x, settings)) if settings else None
    clusters = _cluster_evidence(graph, labels, numbers, leaks, again)
    return Evidence(
        samples=len(x),
        seed_agreement=None if again is None else float(adjusted_rand_score(labels, again)),
        crossing=_crossing(graph, labels, k),
        null_crossing=min(null_crossings),
        kmeans_crossing=_crossing(graph, baseline, k),
        kmeans_agreement=float(adjusted_rand_score(labels, baseline)),
        apart=tuple(numbers[(leaks < _ISOLATED * min(null_leaks)) & (np.bincount(labels) > 2 * degree)].tolist()),
        clusters=tuple(
            replace(clusters.get(cluster, ClusterEvidence(cluster, 0, 1.0)), size=int(sizes[cluster]))
            for cluster in np.flatnonzero(sizes).tolist()
        ),
    )


def scan_k(x: Array, z: Array | None, ks: Sequence[int], seed: int) -> Work[list[KEvidence]]:
    """A quick start for each K. Images need an encoder's codes z; without them, one is pretrained."""
    subset = _some(np.arange(len(x)), _MOST_SCANNED)
    x = np.ascontiguousarray(x[subset])
    points = main_directions(x)
    codes = points if x.ndim == 2 else z[subset] if z is not None else (yield from _pretrained(x, seed))
    yield Progress(0.0, "finding neighbours")
    null, generator, degree = (
        gaussian_like(points, seed),
        np.random.default_rng(seed),
        _degree(len(x), min(max(ks), 15)),
    )
    parts = [generator.permutation(len(x))[: int(0.8 * len(x))] for _ in range(2)]
    spaces = [codes, null, *(codes[part] for part in parts)]
    graphs, graph, found = [neighbour_graph(space, degree) for space in spaces], neighbour_graph(points, degree), []
    searches = [quick_clusters(space, own, ks, seed) for space, own in zip(spaces, graphs, strict=True)]
    for k, labels, null_labels, *others in zip(ks, *searches, strict=True):
        stability = np.mean(
            [adjusted_rand_score(labels[part], other) for part, other in zip(parts, others, strict=True)]
        )
        crossings = _crossing(graph, labels, k), _crossing(graphs[1], null_labels, k)
        found.append(KEvidence(k, _modularity(graph, labels, k), *crossings, float(stability)))
        yield Progress(len(found) / len(ks), f"K = {k}")
    return found


def modularity(x: Array, labels: Array) -> float:
    """How much more of the input's neighbour graph lies within these clusters than within random ones."""
    subset = _some(np.arange(len(x)), _MOST_SCANNED)
    return _modularity(
        neighbour_graph(main_directions(x[subset]), _degree(len(subset), 3)), labels[subset], int(labels.max()) + 1
    )


def _repeated(x: Array, settings: Settings) -> Work[Array]:
    """The same method, recipe and start, more briefly and under another seed."""
    brief = {"seed": (settings.seed + 1) % 2**32, "schedule": max(0.001, _REPEAT * settings.schedule)}
    limit = {"max_steps": settings.max_steps and max(1, round(_REPEAT * settings.max_steps))}
    trainer = Trainer(x, settings.with_values(brief | limit))
    for record in trainer.run():
        yield Progress(0.2 + 0.8 * record.step / trainer.total_steps, "training again under another seed")
    return np.zeros(len(x), int) if trainer.labels is None else trainer.labels.cpu().numpy()


def _pretrained(x: Array, seed: int) -> Work[Array]:
    trainer = Trainer(x, Settings(n_clusters=1, seed=seed))
    for record in trainer.run(until=trainer.recipe.start_step):
        yield Progress(record.step / trainer.recipe.start_step, "pretraining an encoder")
    return trainer.z().cpu().numpy()


def _cluster_evidence(
    graph: sparse.csr_matrix, labels: Array, numbers: Array, leaks: Array, again: Array | None
) -> dict[int, ClusterEvidence]:
    links, overlap = cluster_links(graph, labels, len(numbers)), [None] * len(numbers)
    np.fill_diagonal(links, 0)
    if again is not None:
        table = cross_table(labels, again)
        overlap = (table / (table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table)).max(axis=1).tolist()
    return {
        number: ClusterEvidence(number, 0, float(leak), int(numbers[row.argmax()]) if row.any() else None, found_again)
        for number, leak, row, found_again in zip(numbers.tolist(), leaks, links, overlap, strict=True)
    }


def _some(samples: Array, most: int) -> Array:
    return np.sort(np.random.default_rng(0).permutation(samples)[:most])


def _degree(n: int, k: int) -> int:
    """Ten neighbours, or fewer where ten would reach beyond a small group."""
    return int(np.clip(n / max(k, 3) / 3, 3, 10))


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
