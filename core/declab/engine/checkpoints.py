"""A trainer's whole state, as safetensors with a JSON header."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from declab.engine.settings import Change, Settings
from declab.errors import InputError
from declab.paths import ASSETS


@dataclass(frozen=True)
class Checkpoint:
    tensors: dict[str, Tensor]
    position: dict[str, Any]
    changes: tuple[Change, ...] = ()

    @classmethod
    def of(cls, tensors: dict[str, Tensor], position: dict[str, Any], changes: Sequence[Change] = ()) -> "Checkpoint":
        """Copies the tensors, which training would otherwise go on changing."""
        copies = {
            name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in tensors.items()
        }
        return cls(copies, position, tuple(changes))

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["declab"])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118 (not a dict)
        return cls(tensors, header["position"], tuple(Change(**change) for change in header["changes"]))

    def write(self, path: Path) -> None:
        header = {"position": self.position, "changes": [asdict(change) for change in self.changes]}
        partial = path.with_suffix(".partial")
        partial.write_bytes(save(self.tensors, {"declab": json.dumps(header)}))
        partial.replace(path)

    def section(self, prefix: str) -> dict[str, Tensor]:
        parts = ((*name.partition("."), tensor) for name, tensor in self.tensors.items())
        return {rest: tensor for head, _, rest, tensor in parts if head == prefix}


def bundled_checkpoint(input_shape: tuple[int, ...], settings: Settings) -> Checkpoint:
    """The autoencoder that the fast recipe pretrains on mnist-test."""
    if input_shape != (1, 28, 28) or settings.recipe != "fast" or settings.code_size:
        raise InputError("The bundled weights fit only 28×28 grey images, the fast recipe and its own code size.")
    return Checkpoint.read(bundled_path(settings.method))


def bundled_path(method: str) -> Path:
    return ASSETS / "weights" / f"{method}.safetensors"
