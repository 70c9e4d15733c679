"""DEC: Deep Embedded Clustering (Xie, Girshick and Farhadi, 2016).

Pretrain an autoencoder, throw its decoder away, and put K centroids μ among the codes z. Then teach the encoder and
the centroids to be surer of what they already believe: Q is the belief, P a sharper copy of it, and the loss KL(P‖Q).
"""

from __future__ import annotations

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
from declab.spec.recipes import START, Architecture, Defaults, Recipe, Stage
from declab.spec.settings import Settings

if TYPE_CHECKING:
    from torch import Tensor

    from declab.nn.batch import Batch


class Dec(Method):
    name = "dec"
    own_settings = ("alpha", "frozen")
    has_centroids = True
    keeps_decoder = False

    def log_q(self, z: Tensor, head: Tensor, settings: Settings) -> Tensor:
        # q_ij ∝ (1 + ‖z_i − μ_j‖²/α)^(−(α+1)/2), with the head as μ
        return log_soft_assignment(z, head, settings.alpha)  # (b, d), (K, d) → (b, K)

    def target(self, q: Tensor, settings: Settings) -> Tensor:
        # p_ij ∝ q_ij² / f_j, where f_j = Σ_i q_ij. Squaring sharpens, and f_j keeps large clusters from growing.
        return sharpened_target(q)  # (n, K)

    def pretraining_loss(self, batch: Batch, stage: Stage) -> Loss:
        if stage.task == "layer":  # first each layer alone, as a small denoising autoencoder
            return Loss({"layer": mean_squared_error(*batch.denoise_layer(stage.level))})
        x_hat = batch.decode(batch.encode_corrupted())[0]  # then all of them together
        return Loss({"reconstruction": mean_squared_error(x_hat, batch.x)})

    def clustering_loss(self, batch: Batch, settings: Settings) -> Loss:
        z = batch.encode_corrupted()  # (b, d)
        log_q = self.log_q(z, batch.head, settings)  # (b, K)
        # L = KL(P‖Q) = mean_i Σ_j p_ij log(p_ij / q_ij). Nothing asks z to describe x any longer.
        return Loss({"KL": kl_divergence_from_log(batch.p, log_q)}, log_q=log_q)

    def paper_recipe(self, data_shape: tuple[int, ...], settings: Settings) -> Recipe:
        sgd = Stage("layer", steps=50_000, rate=0.1, decay="tenths", plateau=0.4, batch_size=256, noise=0.2)
        return Recipe(
            Architecture(dense=(500, 500, 2000), code_size=10),
            stages=(
                *(replace(sgd, level=level) for level in range(4)),
                Stage("autoencoder", steps=100_000, rate=0.1, decay="tenths", plateau=0.2, batch_size=256),
                START,
                Stage("clustering", steps=20_000, rate=0.01, batch_size=256),
            ),
            defaults=Defaults(noise=0.0, refresh_interval=160),
            optimiser="sgd",
            scaling="unit power",
        )

    def fast_recipe(self, data_shape: tuple[int, ...], settings: Settings) -> Recipe:
        if len(data_shape) == 2:
            recipe = fast.for_vectors(data_shape, settings)
        else:
            recipe = fast.for_images(
                data_shape,
                settings,
                Architecture(dense=(256, 256, 128), code_size=16),
                pretraining_steps=1000,
                clustering_steps=2200,
                batch_size=256,  # a dense step is so cheap that the optimiser would otherwise take most of the time
                noise=0.1,
                bend=0.04,  # a dense network has no tolerance of small shifts built in
            )
        layer = Stage("layer", steps=recipe.stages[0].steps // 25, rate=2e-3, decay="cycle")
        layers = (replace(layer, level=level) for level in range(len(recipe.architecture.dense) + 1))
        return replace(recipe, stages=(*layers, *recipe.stages))
