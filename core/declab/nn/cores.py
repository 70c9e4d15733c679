"""Which device was asked for, and how the machine's cores are shared out. Needs no torch."""

import os
import re
from functools import cache

import joblib

from declab.errors import InputError


def requested_device(name: str = "auto") -> str:
    """The device's name, checked for form only. `auto` gives way to DECLAB_DEVICE."""
    source = "device"
    if name == "auto":
        source, name = "DECLAB_DEVICE", os.environ.get("DECLAB_DEVICE", "").strip().lower() or "auto"
    if not re.fullmatch(r"auto|(cpu|cuda|mps)(:(0|[1-9][0-9]*))?", name):
        raise InputError(f"{source} must be auto, cpu, cuda, cuda:N or mps; got {name!r}.")
    return name


@cache
def _cores() -> int:
    return int(joblib.cpu_count(only_physical_cores=True))


def training_threads() -> int:
    """Half the cores, to leave room for the map and the page. Small batches gain nothing past four."""
    return int(os.environ.get("DECLAB_THREADS") or min(4, max(1, _cores() // 2)))


def parallel_runs() -> int:
    return max(1, _cores() // training_threads())
