"""Photographs, text, cells and tables, at the defaults. `--real` names the folder that holds the files."""

import importlib
import inspect
import io
import os
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.cluster import KMeans
from sknetwork.clustering import Leiden

from benchmarks.results import Case, Result
from benchmarks.speed import timed
from declab import Settings, fit, load_dataset
from declab.analysis.scores import accuracy
from declab.data.backbones import DEFAULTS, Backbone
from declab.data.builtin import BUILTIN
from declab.data.dataset import Dataset
from declab.data.samples import array_dataset
from declab.engine.neighbours import as_points, neighbour_graph
from declab.methods import METHODS
from declab.spec.snapshots import Array

FOLDER = [Path("real")]  # set by --real
SEEDS = range(3)


def _file(name: str, label_column: str | None = None) -> Callable[[], Dataset]:
    return lambda: load_dataset(FOLDER[0] / name, label_column=label_column)


def _docstrings() -> Dataset:
    """Those of the functions and methods of five of Python's own modules, labelled by module."""
    rows = {}
    for name in ("_pydecimal", "logging", "mailbox", "pathlib", "tarfile"):
        owners = [
            module := importlib.import_module(name),
            *(kind for _, kind in inspect.getmembers(module, inspect.isclass)),
        ]
        for owner in owners:
            for _, function in inspect.getmembers(owner, inspect.isfunction):
                if function.__module__ == name and len((function.__doc__ or "").split()) > 5:
                    rows[inspect.getdoc(function)] = name
    return load_dataset(pd.DataFrame({"text": list(rows), "label": list(rows.values())}))


def _flattened(name: str) -> Dataset:
    x, y = BUILTIN[name]()
    assert y is not None
    return array_dataset(x[:3000].reshape(3000, -1), y[:3000])


TUNED_ON: dict[str, Callable[[], Dataset]] = {
    **{name: _file(f"{name}.zip", "folder") for name in ("flowers", "cifar10", "faces", "coil20")},
    "fashion-mnist as photographs": lambda: load_dataset("fashion-mnist", size=3000, features="photo"),
    "news": _file("news.csv"),
    "isolet": _file("isolet.parquet"),
    "pendigits": _file("pendigits.csv"),
    "worm-neurons": _file("worm-neurons.npz"),
    "cell-lines": _file("cell-lines.csv.gz"),
}
HELD_OUT: dict[str, Callable[[], Dataset]] = {
    "blood-cells": _file("blood-cells.zip", "folder"),
    "docstrings": _docstrings,
    "usps as a table": partial(_flattened, "usps"),
    "mnist as a table": partial(_flattened, "mnist-test"),
}


def cases() -> Iterator[Case]:
    for name in TUNED_ON | HELD_OUT:
        yield Case("real", {"data": name}, partial(_baselines, name))
        yield from (
            Case("real", {"data": name, "method": method}, partial(_runs, name, method=method)) for method in METHODS
        )
        yield Case("real", {"data": name, "start": "kmeans"}, partial(_runs, name, start="kmeans"))
    yield Case("backbone", {}, _backbone)


@lru_cache(maxsize=1)
def real_data(name: str) -> tuple[Dataset, Array, int]:
    data = (TUNED_ON | HELD_OUT)[name]()
    assert data.classes
    return data, data.classes[0], len(data.classes[1])


def _runs(name: str, method: str = "dcec", start: str | None = None) -> Result:
    data, _, k = real_data(name)
    runs = [fit(data, Settings(method=method, n_clusters=k, start=start, seed=seed)).metrics() for seed in SEEDS]
    return {
        "acc": median(run["acc"] for run in runs),
        "start": median(run["baselines"]["start"]["acc"] for run in runs),
    }


def _baselines(name: str) -> Result:
    from umap import UMAP

    data, truth, k = real_data(name)
    x = data.x.reshape(len(data), -1).astype(np.float32)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        layout = UMAP(min_dist=0.0, random_state=0).fit_transform(x)
    graph = neighbour_graph(as_points(x), min(15, len(x) // k // 2))
    found = [Leiden(resolution, random_state=0).fit_predict(graph) for resolution in np.geomspace(0.02, 10, 28)]
    return {
        "features": data.preparation.features,
        "kmeans": _kmeans_accuracy(x, truth, k),
        "umap": _kmeans_accuracy(layout, truth, k),
        "leiden": accuracy(truth, min(found, key=lambda labels: abs(labels.max() + 1 - k))),
    }


def _kmeans_accuracy(x: Array, truth: Array, k: int) -> float:
    return median(accuracy(truth, KMeans(k, n_init=10, random_state=seed).fit_predict(x)) for seed in SEEDS)


def _backbone() -> Result:
    """Every third flower, from its file to its vector, with loading the model and with nothing cached."""
    from transformers import pipeline

    model = Backbone("photo", DEFAULTS["photo"]).fetch()[0]
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(FOLDER[0] / "flowers.zip") as archive:
        archive.extractall(
            photos := Path(scratch, "photos"), [name for name in archive.namelist() if name.endswith(".jpg")][::3]
        )
        sets: list[Dataset] = []
        with patch.dict(os.environ, DECLAB_DATA=scratch):
            seconds = timed(lambda: sets.append(load_dataset(photos, label_column="folder")))
        ours = sets[0]
        vectors: list[Array] = []

        def stock() -> None:
            extract = pipeline("image-feature-extraction", str(model), pool=True)
            vectors.extend(extract(Image.open(io.BytesIO((photos / name).read_bytes())))[0] for name in ours.ids)

        stock_seconds = timed(stock)
    assert ours.classes
    theirs = array_dataset(np.array(vectors), ours.classes[0])
    accs = [
        median(fit(data, Settings(n_clusters=5, seed=seed)).metrics()["acc"] for seed in SEEDS)
        for data in (ours, theirs)
    ]
    return {"n": len(ours), "seconds": seconds, "stock seconds": stock_seconds, "acc": accs[0], "stock acc": accs[1]}
