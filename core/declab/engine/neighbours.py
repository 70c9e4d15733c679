"""Exact nearest neighbours, and the graph that they form."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.neighbors import NearestNeighbors


def neighbour_index(points: NDArray[Any], k: int) -> NearestNeighbors:
    # At these sizes one matrix product beats any tree or approximate index.
    return NearestNeighbors(n_neighbors=min(k, len(points)), algorithm="brute").fit(points)


def neighbour_graph(points: NDArray[Any], k: int) -> sparse.csr_matrix:
    """Symmetric: mutual neighbours are joined with weight 2, one-sided ones with 1."""
    directed = neighbour_index(points, min(k, len(points) - 1)).kneighbors_graph()
    return sparse.csr_matrix(directed + directed.T)


def cluster_links(graph: sparse.csr_matrix, labels: NDArray[Any]) -> NDArray[np.float64]:
    """(K, K): the share of the graph's weight that runs between each pair of clusters."""
    members = sparse.csr_matrix((np.ones(len(labels)), (np.arange(len(labels)), labels)))
    return np.asarray((members.T @ graph @ members).toarray() / graph.sum())


def crossing(graph: sparse.csr_matrix, labels: NDArray[Any]) -> float:
    """The weight that runs between clusters, over that between random clusters of the same sizes: 0 to about 1."""
    links = cluster_links(graph, labels)
    by_chance = 1 - np.square(links.sum(axis=0)).sum()
    return max(0.0, float((1 - np.trace(links)) / by_chance)) if by_chance > 1e-12 else 1.0
