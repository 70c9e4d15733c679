"""Races, tables and sweeps over a workspace's runs."""

from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from typing import Any

import pandas as pd

from declab.analysis.scores import PUBLISHED, scores
from declab.live.background import Task
from declab.live.run import LiveRun
from declab.live.titles import is_whole_builtin, run_titles
from declab.live.workspace import Workspace, opening_settings
from declab.methods import METHODS
from declab.progress import Cancelled, finish
from declab.runs import sweep as sweeps
from declab.runs.record import Outcome
from declab.spec.settings import SPECS, Settings, as_text
from declab.workers import jobs

MOST_COMPARED = 4


def comparable(space: Workspace) -> list[LiveRun]:
    digest = space.run.dataset.digest
    return [run for run in space.runs if run.dataset.digest == digest]


def compared(space: Workspace) -> list[LiveRun]:
    """The chosen runs on the current data or, if none is chosen, the latest few."""
    runs = comparable(space)
    return [run for run in runs if run.id in space.compared] or runs[-MOST_COMPARED:]


def race(space: Workspace, like: LiveRun) -> list[LiveRun]:
    """Each method at its own defaults, on a run's data, K and seed."""
    dataset, now = like.dataset, like.settings_anew
    shared = {
        "n_clusters": now.n_clusters,
        "seed": now.seed,
        "pretraining": now.pretraining,
        "any_orientation": now.any_orientation,
    }
    runs = [
        LiveRun(space.backend, dataset, opening_settings(dataset, shared | {"method": method}), space.presence)
        for method in METHODS
    ]
    for run in runs:
        space.adopt(run, show=False).play()
    space.compared = tuple(run.id for run in runs)
    return runs


def score_table(space: Workspace, runs: Sequence[LiveRun]) -> pd.DataFrame:
    """Empty if the data has no labels. Starts the k-means baseline if it is not there yet."""
    dataset, k = runs[0].dataset, runs[0].settings.n_clusters
    if dataset.classes is None:
        return pd.DataFrame()
    if (task := space.tasks.get("kmeans", (dataset.digest, k))) is None or task.error:
        work = space.backend.work(jobs.input_kmeans, dataset, k)
        task = space.tasks.launch("kmeans", work, (dataset.digest, k))
    by_kmeans = {} if task.result is None else scores(dataset.classes[0], task.result)
    published = PUBLISHED.get(dataset.name, {}) if is_whole_builtin(dataset) and k == 10 else {}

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
            title,
            run.settings.method,
            {name: run.history.latest(name) for name in ("acc", "nmi")},
            run.history.baselines.get("autoencoder + k-means", {}),
        )
        for run, title in titled(space, runs).items()
    ]
    return pd.DataFrame([*rows, row("k-means on the input", "kmeans", by_kmeans, {})])


def differing_settings(space: Workspace, runs: Sequence[LiveRun]) -> pd.DataFrame:
    """A row for each setting that is not the same in all runs, with any changes made on the way."""

    def story(run: LiveRun, name: str) -> str:
        changes = {change.step: change.value for change in run.changes if change.name == name}
        stored = ", as saved" * bool(name == "recipe" and not run.has_current_recipe)
        return (
            as_text(getattr(run.first_settings, name))
            + stored
            + "".join(f" → {as_text(value)} at {step:,}" for step, value in changes.items())
        )

    table = pd.DataFrame(
        {
            title: {spec.label: story(run, name) for name, spec in SPECS.items()}
            for run, title in titled(space, runs).items()
        }
    )
    return table[table.nunique(axis=1) > 1].rename_axis("differs in")


def titled(space: Workspace, runs: Sequence[LiveRun]) -> dict[LiveRun, str]:
    titles = run_titles(list(dict.fromkeys([*comparable(space), *runs])), with_data=False)
    return {run: titles[run] for run in runs}


class PageSweep:
    """A sweep whose runs take turns with everyone else's in the server's workers."""

    def __init__(
        self, space: Workspace, like: LiveRun, text: str, seeds: int, earlier: "PageSweep | None" = None
    ) -> None:
        """`text` has a setting and its values on each line. The rest are the run's. `earlier` lends its results."""
        self.text, self.seeds, self.title = text, seeds, run_titles([like])[like]
        self._varied = sweeps.parse_variation([line for line in text.splitlines() if line.strip()])
        self._backend, self._tasks, self._dataset, self._base = (
            space.backend,
            space.tasks,
            like.dataset,
            like.settings_anew,
        )
        self.runs, self.names = sweeps.plan(self._base, self._varied, seeds), sweeps.column_names(self._varied)
        self._rows: dict[Settings, dict[str, Any]] = (
            earlier._rows if earlier and earlier._dataset is self._dataset else {}
        )
        self.resume()

    @property
    def done(self) -> int:
        return sum(run in self._rows and not self._rows[run].get("error") for run in self.runs)

    def resume(self) -> None:
        """Trains the runs that have no result yet."""
        launched: Future[Task[pd.DataFrame]] = Future()
        train = partial(self._train, launched)
        work = sweeps.sweep(self._dataset, self._base, self._varied, self.seeds, train=train, rows=self._rows)
        self.task = self._tasks.launch("sweep", work)
        launched.set_result(self.task)

    def table(self) -> pd.DataFrame:
        return sweeps.results_table(self.runs, self.names, dict(self._rows))

    def _train(
        self, task: Future[Task[pd.DataFrame]], settings: Settings, resume: Outcome | None, until: float
    ) -> Outcome:
        def check(progress: object) -> None:
            if task.result().abandoned:
                raise Cancelled

        with closing(self._backend.work(jobs.train, self._dataset, settings, resume, until)) as work:
            return finish(work, check)
