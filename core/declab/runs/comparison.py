"""Races, tables and sweeps over a workspace's runs."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import pandas as pd

from declab.analysis.scores import PUBLISHED
from declab.engine.settings import METHODS, SPECS, Settings, as_text
from declab.errors import InputError
from declab.runs import sweep as sweeps
from declab.runs.live import LiveRun
from declab.runs.record import Outcome
from declab.runs.tasks import finish
from declab.runs.workspace import Workspace, opening_settings


def race(space: Workspace) -> list[LiveRun]:
    """Each method at its own defaults, on the current data, K and seed."""
    dataset, now = space.run.dataset, space.run.settings
    shared = {
        "n_clusters": now.n_clusters,
        "seed": now.seed,
        "pretraining": now.pretraining,
        "any_orientation": now.any_orientation,
    }
    runs = [
        LiveRun(space.bench, dataset, opening_settings(dataset, shared | {"method": method}), space.presence)
        for method in METHODS
    ]
    for run in runs:
        space.adopt(run, show=False).play()
    return runs


def score_table(space: Workspace, runs: Sequence[LiveRun]) -> pd.DataFrame:
    """Empty if the data has no labels. Starts the k-means baseline if it is not there yet."""
    dataset, k = runs[0].dataset, runs[0].settings.n_clusters
    if dataset.classes is None:
        return pd.DataFrame()
    subject = f"{dataset.digest} {k}"
    if (task := space.task("kmeans", subject)) is None or task.error:
        task = space.launch(
            "kmeans", subject, space.bench.work("declab.analysis.baselines:kmeans_on_input", dataset, k)
        )
    published = PUBLISHED.get(dataset.name, {}) if dataset.origin == {"source": dataset.name} and k == 10 else {}

    def row(title: str, method: str, ours: dict[str, Any], autoencoder: dict[str, float]) -> dict[str, str]:
        pairs = {
            "ACC / NMI": (ours.get("acc"), ours.get("nmi")),
            "autoencoder + k-means": (autoencoder.get("acc"), autoencoder.get("nmi")),
        }
        pairs |= {"published (its own recipe)": published.get(method, (None, None))} if published else {}
        return {"run": title} | {
            name: "" if acc is None else f"{acc:.3f} / {nmi:.3f}" for name, (acc, nmi) in pairs.items()
        }

    rows = [
        row(
            run.title,
            run.settings.method,
            {name: run.history.latest(name) for name in ("acc", "nmi")},
            run.history.baselines.get("autoencoder + k-means", {}),
        )
        for run in runs
    ]
    return pd.DataFrame([*rows, row("k-means on the input", "kmeans", task.result[1] if task.result else {}, {})])


def differing_settings(runs: Sequence[LiveRun]) -> pd.DataFrame:
    """A row for each setting that is not the same in all runs, with any changes made on the way."""

    def story(run: LiveRun, name: str) -> str:
        changes = {change.step: change.value for change in run.changes if change.name == name}
        stored = ", as saved" * bool(name == "recipe" and run.first_settings.stored_recipe)
        return (
            as_text(getattr(run.first_settings, name))
            + stored
            + "".join(f" → {as_text(value)} at {step:,}" for step, value in changes.items())
        )

    table = pd.DataFrame(
        {run.title.split(",")[0]: {spec.label: story(run, name) for name, spec in SPECS.items()} for run in runs}
    )
    return table[table.nunique(axis=1) > 1].rename_axis("differs in")


class PageSweep:
    """A sweep whose runs take turns with everyone else's in the server's workers."""

    def __init__(self, space: Workspace, varied: sweeps.Variation, seeds: int) -> None:
        self._bench, self._dataset, base = space.bench, space.run.dataset, space.run.settings
        self.runs, self.names = sweeps.plan(base, varied, seeds), sweeps.column_names(varied)
        earlier = space.sweep
        self._rows: dict[Settings, dict[str, Any]] = (
            earlier._rows if earlier and earlier._dataset is self._dataset else {}
        )
        work = sweeps.sweep(self._dataset, base, varied, seeds, train=self._train, rows=self._rows)
        self._task = None
        self._task = space.launch("sweep", "", work)

    def table(self) -> pd.DataFrame:
        return sweeps.results_table(self.runs, self.names, dict(self._rows))

    def _train(self, settings: Settings, resume: Outcome | None, until: float) -> Outcome:
        def check(progress: object) -> None:
            if self._task and self._task.abandoned:
                raise InputError("Cancelled.")

        with closing(
            self._bench.work("declab.runs.fitting:train", self._dataset, settings, "auto", resume, (), until)
        ) as work:
            outcome: Outcome = finish(work, check)
            return outcome
