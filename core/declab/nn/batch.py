"""What a method's loss is written with. It hides the augmentation and the mixed precision."""

from dataclasses import dataclass

import torch
from torch import Tensor

from declab.nn.hardware import mixed_precision
from declab.nn.networks import Autoencoder, Corruption


@dataclass(frozen=True)
class Batch:
    network: Autoencoder
    head: Tensor  # (K, d)
    x: Tensor  # the clean samples that the decoder is to restore; a fast recipe decodes only a batch's first few
    augmented: Tensor  # all b samples, as the encoder gets them
    dropout: Corruption
    p: Tensor  # (b, K), fixed; empty during the pretraining

    def encode_corrupted(self) -> Tensor:
        """z of the augmented samples under dropout: the pathway that is trained."""
        with mixed_precision(self.x.device):
            return self.network.encode(self.augmented, self.dropout)[-1]

    @torch.no_grad()
    def encode_clean(self) -> list[Tensor]:
        """Every level from x to z, with no dropout and no gradient."""
        with mixed_precision(self.x.device):
            return self.network.encode(self.x)

    def decode(self, z: Tensor) -> list[Tensor]:
        """Every level from the restored x to z."""
        with mixed_precision(self.x.device):
            return self.network.decode(z[: len(self.x)])

    def denoise_layer(self, level: int) -> tuple[Tensor, Tensor]:
        """One layer as a denoising autoencoder over the fixed layers below: its restored input, and its true one."""
        network, below = self.network, self.augmented
        with mixed_precision(self.x.device):
            with torch.no_grad():
                for lower in range(level):
                    below = network.encode_level(lower, below)
            hidden = network.encode_level(level, self.dropout(below))
            return network.decode_level(level, self.dropout(hidden) if level < network.depth - 1 else hidden), below
