"""A trained model applied to samples, in full precision."""

import torch
from torch import Tensor

from declab.methods import build_model
from declab.nn.hardware import steady_arithmetic
from declab.spec.checkpoints import Checkpoint
from declab.spec.settings import Settings
from declab.spec.snapshots import Array


class Predictor:
    def __init__(
        self,
        checkpoint: Checkpoint,
        settings: Settings,
        input_shape: tuple[int, ...],
        device: torch.device | str = "cpu",
    ) -> None:
        self.settings = settings.after(checkpoint.changes)
        self.model = build_model((len(checkpoint.arrays["labels"]), *input_shape), self.settings)
        self.model.load_weights(checkpoint)
        # Tables are cheap enough for doubles, which make a row's result independent of the rows around it.
        self.model = self.model.double() if len(input_shape) == 1 else self.model.to(device)

    def assign(self, x: Array | Tensor) -> tuple[Array, Array]:
        """z and Q of prepared samples."""
        with steady_arithmetic():
            z = self.model.codes(torch.as_tensor(x).to(self.model.head.device))
            return z.cpu().numpy(), self.model.q(z, self.settings).cpu().numpy()
