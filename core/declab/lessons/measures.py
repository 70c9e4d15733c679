"""The numbers that a lesson may quote or make claims about, each read off a run's last frame."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from declab.analysis.inspection import neighbours_kept, pull_by_lead
from declab.analysis.scores import PUBLISHED, accuracy
from declab.live.run import LiveRun
from declab.progress import finish
from declab.spec.snapshots import Array, Snapshot, watched_samples
from declab.workers import jobs

REFERENCE = r"([a-z]\w*)\.([a-z_]+)"


@dataclass(frozen=True)
class Reading:
    run: LiveRun
    first: LiveRun  # the lesson's first run

    @property
    def frame(self) -> Snapshot:
        return self.run.history.frames[-1]

    @property
    def q(self) -> Array:
        assert self.frame.q is not None
        return self.frame.q

    @property
    def p(self) -> Array:
        assert self.frame.p is not None
        return self.frame.p.astype(np.float32)

    @property
    def shares(self) -> Array:
        return np.asarray(np.bincount(self.q.argmax(axis=1), minlength=self.q.shape[1]) / len(self.q))

    def baseline(self, name: str) -> float:
        return self.run.history.baselines.get(name, {}).get("acc", math.nan)


def input_clusters(run: LiveRun) -> Array:
    """Those of k-means on the input."""
    k = run.settings.n_clusters
    labels: Array = run.tape.answers.get("k-means", lambda: finish(run.backend.work(jobs.input_kmeans, run.dataset, k)))
    return labels


def _kmeans_acc(reading: Reading) -> float:
    classes = reading.run.dataset.classes
    return accuracy(classes[0], input_clusters(reading.run)) if classes else math.nan


def _published_acc(reading: Reading) -> float:
    run = reading.run
    return PUBLISHED.get(run.dataset.name, {}).get(run.settings.method, (math.nan,))[0]


def _agreement(reading: Reading) -> float:
    return accuracy(Reading(reading.first, reading.first).q.argmax(axis=1), reading.q.argmax(axis=1))


def _pull(reading: Reading, low: float, high: float) -> float:
    """The mean gradient size of the samples between two quantiles of confidence."""
    assert reading.frame.pull_sizes is not None
    ranked = reading.frame.pull_sizes[reading.q.max(axis=1).argsort()]
    return float(ranked[int(low * len(ranked)) : math.ceil(high * len(ranked))].mean())


def _start_smallest(reading: Reading) -> float:
    labels = next(frame.labels for frame in reading.run.history.frames if frame.labels is not None)
    return float(np.bincount(labels, minlength=reading.q.shape[1]).min() / len(labels))


def _smallest_boost(reading: Reading) -> float:
    squared, smallest = np.square(reading.q), reading.q.sum(axis=0).argmin()
    return float(reading.p[:, smallest].sum() / (squared / squared.sum(axis=1, keepdims=True))[:, smallest].sum() - 1)


def _reconstruction(frame: Snapshot) -> float:
    return float(np.square(frame.pathway[0].astype(np.float32) - frame.pathway[2]).mean())


def _encoder_weights(reading: Reading) -> float:
    return reading.run.recipe.architecture.encoder_weights(reading.run.dataset.x.shape[1:])


# Each name's function, and how its value is written.
MEASURES: dict[str, tuple[Callable[[Reading], float], str]] = {
    "acc": (lambda r: r.run.history.latest("acc") or math.nan, ".1%"),
    "start_acc": (lambda r: r.baseline("start"), ".1%"),
    "autoencoder_acc": (lambda r: r.baseline("autoencoder + k-means"), ".1%"),
    "kmeans_acc": (_kmeans_acc, ".1%"),
    "agreement": (_agreement, ".1%"),
    "confidence": (lambda r: float(r.q.max(axis=1).mean()), ".1%"),
    "target_confidence": (lambda r: float(r.p.max(axis=1).mean()), ".1%"),
    "smallest": (lambda r: float(r.shares.min()), ".1%"),
    "start_smallest": (_start_smallest, ".1%"),
    "largest": (lambda r: float(r.shares.max()), ".1%"),
    "smallest_boost": (_smallest_boost, ".1%"),
    "pull_ambiguous": (lambda r: _pull(r, 0, 0.02), ".2f"),
    "pull_middle": (lambda r: _pull(r, 0.2, 0.5), ".2f"),
    "pull_sure": (lambda r: _pull(r, 0.9, 1), ".2f"),
    "pull_tied": (lambda r: pull_by_lead(r.frame)[0], ".2f"),
    "pull_leaning": (lambda r: pull_by_lead(r.frame)[1], ".2f"),
    "pull_settled": (lambda r: pull_by_lead(r.frame)[2], ".2f"),
    "published_acc": (_published_acc, ".1%"),
    "steps": (lambda r: r.frame.step - r.run.end_of("warm-up"), ",.0f"),
    "reconstruction": (lambda r: _reconstruction(r.frame), ".3f"),
    "first_reconstruction": (lambda r: _reconstruction(r.run.history.frames[0]), ".3f"),
    "neighbours_kept": (
        lambda r: neighbours_kept(r.run.dataset.x[watched_samples(len(r.run.dataset))], r.frame.z),
        ".0%",
    ),
    "encoder_weights": (_encoder_weights, ",.0f"),
}
