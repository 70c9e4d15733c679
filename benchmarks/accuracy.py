"""Scores of whole runs, from scratch. They do not depend on what else the machine is doing."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

from benchmarks.datasets import DRAWS, TABLES, dataset
from benchmarks.results import Case, Result
from declab import Settings, fit
from declab.analysis.scores import scores
from declab.methods import METHODS

SEEDS = {"mnist-test": 5, "usps": 5, "mnist": 3, "fashion-mnist": 3}
# (data, method, share of the published schedule, limit on clustering steps, the start if it is not k-means).
PAPER = (
    ("mnist-test", "dec", 0.1, 8000, None),
    ("mnist-test", "dec", 1.0, 20_000, None),
    ("mnist-test", "dcec", 1.0, 4000, None),
    ("mnist-test", "depict", 0.01, 2000, None),
    ("mnist-test", "depict", 0.04, 2000, "graph"),
    ("usps", "dec", 0.1, 8000, None),
    ("usps", "dcec", 1.0, 4000, None),
    ("usps", "depict", 0.01, 2000, None),
    ("usps", "depict", 0.01, 2000, "graph"),
    ("usps", "depict", 0.04, 2000, "graph"),
)


def cases() -> Iterator[Case]:
    for data, method, schedule, steps, start in PAPER:
        chosen = {"start": start} if start else {}
        yield _case("paper", data, method=method, recipe="paper", schedule=schedule, max_steps=steps, **chosen)
    for data, seeds in SEEDS.items():
        yield from (_case("fast", data, method=method, seed=seed) for seed in range(seeds) for method in METHODS)
    for data in DRAWS:
        yield from (_case("unequal", data, method=method) for method in METHODS)
    yield from (_case("tables", data, method="dcec") for data in TABLES)
    yield _case("target", "usps", method="depict", target="balanced")
    for seed in range(3):
        for left_out in ({"augment": False}, {"start": "kmeans"}, {"augment": False, "start": "kmeans"}):
            yield _case("ablation", "usps", method="dcec", seed=seed, **left_out)
        yield _case("anchor", "fashion-mnist", method="dcec", seed=seed, anchor=False)
        for frozen in (False, True):
            yield _case("frozen", "usps", method="dec", seed=seed, start="kmeans", frozen=frozen)


def _case(suite: str, data: str, **values: Any) -> Case:
    return Case(suite, {"data": data, **values}, partial(_measure, data, values, with_kmeans=suite == "tables"))


def _measure(name: str, values: dict[str, Any], with_kmeans: bool) -> Result:
    data = dataset(name)
    assert data.classes is not None
    truth, k = data.classes[0], len(data.classes[1])
    metrics = fit(data, Settings(n_clusters=k, **values)).metrics()
    result = {name: metrics.get(name) for name in ("acc", "nmi", "stop_reason", "steps")}
    result |= {
        "start": metrics["baselines"]["start"]["acc"],
        "autoencoder": metrics["baselines"]["autoencoder + k-means"]["acc"],
    }
    if with_kmeans:
        labels = KMeans(k, n_init=10, random_state=0).fit_predict(scale(data.x.astype(np.float64)))
        result["kmeans"] = scores(truth, labels)["acc"]
    return result
