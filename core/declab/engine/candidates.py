"""Several ways to divide points into k clusters. None is best on all data, so the start draws from each."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sknetwork.clustering import Louvain

from declab.engine.neighbours import cluster_links, searched_samples
from declab.nn.hardware import steady_arithmetic
from declab.nn.optimiser import Optimiser

Labels = NDArray[np.int64]
_HEADS, _HEAD_STEPS, _HEAD_BATCH = 16, 300, 256
_EVENNESS = 5.0  # the weight of even sizes in the heads' loss


def kmeans(points: NDArray[Any], k: int, seed: int, restarts: int = 20) -> Labels:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct points than clusters
        model = KMeans(k, n_init=restarts, random_state=seed).fit(points[searched_samples(len(points), seed)])
    return np.asarray(model.predict(points), dtype=np.int64)


def communities(graph: sparse.csr_matrix, k: int, seed: int, resolutions: Sequence[float]) -> Iterator[Labels]:
    """Many small Louvain communities, merged into k. They follow any shape, and any sizes."""
    return merged(graph, louvain(graph, seed, [resolution * max(1, k / 10) for resolution in resolutions]), k)


def louvain(graph: sparse.csr_matrix, seed: int, resolutions: Sequence[float]) -> list[Labels]:
    return [
        Louvain(resolution, shuffle_nodes=True, random_state=(seed + attempt) % 2**32).fit_predict(graph)
        for attempt, resolution in enumerate(resolutions)
    ]


def merged(graph: sparse.csr_matrix, partitions: Sequence[Labels], k: int) -> Iterator[Labels]:
    """Each partition that has k parts or more, brought down to k in three ways."""
    return (
        _merge(graph, found, k, power) for found in partitions if found.max() + 1 >= k for power in (None, 1.0, 0.75)
    )


@torch.enable_grad()
@steady_arithmetic()
def linear_heads(points: NDArray[Any], neighbours: NDArray[Any], k: int, seed: int) -> list[Labels]:
    """Softmax heads that are trained so that neighbours agree and sizes are even. The lowest loss comes first."""
    generator, nearest = torch.Generator().manual_seed(seed), torch.from_numpy(neighbours)
    x = torch.from_numpy(8 * points / (np.sqrt(points.var(axis=0).sum()) or 1)).float()
    weight = (torch.randn(x.shape[1], k * _HEADS, generator=generator) / 80).requires_grad_()
    bias = torch.zeros(k * _HEADS, requires_grad=True)
    optimiser = Optimiser("adam", {"weight": weight, "bias": bias})

    def q(samples: torch.Tensor) -> torch.Tensor:
        return (x[samples] @ weight + bias).view(-1, k, _HEADS).softmax(dim=1)

    def losses(size: int) -> torch.Tensor:
        samples = torch.randint(len(x), (size,), generator=generator)
        ours, theirs = q(samples), q(nearest[samples, torch.randint(nearest.shape[1], (size,), generator=generator)])
        sizes = ours.mean(dim=0)
        return _EVENNESS * (sizes * (sizes + 1e-8).log()).sum(dim=0) - ((ours * theirs).sum(dim=1) + 1e-8).log().mean(
            dim=0
        )

    for _ in range(_HEAD_STEPS):
        optimiser.step(losses(_HEAD_BATCH).sum(), rate=0.01)
    with torch.no_grad():
        ranking = torch.stack([losses(2000) for _ in range(20)]).sum(dim=0).argsort()
        return list(q(torch.arange(len(x))).argmax(dim=1).T[ranking].numpy())


def gaussian_mixture(points: NDArray[Any], labels: Labels, k: int, rounds: int = 15) -> Labels:
    """Refines labels by EM, with one covariance for all. It learns which directions only vary within the clusters."""
    shares = np.eye(k)[labels]
    for _ in range(rounds):
        logits = linear_scores(points, shares) + np.log(shares.sum(axis=0) + 1e-6)
        shares = np.exp(logits - logits.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
    return np.asarray(shares.argmax(axis=1))


def linear_scores(points: NDArray[Any], shares: NDArray[Any], ridge: float = 1e-2) -> NDArray[Any]:
    """Each point's log likelihood in each cluster, up to a constant, under one covariance for all."""
    _, means, within = scatter(points, shares)
    slopes = np.linalg.solve(within + (ridge * within.diagonal().mean() + 1e-9) * np.eye(len(within)), means.T)
    return np.asarray(points @ slopes - (means.T * slopes).sum(axis=0) / 2)


def scatter(points: NDArray[Any], shares: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The clusters' sizes and means, and the covariance within them."""
    sizes = shares.sum(axis=0) + 1e-6
    means = shares.T @ points / sizes[:, None]
    return sizes, means, (points.T @ points - (means.T * sizes) @ means) / len(points)


def _merge(graph: sparse.csr_matrix, found: Labels, k: int, power: float | None) -> Labels:
    """Joins the pair whose links most exceed chance, by difference or by ratio to a power of it, until k are left."""
    links, group = cluster_links(graph, found, found.max() + 1), np.arange(found.max() + 1)
    while len(links) > k:
        by_chance = np.outer(links.sum(axis=0), links.sum(axis=0))
        excess = links - by_chance if power is None else (links + 1e-9) / by_chance**power
        np.fill_diagonal(excess, -np.inf)
        kept, gone = sorted(np.unravel_index(excess.argmax(), excess.shape))
        links[kept] += links[gone]
        links[:, kept] += links[:, gone]
        links = np.delete(np.delete(links, gone, axis=0), gone, axis=1)
        group = np.where(group == gone, kept, group - (group > gone))
    return np.asarray(group[found], dtype=np.int64)
