"""A trainer's whole state, as safetensors with a JSON header. Reading one needs no torch."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save

from declab.errors import InputError
from declab.paths import ASSETS
from declab.spec.settings import Change, Settings


@dataclass(frozen=True)
class Checkpoint:
    arrays: dict[str, NDArray[Any]]
    position: dict[str, Any]
    changes: tuple[Change, ...] = ()

    @property
    def step(self) -> int:
        return int(self.position["step_count"])

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["declab"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        return cls(arrays, header["position"], tuple(Change.from_json(change) for change in header["changes"]))

    def write(self, path: Path) -> None:
        header = {"position": self.position, "changes": [asdict(change) for change in self.changes]}
        path.write_bytes(save(self.arrays, {"declab": json.dumps(header)}))

    def section(self, prefix: str) -> dict[str, NDArray[Any]]:
        parts = ((*name.partition("."), array) for name, array in self.arrays.items())
        return {rest: array for head, _, rest, array in parts if head == prefix}


def bundled_weights_fit(input_shape: tuple[int, ...], settings: Settings) -> bool:
    usual = input_shape == (1, 28, 28) and settings.recipe == "fast" and not settings.code_size
    return usual and bundled_path(settings.method).exists()


def bundled_checkpoint(input_shape: tuple[int, ...], settings: Settings) -> Checkpoint:
    """The autoencoder that the fast recipe pretrains on mnist-test."""
    if not bundled_weights_fit(input_shape, settings):
        raise InputError(
            "The bundled weights fit only 28×28 grey images, and a released method's fast recipe and code size."
        )
    return Checkpoint.read(bundled_path(settings.method))


def bundled_path(method: str) -> Path:
    return ASSETS / "weights" / f"{method}.safetensors"
