"""Watch, steer and judge deep clustering."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import declab.methods  # noqa: F401 (tells Settings which methods there are)

if TYPE_CHECKING:
    from declab.analysis.verdict import defensible_ks
    from declab.data.loading import load_dataset
    from declab.engine.trainer import Trainer
    from declab.errors import InputError
    from declab.estimators import DCEC, DEC, DEPICT
    from declab.runs.export import codes_and_map
    from declab.runs.fitting import fit
    from declab.runs.judging import judge, scan_k
    from declab.runs.pins import suggest
    from declab.runs.storage import open_run, save_run
    from declab.spec.settings import Change, Settings

__version__ = "0.1.0"
__all__ = [
    "DCEC",
    "DEC",
    "DEPICT",
    "Change",
    "InputError",
    "Settings",
    "Trainer",
    "codes_and_map",
    "defensible_ks",
    "fit",
    "judge",
    "load_dataset",
    "open_run",
    "save_run",
    "scan_k",
    "suggest",
]

# Imported on first use, so that `declab --help` and the server do not wait for torch.
_HOMES = {
    "analysis.verdict": ("defensible_ks",),
    "data.loading": ("load_dataset",),
    "spec.settings": ("Change", "Settings"),
    "engine.trainer": ("Trainer",),
    "errors": ("InputError",),
    "estimators": ("DCEC", "DEC", "DEPICT"),
    "runs.export": ("codes_and_map",),
    "runs.pins": ("suggest",),
    "runs.fitting": ("fit",),
    "runs.judging": ("judge", "scan_k"),
    "runs.storage": ("open_run", "save_run"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"declab.{module}"), name)
    raise AttributeError(f"module 'declab' has no attribute {name!r}")
