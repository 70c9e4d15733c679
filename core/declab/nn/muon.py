"""Muon (Jordan and others, 2024): momentum whose singular values are all brought near 1.

Weak directions of a weight matrix then learn as fast as strong ones. `torch.optim.Muon` takes no convolutions, and
always computes in bf16, which is very slow on CPUs without it.
"""

import torch
from torch import Tensor

_MOMENTUM = 0.9
_DECAY = 0.2
_STEP_RMS = 0.6  # of one update, as a share of the rate
_SMALLEST_SIDE = 16
_ROUNDS = 3
_A, _B, _C = 3.4445, -4.7750, 2.0315  # the authors' polynomial, as steep at 0 as keeps its values near 1


def suits(weight: Tensor) -> bool:
    return weight.ndim > 1 and min(len(weight), weight[0].numel()) >= _SMALLEST_SIDE


def muon_step(weight: Tensor, gradient: Tensor, mean: Tensor, rate: float, precision: torch.dtype) -> None:
    """Updates `weight`, and `mean`, the running mean of its gradients."""
    mean.lerp_(gradient, 1 - _MOMENTUM)
    direction = orthogonalised(_as_matrix(gradient.lerp(mean, _MOMENTUM)).to(precision))
    size = rate * _STEP_RMS * max(direction.shape) ** 0.5
    _as_matrix(weight).mul_(1 - 3 * rate * _DECAY).sub_(direction, alpha=size)


def orthogonalised(x: Tensor) -> Tensor:
    """Nearly U Vᵀ, where x = U S Vᵀ, by Newton-Schulz iteration."""
    if len(x) > x.shape[1]:
        return orthogonalised(x.T).T
    gram = x @ x.T
    bound = gram.norm().clamp_min(1e-15)  # at least the largest singular value squared, even if the norm underflows
    x, gram = x * bound.rsqrt(), gram / bound
    for done in range(_ROUNDS):
        gram = x @ x.T if done else gram
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=_B, alpha=_C), x, beta=_A)
    return x


def _as_matrix(tensor: Tensor) -> Tensor:
    """A row for each output. For channels-last convolutions, this is a view."""
    return tensor.movedim(1, -1).view(len(tensor), -1)
