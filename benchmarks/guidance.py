"""What a person's answers, the verdict and the scan of K do on the real sets. The labels play the person."""

from collections.abc import Iterator
from functools import partial
from statistics import median

import numpy as np
from sklearn.semi_supervised import LabelSpreading

from benchmarks.real import HELD_OUT, SEEDS, TUNED_ON, real_data
from benchmarks.results import Case, Result
from benchmarks.speed import timed
from declab import Settings, defensible_ks, fit, judge, scan_k, suggest
from declab.analysis.scores import accuracy
from declab.runs.record import RunRecord

_PINS_PER_CLUSTER = 5


def cases() -> Iterator[Case]:
    for name in TUNED_ON | HELD_OUT:
        yield Case("pins", {"data": name}, partial(_pins, name))
        yield Case("verdict", {"data": name}, partial(_verdict, name))


def _pins(name: str) -> Result:
    """ACC on the samples that were not asked about."""
    data, truth, k = real_data(name)
    rows, count = [], _PINS_PER_CLUSTER * k
    for seed in SEEDS:
        settings = Settings(n_clusters=k, seed=seed)
        unaided = fit(data, settings)
        asked = np.isin(np.arange(len(data)), suggest(unaided, count).index)
        guided = fit(data, settings, pins=np.where(asked, truth, -1))
        at_random = np.random.default_rng(seed).permutation(len(data)) < count
        spreading = LabelSpreading("knn", n_neighbors=10, alpha=0.9, max_iter=200).fit(
            data.x, np.where(at_random, truth, -1)
        )
        found = ((unaided.labels, asked), (guided.labels, asked), (spreading.transduction_, at_random))
        rows.append([accuracy(truth[~known], labels[~known]) for labels, known in found])
    return dict(zip(("unaided", "guided", "spreading"), map(median, zip(*rows, strict=True)), strict=True))


def _verdict(name: str) -> Result:
    data, _, k = real_data(name)
    runs: list[RunRecord] = []
    settings = Settings(n_clusters=k, seed=7)  # one that no cache has seen
    result: Result = {"k": k, "fit": timed(lambda: runs.append(fit(data, settings)))}
    result["judging"] = timed(lambda: result.update(verdict=judge(runs[0]).headline))
    return result | {"picks": defensible_ks(scan_k(data, 2, 50))}
