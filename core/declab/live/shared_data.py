"""The built-in data sets, loaded once for all of a server's visitors."""

import threading
from functools import lru_cache

from declab.data.builtin import BUILTIN
from declab.data.dataset import Dataset
from declab.data.loading import load_dataset

_loading = {name: threading.Lock() for name in BUILTIN}


def builtin_dataset(name: str, classes: tuple[str, ...] = (), size: int | None = None) -> Dataset:
    with _loading[name]:
        return _builtin_dataset(name, classes, size)


@lru_cache(maxsize=16)
def _builtin_dataset(name: str, classes: tuple[str, ...], size: int | None) -> Dataset:
    return load_dataset(name, classes=classes, size=size)
