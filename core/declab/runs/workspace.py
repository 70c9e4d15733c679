"""One visitor's runs, and the commands that may start a new one."""

import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from declab.data.builtin import BUILTIN
from declab.data.dataset import Dataset
from declab.engine.checkpoints import bundled_weights_fit
from declab.engine.settings import SPECS, Settings
from declab.runs.background import Task
from declab.runs.bench import Bench
from declab.runs.live import LiveRun
from declab.runs.record import RunRecord
from declab.runs.tasks import Work

if TYPE_CHECKING:
    from declab.lessons.experiment import Experiment
    from declab.runs.comparison import PageSweep

MOST_RUNS = 10
_GRACE = 15  # seconds without a connection before a visitor's training pauses


class Presence:
    """Whether a visitor still has a tab open."""

    def __init__(self) -> None:
        self.connections, self.last_seen = 0, time.monotonic()

    def note(self, connections: int = 0) -> None:
        self.connections += connections
        self.last_seen = time.monotonic()

    def __call__(self) -> bool:
        return self.connections > 0 or time.monotonic() - self.last_seen < _GRACE


class Workspace:
    def __init__(self, bench: Bench, presence: Presence | None = None, most_runs: int = MOST_RUNS) -> None:
        self.bench, self.presence, self._most_runs = bench, presence or Presence(), most_runs
        self.runs: list[LiveRun] = []
        self.current: LiveRun | None = None
        self.tasks: dict[str, tuple[str, Task[Any]]] = {}
        self.sweep: PageSweep | None = None  # the Compare page's latest
        self.experiment: Experiment | None = None  # the open lesson's
        self._rooms: dict[str, Workspace] = {}
        self._made = 0
        self._lock = threading.RLock()

    @property
    def run(self) -> LiveRun:
        assert self.current is not None
        return self.current

    def start(self, dataset: Dataset, settings: Settings) -> LiveRun:
        dataset.check_clusters(settings.n_clusters)
        return self.adopt(LiveRun(self.bench, dataset, settings, self.presence))

    def use(self, dataset: Dataset, **values: Any) -> LiveRun:
        """A run on other data, with the current method and seed. Data that is in use already keeps its K."""
        known = next((run.settings for run in reversed(self.runs) if run.dataset is dataset), None)
        kept = {"n_clusters": known.n_clusters, "any_orientation": known.any_orientation} if known else {}
        now = self.run.settings
        return self.start(dataset, opening_settings(dataset, {"method": now.method, "seed": now.seed} | kept | values))

    def open(self, record: RunRecord) -> LiveRun:
        return self.adopt(LiveRun.of_record(self.bench, record, self.presence))

    def adopt(self, run: LiveRun, parent: LiveRun | None = None, show: bool = True) -> LiveRun:
        """Keeps a run. One that was never trained gives way to it, and past the limit so does the oldest."""
        with self._lock:
            if show and self.current and _untouched(self.current) and not parent:
                self.forget(self.current)
            if self.bench.umap_error:
                self.bench.warm_up()
            self._made += 1
            run.title = f"{self._made} · {run.settings.method.upper()}"
            run.title += f", from {parent.title.split()[0]} at step {run.step:,}" if parent else ""
            self.runs.append(run)
            if show:
                self.show(run)
            while len(self.runs) > self._most_runs:
                self.forget(next(old for old in self.runs if old is not self.current))
            run.wake()
            return run

    def show(self, run: LiveRun) -> None:
        with self._lock:
            if self.current and self.current is not run:
                self.current.pause()
            self.current = run

    def forget(self, run: LiveRun) -> None:
        run.pause()
        self.runs = [kept for kept in self.runs if kept is not run]

    def steerable(self) -> LiveRun:
        """The current run or, if its timeline is scrubbed back, a new branch from there."""
        with self._lock:
            parent = self.run
            if parent.rewound:
                self.adopt(parent.branch(), parent)
                parent.cursor = None
            return self.run

    def change(self, values: Mapping[str, Any]) -> None:
        """Live settings apply to the run as it goes; any other starts a new one."""
        with self._lock:
            now = self.run.settings
            values = {name: value for name, value in values.items() if value != getattr(now, name)}
            if all(SPECS[name].live for name in values):
                for name, value in values.items():
                    self.steerable().change(name, value)
                return
            if "n_clusters" in values:
                values = {"prior": None, **values}
            if "recipe" in values:  # what one recipe's run was tuned to would mislead the other
                values = (
                    dict.fromkeys(("noise", "gamma", "learning_rate", "refresh_interval", "target", "start")) | values
                )
            settings = now.with_values({"max_steps": self.run.first_settings.max_steps, **values})
            if settings.pretraining == "bundled" and not has_bundled_weights(self.run.dataset, settings):
                settings = settings.with_values({"pretraining": "scratch"})
            self.run.dataset.check_clusters(settings.n_clusters)
            self.adopt(self.run.restarted(settings))

    def reset(self) -> None:
        with self._lock:
            old = self.run
            self.start(old.dataset, replace(old.settings, max_steps=old.first_settings.max_steps, stored_recipe=None))
            self.run.steps_per_frame = old.steps_per_frame

    def launch(self, kind: str, subject: str, work: Work[Any]) -> Task[Any]:
        """Starts long work. A visitor has one task of each kind."""
        if kind in self.tasks:
            self.tasks[kind][1].cancel()
        self.tasks[kind] = subject, Task(work, self.presence)
        return self.tasks[kind][1]

    def task(self, kind: str, subject: str) -> Task[Any] | None:
        return self.tasks[kind][1] if kind in self.tasks and self.tasks[kind][0] == subject else None

    def room(self, name: str) -> "Workspace":
        """A second workspace of the same visitor, so that the playground leaves their runs alone."""
        with self._lock:
            if name not in self._rooms:
                self._rooms[name] = Workspace(self.bench, self.presence, most_runs=4)
            return self._rooms[name]


def has_bundled_weights(dataset: Dataset, settings: Settings) -> bool:
    return dataset.origin.get("source") == "mnist-test" and bundled_weights_fit(dataset.x.shape[1:], settings)


def first_k(dataset: Dataset) -> int:
    """What the page proposes. Built-in sets are known to have so many classes; users' labels are not consulted."""
    known = dataset.classes and dataset.origin.get("source") in BUILTIN
    return min(len(dataset), len(dataset.classes[1]) if known and dataset.classes else 10 if len(dataset) > 1000 else 3)


def opening_settings(dataset: Dataset, values: Mapping[str, Any]) -> Settings:
    """On the page, a run begins with the bundled weights where there are some, and with a K that its data allows."""
    settings = Settings(n_clusters=first_k(dataset)).with_values(values)
    if settings.pretraining == "bundled" or "pretraining" not in values:
        settings = settings.with_values(
            {"pretraining": "bundled" if has_bundled_weights(dataset, settings) else "scratch"}
        )
    return settings


def _untouched(run: LiveRun) -> bool:
    return run.step <= run.inherited_steps + 1 and not (run.playing or run.names or run.is_branch)
