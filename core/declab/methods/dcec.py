"""DCEC: Deep Convolutional Embedded Clustering (Guo, Liu, Zhu and Yin, 2017). On vectors it is known as IDEC.

DEC's loss may bend the codes any way that makes it surer. DCEC keeps the decoder, so that z must go on describing x,
and uses convolutions, which suit images. Q and P are DEC's.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from declab.equations import (
    kl_divergence_from_log,
    log_soft_assignment,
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


class Dcec(Method):
    name = "dcec"
    own_settings = ("alpha", "gamma")
    has_centroids = True
    keeps_decoder = True

    def log_q(self, z: Tensor, head: Tensor, settings: Settings) -> Tensor:
        # q_ij ∝ (1 + ‖z_i − μ_j‖²/α)^(−(α+1)/2), with the head as μ
        return log_soft_assignment(z, head, settings.alpha)  # (b, d), (K, d) → (b, K)

    def target(self, q: Tensor, settings: Settings) -> Tensor:
        # p_ij ∝ q_ij² / f_j, where f_j = Σ_i q_ij
        return sharpened_target(q)  # (n, K)

    def pretraining_loss(self, batch: Batch, stage: Stage) -> Loss:
        x_hat = batch.decode(batch.encode_corrupted())[0]  # end to end, with no layer-wise phase
        return Loss({"reconstruction": mean_squared_error(x_hat, batch.x)})

    def clustering_loss(self, batch: Batch, settings: Settings) -> Loss:
        assert settings.gamma is not None  # the recipe has filled it in
        z = batch.encode_corrupted()  # (b, d)
        x_hat = batch.decode(z)[0]  # shaped like x
        log_q = self.log_q(z, batch.head, settings)  # (b, K)
        # L = L_r + γ·L_c, where L_r = mean (x̂ − x)² and L_c = KL(P‖Q)
        L_r = mean_squared_error(x_hat, batch.x)
        L_c = kl_divergence_from_log(batch.p, log_q)
        return Loss({"reconstruction": L_r, "KL": L_c}, weights={"KL": settings.gamma}, log_q=log_q)

    def paper_recipe(self, data_shape: tuple[int, ...], settings: Settings) -> Recipe:
        epoch = math.ceil(data_shape[0] / 256)
        convolutions = (
            Convolution(maps=32, kernel=5, padding=2),
            Convolution(maps=64, kernel=5, padding=2),
            Convolution(maps=128, kernel=3, padding=int(data_shape[-1] % 8 == 0)),
        )
        layers = Architecture(convolutions) if len(data_shape) == 4 else Architecture(dense=(500, 500, 2000))
        return Recipe(
            replace(layers, code_size=10),
            stages=(
                Stage("autoencoder", steps=200 * epoch, rate=1e-3, batch_size=256),
                START,
                Stage("clustering", steps=20_000, rate=1e-3, batch_size=256),
            ),
            defaults=Defaults(noise=0.0, refresh_interval=140, gamma=0.1),
            scaling="as is",
        )

    def fast_recipe(self, data_shape: tuple[int, ...], settings: Settings) -> Recipe:
        return (fast.for_vectors if len(data_shape) == 2 else fast.for_images)(data_shape, settings)
