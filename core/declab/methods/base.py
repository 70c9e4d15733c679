"""What the methods share: an autoencoder, a row of the head for each cluster, and a loss."""

from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from declab.equations import log_soft_assignment, sharpened_target
from declab.nn.networks import Autoencoder, Corruption
from declab.spec.checkpoints import Checkpoint
from declab.spec.recipes import Recipe
from declab.spec.settings import Settings

Terms = dict[str, Tensor]
_FAST_INPUT_RMS = 1 / 3  # that of digits in [0, 1], which the published γ was chosen for
_CHUNK = 500  # samples encoded at once; more would spill out of the CPU's cache


class Method(nn.Module):
    """The Student-t head of DEC and DCEC. A method overrides only what it does differently."""

    keeps_decoder: ClassVar[bool] = True
    offset: Tensor
    scale: Tensor

    def __init__(self, input_shape: tuple[int, ...], recipe: Recipe, settings: Settings) -> None:
        super().__init__()
        self.autoencoder = Autoencoder(input_shape, recipe.architecture, settings.seed)
        self.head = nn.Parameter(torch.zeros(settings.n_clusters, recipe.architecture.code_size))
        self.register_buffer("offset", torch.zeros(input_shape[0], *[1] * (len(input_shape) - 1)))
        self.register_buffer("scale", torch.ones(()))

    def log_q(self, z: Tensor, settings: Settings) -> Tensor:
        return log_soft_assignment(z, self.head.to(z.dtype), settings.alpha)

    def target(self, q: Tensor, settings: Settings) -> Tensor:
        return sharpened_target(q)

    def centroids(self, z: Tensor, q: Tensor) -> Tensor:
        return self.head.detach()

    def initialise_head(self, centroids: Tensor) -> None:
        self.head.data.copy_(centroids)

    def reconstruction_terms(self, x: Tensor, z: Tensor) -> Terms:
        """x is clean, and z the code of an augmented and corrupted x."""
        return {"reconstruction": F.mse_loss(self.autoencoder.decode(z)[0].float(), x)}

    def weight(self, term: str, settings: Settings) -> float:
        return 1.0

    def layer_terms(self, x: Tensor, level: int, corrupt: Corruption) -> Terms:
        """One layer as a denoising autoencoder of its own, over the fixed layers below it."""
        with torch.no_grad():
            for below in range(level):
                x = self.autoencoder.encode_level(below, x)
        hidden = self.autoencoder.encode_level(level, corrupt(x))
        if level < self.autoencoder.depth - 1:
            hidden = corrupt(hidden)
        return {"layer": F.mse_loss(self.autoencoder.decode_level(level, hidden).float(), x.float())}

    def load_weights(self, checkpoint: Checkpoint) -> None:
        """Before the start there is no head to load, so that pretraining serves any K."""
        weights = {name: torch.tensor(array) for name, array in checkpoint.section("model").items()}
        self.load_state_dict(weights | ({} if "labels" in checkpoint.arrays else {"head": self.head}))

    def fit_scaling(self, inputs: Tensor, scaling: str) -> None:
        sample = inputs[:: max(1, len(inputs) // 2000)].float()
        if sample.ndim != 4:
            return  # tables arrive standardised
        if scaling == "background":  # so that padding and dropout blend in, on a dark or a light ground
            edges = [sample[:, :, 0], sample[:, :, -1], sample[:, :, :, 0], sample[:, :, :, -1]]
            border = torch.cat(edges, dim=2).transpose(0, 1).flatten(1)
            self.offset.copy_(border.sort(dim=1).values[:, border.shape[1] // 2].view_as(self.offset))
        rms = float((sample - self.offset).square().mean().sqrt()) or 1.0
        self.scale.fill_({"background": _FAST_INPUT_RMS / rms, "unit power": 1 / rms, "signed": 2}.get(scaling, 1))
        if scaling == "signed":
            self.offset.fill_(0.5)

    def scaled(self, inputs: Tensor) -> Tensor:
        x = (inputs.to(self.scale.dtype) - self.offset) * self.scale
        return x.contiguous(memory_format=torch.channels_last) if x.ndim == 4 else x

    def unscaled(self, x: Tensor) -> Tensor:
        return x.float() / self.scale + self.offset

    @torch.no_grad()
    def codes(self, inputs: Tensor) -> Tensor:
        """z of clean inputs."""
        return torch.cat([self.autoencoder.encode(self.scaled(chunk))[-1] for chunk in inputs.split(_CHUNK)])

    @torch.no_grad()
    def q(self, z: Tensor, settings: Settings) -> Tensor:
        return torch.cat([self.log_q(chunk, settings).exp() for chunk in z.split(4 * _CHUNK)])
