"""The formulas, one pure function each. Q is the model's assignment and P its target, both (n, K).

They take and return torch tensors, yet importing them does not import torch, which the server does without.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor


def squared_distances(z: Tensor, centroids: Tensor) -> Tensor:
    """‖z_i − μ_j‖² for codes (n, d) and centroids (K, d)."""
    return (z[:, None, :] - centroids[None, :, :]).square().sum(dim=2)


def log_kernel(squared_distance: Tensor, alpha: float) -> Tensor:
    """log (1 + d²/α)^(−(α+1)/2). The power itself underflows when α is large."""
    return -(alpha + 1) / 2 * (squared_distance / alpha).log1p()


def log_soft_assignment(z: Tensor, centroids: Tensor, alpha: float = 1.0) -> Tensor:
    return log_kernel(squared_distances(z, centroids), alpha).log_softmax(dim=1)


def soft_assignment(z: Tensor, centroids: Tensor, alpha: float = 1.0) -> Tensor:
    """q_ij ∝ (1 + ‖z_i − μ_j‖²/α)^(−(α+1)/2)"""
    return log_soft_assignment(z, centroids, alpha).exp()


def log_softmax_assignment(z: Tensor, theta: Tensor) -> Tensor:
    """log q_ij = log softmax_j(θ_jᵀ z_i)"""
    return (z @ theta.T).log_softmax(dim=1)


def cluster_frequencies(q: Tensor) -> Tensor:
    """f_j = Σ_i q_ij, kept above zero so that an empty cluster can be divided by."""
    from torch import finfo

    return q.sum(dim=0).clamp_min(finfo(q.dtype).tiny ** 0.5)


def sharpened_target(q: Tensor, prior: Tensor | None = None) -> Tensor:
    """p_ij ∝ q_ij² / f_j, times u_j if prior cluster sizes u are given."""
    return _normalise_rows(q.square() / _crowding(q, prior))


def balanced_target(q: Tensor, prior: Tensor | None = None) -> Tensor:
    """p_ij ∝ q_ij / √f_j, times √u_j if prior cluster sizes u are given."""
    return _normalise_rows(q / _crowding(q, prior).sqrt())


def neighbours_mean(q: Tensor, neighbours: Tensor) -> Tensor:
    """q̄_ij = mean of q_lj over the neighbours l of i, which are given as (n, m) indices."""
    return sum((q[column] for column in neighbours.T), 0 * q) / neighbours.shape[1]


def kl_divergence_from_log(p: Tensor, log_q: Tensor) -> Tensor:
    return (p.xlogy(p) - (p * log_q).where(p > 0, 0.0)).sum(dim=1).mean()


def kl_divergence(p: Tensor, q: Tensor) -> Tensor:
    """KL(P‖Q) = mean_i Σ_j p_ij log(p_ij / q_ij)"""
    return kl_divergence_from_log(p, q.where(p > 0, 1.0).log())


def mean_squared_error(restored: Tensor, original: Tensor) -> Tensor:
    from torch.nn.functional import mse_loss

    return mse_loss(restored.float(), original.float())


def _crowding(q: Tensor, prior: Tensor | None) -> Tensor:
    return cluster_frequencies(q) if prior is None else cluster_frequencies(q) / prior


def _normalise_rows(weights: Tensor) -> Tensor:
    return weights / weights.sum(dim=1, keepdim=True)
