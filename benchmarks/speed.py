"""Training speed, beside ClustPy's. Run these on an otherwise idle machine."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import psutil

from benchmarks.datasets import dataset
from benchmarks.results import Case, Result
from declab.analysis.scores import scores
from declab.methods import METHODS
from declab.spec.snapshots import Array


def cases() -> Iterator[Case]:
    yield Case("race", {"data": "usps"}, partial(_beside_clustpy, "usps"))
    for method, size in product(METHODS, (7000, 70_000)):
        measure = partial(_fit, "mnist", "--method", method, "--size", str(size))
        yield Case("scaling", {"method": method, "size": size}, measure)


def timed(*actions: Callable[[], object]) -> float:
    began = time.perf_counter()
    for action in actions:
        action()
    return time.perf_counter() - began


def command(*arguments: str | Path) -> Result:
    """A whole `declab` process, imports and saving included."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "declab", *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"declab {arguments} failed.")
    return {"seconds": time.perf_counter() - began, "peak_mb": round(peak / 1e6)}


def _fit(*arguments: str) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        result = command("fit", *arguments, "--out", folder)
        return result | {"acc": json.loads(Path(folder, "metrics.json").read_text())["acc"]}


def _flat(name: str) -> Array:
    """Flat, and standardised as a whole."""
    x = dataset(name).x.astype(np.float32)
    return np.asarray(((x - x.mean()) / x.std()).reshape(len(x), -1))


def _beside_clustpy(name: str) -> Result:
    """Both at their defaults, threads included, one straight after the other."""
    from clustpy.deep import DEC

    model, x, classes = DEC(n_clusters=10, random_state=0), _flat(name), dataset(name).classes
    result: Result = {"clustpy": timed(lambda: model.fit(x))}
    result["clustpy acc"] = scores(classes and classes[0], model.labels_)["acc"]
    return result | {method: _fit(name, "--method", method)["seconds"] for method in METHODS}
