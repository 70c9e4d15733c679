"""Fused Adam and SGD through torch's functional API.

`torch.optim.Optimizer` takes a second to import its compiler and nests its state; a checkpoint wants flat tensors.
"""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.sgd import sgd


class Optimiser:
    def __init__(self, kind: str, parameters: dict[str, Tensor]) -> None:
        self._kind, self._parameters = kind, parameters
        self.state: dict[str, Tensor] = {}

    def step(self, loss: Tensor, rate: float) -> None:
        """Moves the parameters that the loss depends on."""
        found = torch.autograd.grad(loss, list(self._parameters.values()), allow_unused=True)
        names = [name for name, gradient in zip(self._parameters, found, strict=True) if gradient is not None]
        weights = [self._parameters[name] for name in names]
        used = [gradient for gradient in found if gradient is not None]
        # Fused kernels walk memory in order, so a gradient must be laid out like its weight.
        gradients = [
            gradient if gradient.stride() == weight.stride() else torch.empty_like(weight).copy_(gradient)
            for weight, gradient in zip(weights, used, strict=True)
        ]
        with torch.no_grad():
            if self._kind == "adam":
                adam(
                    weights, gradients, self._slots("mean", names), self._slots("square", names), [],
                    self._slots("count", names), fused=True, amsgrad=False, beta1=0.9, beta2=0.999,
                    lr=rate, weight_decay=0, eps=1e-8, maximize=False,
                )  # fmt: skip
            else:
                sgd(
                    weights, gradients, [*self._slots("mean", names)], fused=True, momentum=0.9,
                    lr=rate, weight_decay=0, dampening=0, nesterov=False, maximize=False,
                )  # fmt: skip

    def load(self, state: dict[str, NDArray[Any]]) -> None:
        for key, value in state.items():
            slot, name = key.split(".", 1)
            self._slots(slot, [name])[0].copy_(torch.tensor(value))

    def _slots(self, slot: str, names: list[str]) -> list[Tensor]:
        for name in names:
            if f"{slot}.{name}" not in self.state:
                weight = self._parameters[name]
                self.state[f"{slot}.{name}"] = weight.new_zeros(()) if slot == "count" else torch.zeros_like(weight)
        return [self.state[f"{slot}.{name}"] for name in names]
