"""A mirrored autoencoder of any depth, for vectors or for images of any size."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from declab.spec.recipes import Architecture

Corruption = Callable[[Tensor], Tensor]


def clean(x: Tensor) -> Tensor:
    return x


class TransposedConvolution(nn.ConvTranspose2d):
    """Adds its bias apart from the convolution, which takes DCEC's pretraining step from 21 to 15 ms."""

    def forward(self, x: Tensor, output_size: list[int] | None = None) -> Tensor:
        assert self.bias is not None and not isinstance(self.padding, str)
        y = F.conv_transpose2d(x, self.weight, None, self.stride, self.padding, self.output_padding)
        return y + self.bias.to(y.dtype)[:, None, None]


class Autoencoder(nn.Module):
    """`down[l]` maps level l to level l + 1 and `up[l]` maps it back. Level 0 is the input and the last is z."""

    def __init__(self, input_shape: tuple[int, ...], architecture: Architecture, seed: int) -> None:
        super().__init__()
        self.architecture = architecture
        self.shapes = architecture.level_shapes(input_shape)
        self.depth = len(self.shapes) - 1
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        for level, (below, above) in enumerate(zip(self.shapes, self.shapes[1:], strict=False)):
            if len(above) == 3:
                _, kernel, padding = architecture.convolutions[level]
                rest = [
                    side - (2 * (out - 1) - 2 * padding + kernel)
                    for side, out in zip(below[1:], above[1:], strict=True)
                ]
                self.down.append(nn.Conv2d(below[0], above[0], kernel, 2, padding, device="meta"))
                self.up.append(
                    TransposedConvolution(above[0], below[0], kernel, 2, padding, (rest[0], rest[1]), device="meta")
                )
            else:
                self.down.append(nn.Linear(math.prod(below), above[0], device="meta"))
                self.up.append(nn.Linear(above[0], math.prod(below), device="meta"))
        self._initialise(torch.Generator().manual_seed(seed))

    def encode_level(self, level: int, x: Tensor) -> Tensor:
        layer = self.down[level]
        if isinstance(layer, nn.Linear) and x.ndim == 4:
            x = x.permute(0, 2, 3, 1).flatten(1)  # free for channels-last maps
        if level < self.depth - 1:
            return self._activate(layer(x))
        with torch.autocast(x.device.type, enabled=False):  # bf16's three digits are too few for distances
            z: Tensor = layer(x.to(layer.get_parameter("weight").dtype))
        return z.tanh() if self.architecture.tanh_code else z

    def decode_level(self, level: int, x: Tensor) -> Tensor:
        x = self.up[level](x)
        if x.ndim == 2 and len(self.shapes[level]) == 3:
            channels, height, width = self.shapes[level]
            x = x.view(-1, height, width, channels).permute(0, 3, 1, 2)
        return self._activate(x) if level else x

    def encode(self, x: Tensor, corrupt: Corruption = clean) -> list[Tensor]:
        """Every level, from the input to z."""
        levels = [x]
        for level in range(self.depth):
            corrupted = level == 0 or self.architecture.hidden_dropout
            levels.append(self.encode_level(level, corrupt(levels[-1]) if corrupted else levels[-1]))
        return levels

    def decode(self, z: Tensor) -> list[Tensor]:
        """Every level, in the same order as `encode`: the reconstructed input comes first."""
        levels = [z]
        for level in reversed(range(self.depth)):
            levels.insert(0, self.decode_level(level, levels[0]))
        return levels

    def _activate(self, x: Tensor) -> Tensor:
        return F.leaky_relu(x, self.architecture.leak) if self.architecture.leak else F.relu(x)

    def _initialise(self, generator: torch.Generator) -> None:
        # The layers were made without values, so that torch's global generator stays untouched.
        # Channels-last weights and maps take a pass through DCEC from 14.3 to 12.5 ms.
        for layer in [*self.down, *self.up]:
            weight = torch.empty(layer.get_parameter("weight").shape)
            nn.init.xavier_uniform_(weight, generator=generator)
            layer.weight = nn.Parameter(weight.to(memory_format=torch.channels_last) if weight.ndim == 4 else weight)
            layer.bias = nn.Parameter(torch.zeros(layer.get_parameter("bias").shape))
