"""DEPICT: Deep Embedded Regularized Clustering (Dizaji, Herandi, Deng, Cai and Huang, 2017).

One encoder runs twice. The clean pathway gives Q, and from it the target P (the E-step). The corrupted pathway, with
dropout in every layer, gives Q̃ and is trained: to predict P, and to restore every layer of the clean one (the M-step).
There are no centroids: the head is a softmax layer θ. The paper swaps the letters P and Q.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from declab.equations import (
    balanced_target,
    cluster_frequencies,
    kl_divergence_from_log,
    log_softmax_assignment,
    mean_squared_error,
    sharpened_target,
)
from declab.methods import fast
from declab.methods.base import Loss, Method
from declab.spec.recipes import START, Architecture, Convolution, Defaults, Recipe, Stage
from declab.spec.settings import Settings

if TYPE_CHECKING:
    from torch import Tensor

    from declab.nn.batch import Batch

_HIDDEN_WEIGHT = 0.1  # as in the authors' code
_FIRST_LOGIT = 4.0  # a cluster's lead at its own mean: sure enough to sharpen, soft enough to move


class Depict(Method):
    name = "depict"
    own_settings = ("prior",)
    targets = ("sharpened", "balanced")
    has_centroids = False
    keeps_decoder = True

    def log_q(self, z: Tensor, head: Tensor, settings: Settings) -> Tensor:
        # q_ij = softmax_j(θ_jᵀ z_i), with the head as θ
        return log_softmax_assignment(z, head)  # (b, d), (K, d) → (b, K)

    def target(self, q: Tensor, settings: Settings) -> Tensor:
        """The E-step. q comes from the clean pathway."""
        # u: the expected sizes, largest first, as the start numbers its clusters
        u = q.new_tensor(sorted(settings.prior, reverse=True)) if settings.prior else None
        if settings.target == "balanced":
            return balanced_target(q, u)  # the paper's: p_ij ∝ q_ij √(u_j / f_j), where f_j = Σ_i q_ij
        return sharpened_target(q, u)  # the authors' code's: p_ij ∝ u_j q_ij² / f_j

    def pretraining_loss(self, batch: Batch, stage: Stage) -> Loss:
        return Loss(self._restoration(batch, batch.encode_corrupted()), weights={"hidden layers": _HIDDEN_WEIGHT})

    def clustering_loss(self, batch: Batch, settings: Settings) -> Loss:
        """The M-step: L = mean (x̂ − x)² + 0.1 Σ_l mean (ẑˡ − zˡ)² + KL(P‖Q̃)."""
        z_tilde = batch.encode_corrupted()  # (b, d)
        restoration = self._restoration(batch, z_tilde)
        log_q_tilde = self.log_q(z_tilde, batch.head, settings)  # (b, K)
        kl = kl_divergence_from_log(batch.p, log_q_tilde)  # the same gradient as the paper's cross-entropy
        return Loss({**restoration, "KL": kl}, weights={"hidden layers": _HIDDEN_WEIGHT}, log_q=log_q_tilde)

    def _restoration(self, batch: Batch, z_tilde: Tensor) -> dict[str, Tensor]:
        """Where the two pathways meet."""
        x, *z, _ = batch.encode_clean()  # the clean pathway: x, z¹, z², …, held fixed
        x_hat, *z_hat, _ = batch.decode(z_tilde)  # the corrupted one, decoded: x̂, ẑ¹, ẑ², …
        hidden = [(restored - clean).square().mean() for restored, clean in zip(z_hat, z, strict=True)]
        return {"reconstruction": mean_squared_error(x_hat, x), "hidden layers": sum(hidden, z_tilde.new_zeros(()))}

    def first_head(self, means: Tensor) -> Tensor:
        """θ such that each cluster's score leads at its own mean, by damped least squares."""
        import torch

        mu = means.cpu()
        gram = mu @ mu.T
        damped = gram + (0.01 * gram.diag().mean() + 1e-8) * torch.eye(len(mu))
        theta: Tensor = _FIRST_LOGIT * torch.linalg.solve(damped, mu)
        return theta

    def centroids(self, head: Tensor, z: Tensor, q: Tensor) -> Tensor:
        """The Q-weighted means of z stand in."""
        return q.T @ z / cluster_frequencies(q)[:, None]

    def paper_recipe(self, data_shape: tuple[int, ...], settings: Settings) -> Recipe:
        epoch = math.ceil(data_shape[0] / 100)
        convolutions = Convolution(maps=50, kernel=4, padding=0), Convolution(maps=50, kernel=5, padding=2)
        layers = Architecture(convolutions) if len(data_shape) == 4 else Architecture(dense=(500, 500, 2000))
        return Recipe(
            replace(layers, code_size=max(2, settings.n_clusters), leak=0.01, tanh_code=True, hidden_dropout=True),
            stages=(
                Stage("autoencoder", steps=4000 * epoch, rate=1e-4, batch_size=100),
                START,
                Stage("warm-up", steps=1000 * epoch, rate=1e-4, batch_size=100),
                Stage("clustering", steps=4000 * epoch, rate=1e-4, batch_size=100),
            ),
            defaults=Defaults(noise=0.1, refresh_interval=epoch, target="balanced"),
            scaling="signed",
        )

    def fast_recipe(self, data_shape: tuple[int, ...], settings: Settings) -> Recipe:
        recipe = (fast.for_vectors if len(data_shape) == 2 else fast.for_images)(data_shape, settings)
        return replace(recipe, architecture=replace(recipe.architecture, hidden_dropout=True))
