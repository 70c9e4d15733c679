"""Fused Adam and SGD through torch's functional API, and Muon for the encoder's matrices where a recipe asks for it.

`torch.optim.Optimizer` takes 1.1 s to import its compiler, and nests its state where a checkpoint wants flat tensors.
Fusing takes DCEC's step from 11.2 to 10.4 ms.
"""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from declab.nn import muon


class Optimiser:
    def __init__(self, kind: str, parameters: dict[str, Tensor], precision: torch.dtype = torch.float32) -> None:
        self._kind, self._parameters, self._precision = kind, parameters, precision
        encoder = {name for name, weight in parameters.items() if ".down." in name and muon.suits(weight)}
        self._by_muon = encoder if kind == "muon" else set()
        self.state: dict[str, Tensor] = {}

    def step(self, loss: Tensor, rate: float) -> None:
        """Moves the parameters that the loss depends on."""
        found = torch.autograd.grad(loss, list(self._parameters.values()), allow_unused=True)
        gradients = {
            name: _laid_out_like(weight, gradient)
            for (name, weight), gradient in zip(self._parameters.items(), found, strict=True)
            if gradient is not None
        }
        with torch.no_grad():
            for name in self._by_muon & set(gradients):
                (mean,) = self._slots("mean", [name])
                muon.muon_step(self._parameters[name], gradients.pop(name), mean, rate, self._precision)
            self._fused_step(list(gradients), list(gradients.values()), rate)

    def load(self, state: dict[str, NDArray[Any]]) -> None:
        for key, value in state.items():
            slot, name = key.split(".", 1)
            self._slots(slot, [name])[0].copy_(torch.tensor(value))

    def _fused_step(self, names: list[str], gradients: list[Tensor], rate: float) -> None:
        weights = [self._parameters[name] for name in names]
        if self._kind == "sgd":
            sgd(
                weights, gradients, [*self._slots("mean", names)], fused=True, momentum=0.9,
                lr=rate, weight_decay=0, dampening=0, nesterov=False, maximize=False,
            )  # fmt: skip
        else:
            adam(
                weights, gradients, self._slots("mean", names), self._slots("square", names), [],
                self._slots("count", names), fused=True, amsgrad=False, beta1=0.9, beta2=0.999,
                lr=rate, weight_decay=0, eps=1e-8, maximize=False,
            )  # fmt: skip

    def _slots(self, slot: str, names: list[str]) -> list[Tensor]:
        for name in names:
            if f"{slot}.{name}" not in self.state:
                weight = self._parameters[name]
                self.state[f"{slot}.{name}"] = weight.new_zeros(()) if slot == "count" else torch.zeros_like(weight)
        return [self.state[f"{slot}.{name}"] for name in names]


def _laid_out_like(weight: Tensor, gradient: Tensor) -> Tensor:
    """Fused kernels walk memory in order."""
    return gradient if gradient.stride() == weight.stride() else torch.empty_like(weight).copy_(gradient)
