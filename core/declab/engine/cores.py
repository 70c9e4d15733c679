"""How the machine's cores are shared out."""

import os
from functools import cache

import joblib


@cache
def _cores() -> int:
    return int(joblib.cpu_count(only_physical_cores=True))


def training_threads() -> int:
    """Half the cores, to leave room for the map and the page. Small batches gain nothing past four."""
    return int(os.environ.get("DECLAB_THREADS") or min(4, max(1, _cores() // 2)))


def parallel_runs() -> int:
    return max(1, _cores() // training_threads())
