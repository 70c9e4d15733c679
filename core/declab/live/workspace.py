"""One visitor's runs, and the commands that may start a new one."""

import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from declab.data.builtin import BUILTIN
from declab.data.dataset import Dataset
from declab.errors import InputError
from declab.live.background import Tasks
from declab.live.branching import branched, restarted, undone
from declab.live.run import LiveRun
from declab.runs.record import RunRecord
from declab.spec.checkpoints import bundled_weights_fit
from declab.spec.settings import SPECS, Settings
from declab.workers.backend import Backend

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
    """Each command names the run that it is for, and returns the run that it led to."""

    def __init__(self, backend: Backend, presence: Presence | None = None, most_runs: int = MOST_RUNS) -> None:
        self.backend, self.presence, self._most_runs = backend, presence or Presence(), most_runs
        self.runs: list[LiveRun] = []
        self.current: LiveRun | None = None
        self.tasks = Tasks(self.presence)
        self.compared: tuple[str, ...] = ()  # the ids of the runs chosen on the Compare page
        self._lock = threading.RLock()

    @property
    def run(self) -> LiveRun:
        assert self.current is not None
        return self.current

    @property
    def spare_runs(self) -> list[LiveRun]:
        """Those that may be dropped to make room, the oldest first."""
        return [run for run in self.runs if run is not self.current and not run.holds_work]

    def find(self, run_id: str) -> LiveRun:
        for run in self.runs:
            if run.id == run_id:
                return run
        raise InputError("Nothing was changed: that run is no longer kept.")

    def start(self, dataset: Dataset, settings: Settings) -> LiveRun:
        dataset.check_clusters(settings.n_clusters)
        return self.adopt(LiveRun(self.backend, dataset, settings, self.presence))

    def use(self, run: LiveRun, dataset: Dataset, **values: Any) -> LiveRun:
        """A run on other data, with this one's method and seed. Data that is in use already keeps its K."""
        known = next((other.settings_anew for other in reversed(self.runs) if other.dataset is dataset), None)
        kept: dict[str, Any] = (
            {"n_clusters": known.n_clusters, "any_orientation": known.any_orientation} if known else {}
        )
        now = run.settings
        kept |= {"method": now.method, "seed": now.seed, "pretraining": "scratch"}
        return self.start(dataset, opening_settings(dataset, kept | values))

    def open(self, record: RunRecord) -> LiveRun:
        return self.adopt(LiveRun.of_record(self.backend, record, self.presence))

    def adopt(self, run: LiveRun, show: bool = True) -> LiveRun:
        """Keeps a run. One that was never used gives way to it, and past the limit so does the oldest.

        A run that holds names or corrections never does.
        """
        with self._lock:
            if self.backend.umap_error:
                self.backend.warm_up()
            previous, self.runs = self.current, [*self.runs, run]
            if show:
                self.show(run)
                if previous and not (previous.state.used or previous.holds_work):
                    self.forget(previous)
            for old in self.spare_runs[: max(0, sum(not kept.holds_work for kept in self.runs) - self._most_runs)]:
                self.forget(old)
            run.wake()
            return run

    def show(self, run: LiveRun) -> LiveRun:
        with self._lock:
            if self.current and self.current is not run:
                self.current.pause()
            self.current = run
            return run

    def forget(self, run: LiveRun) -> None:
        with self._lock:
            run.pause()
            run.tasks.cancel()
            run.release()
            self.runs = [kept for kept in self.runs if kept is not run]

    def undo(self, run: LiveRun) -> LiveRun:
        """Takes back a run's last correction, and the training since."""
        with self._lock:
            run.wait(30, changes_only=True)
            if run.state.asked:
                raise InputError("Nothing was undone: the last correction has not been carried out yet.")
            earlier = self.adopt(undone(run))
            self.forget(run)
            return earlier

    def steerable(self, run: LiveRun) -> LiveRun:
        """The run itself or, if its timeline is scrubbed back, a new branch from there."""
        with self._lock:
            if not run.rewound:
                return run
            branch = self.adopt(branched(run))
            run.scrub(None)
            return branch

    def change(self, run: LiveRun, values: Mapping[str, Any]) -> LiveRun:
        """Live settings apply to the run as it goes; any other starts a new one."""
        with self._lock:
            now = replace(run.settings_anew, max_steps=run.settings.max_steps)
            values = {name: value for name, value in values.items() if value != getattr(now, name)}
            if all(SPECS[name].live for name in values):
                for name, value in values.items():
                    run = self.steerable(run)
                    run.change(name, value)
                return run
            if "n_clusters" in values:
                values = {"prior": None, **values}
            if "recipe" in values:  # what one recipe's run was tuned to would mislead the other
                values = (
                    dict.fromkeys(("noise", "gamma", "learning_rate", "refresh_interval", "target", "start")) | values
                )
            settings = run.settings_anew.with_values(values)
            if settings.pretraining == "bundled" and not has_bundled_weights(run.dataset, settings):
                settings = settings.with_values({"pretraining": "scratch"})
            run.dataset.check_clusters(settings.n_clusters)
            return self.adopt(restarted(run, settings))

    def reset(self, run: LiveRun) -> LiveRun:
        fresh = self.start(run.dataset, run.settings_anew)
        fresh.set_pace(run.state.steps_per_frame)
        return fresh


def has_bundled_weights(dataset: Dataset, settings: Settings) -> bool:
    return dataset.origin.get("source") == "mnist-test" and bundled_weights_fit(dataset.x.shape[1:], settings)


def first_k(dataset: Dataset) -> int:
    """What the page proposes. Built-in sets are known to have so many classes; users' labels are not consulted."""
    known = dataset.classes and dataset.origin.get("source") in BUILTIN
    return min(len(dataset), len(dataset.classes[1]) if known and dataset.classes else 10 if len(dataset) > 1000 else 3)


def opening_settings(dataset: Dataset, values: Mapping[str, Any]) -> Settings:
    """Unless they say otherwise, links and lessons get the bundled weights where there are some, and the usual K."""
    settings = Settings(n_clusters=first_k(dataset)).with_values(values)
    if settings.pretraining == "bundled" or "pretraining" not in values:
        settings = settings.with_values(
            {"pretraining": "bundled" if has_bundled_weights(dataset, settings) else "scratch"}
        )
    return settings
