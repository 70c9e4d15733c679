"""A run's weights: an autoencoder, a head with a row for each cluster, and the scaling of the input."""

import torch
from torch import Tensor, nn

from declab.methods import method_of
from declab.nn.networks import Autoencoder
from declab.spec.checkpoints import Checkpoint
from declab.spec.recipes import Architecture
from declab.spec.settings import Settings

_FAST_INPUT_RMS = 1 / 3  # that of digits in [0, 1], which the published γ was chosen for
_CHUNK = 500  # samples encoded at once: 10,000 digits take 81 ms in chunks that fit the CPU's cache, and 155 ms whole


class Model(nn.Module):
    offset: Tensor
    scale: Tensor

    def __init__(self, input_shape: tuple[int, ...], architecture: Architecture, settings: Settings) -> None:
        super().__init__()
        self.method = method_of(settings)
        self.autoencoder = Autoencoder(input_shape, architecture, settings.seed)
        self.head = nn.Parameter(torch.zeros(settings.n_clusters, architecture.code_size))
        self.register_buffer("offset", torch.zeros(input_shape[0], *[1] * (len(input_shape) - 1)))
        self.register_buffer("scale", torch.ones(()))
        self.in_use = list(range(settings.n_clusters))  # the rows of the head, but for those that were merged away

    def set_clusters(self, k: int, in_use: list[int]) -> None:
        self.in_use = in_use
        if k != len(self.head):
            self.head = nn.Parameter(self.head.new_zeros(k, self.head.shape[1]))

    @property
    def head_in_use(self) -> Tensor:
        return self.head if len(self.in_use) == len(self.head) else self.head[self.in_use]

    @torch.no_grad()
    def codes(self, inputs: Tensor) -> Tensor:
        """z of clean inputs."""
        return torch.cat([self.autoencoder.encode(self.scaled(chunk))[-1] for chunk in inputs.split(_CHUNK)])

    def log_q(self, z: Tensor, settings: Settings) -> Tensor:
        log_q = z.new_full((len(z), len(self.head)), -torch.inf)
        log_q[:, self.in_use] = self.method.log_q(z, self.head_in_use.to(z.dtype), settings)
        return log_q

    @torch.no_grad()
    def q(self, z: Tensor, settings: Settings) -> Tensor:
        return torch.cat([self.log_q(chunk, settings).exp() for chunk in z.split(4 * _CHUNK)])

    def centroids(self, z: Tensor, q: Tensor) -> Tensor:
        return self.method.centroids(self.head.detach(), z, q)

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
