"""A trained model applied to samples, in full precision."""

from dataclasses import dataclass

import torch
from torch import Tensor

from declab.engine.model import Model
from declab.nn.hardware import steady_arithmetic
from declab.spec.checkpoints import Checkpoint
from declab.spec.guidance import Guidance
from declab.spec.recipes import Recipe
from declab.spec.settings import Settings
from declab.spec.snapshots import Array


@dataclass(frozen=True)
class Predictor:
    """It holds arrays, not a network, so that its pickle opens without a GPU and after the recipes change."""

    checkpoint: Checkpoint
    settings: Settings
    recipe: Recipe
    device: torch.device | str = "cpu"

    def assign(self, x: Array | Tensor) -> tuple[Array, Array]:
        """z and Q of prepared samples."""
        settings = self.recipe.resolve(self.settings.after(self.checkpoint.changes))
        model = Model(tuple(x.shape[1:]), self.recipe.architecture, settings)
        model.set_clusters(k := settings.n_clusters, Guidance.of(self.checkpoint.changes).in_use(k))
        model.load_weights(self.checkpoint)
        # Tables are cheap enough for doubles, which make a row's result independent of the rows around it.
        model = model.double() if x.ndim == 2 else model.to(self.device)
        with steady_arithmetic():
            z = model.codes(torch.as_tensor(x).to(model.head.device))
            return z.cpu().numpy(), model.q(z, settings).cpu().numpy()
