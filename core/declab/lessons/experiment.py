"""A lesson's runs, on the real engine."""

import re
from collections.abc import Mapping
from typing import Any

from declab.lessons.measures import MEASURES, REFERENCE, Reading
from declab.lessons.parsing import Claim, Lesson
from declab.live.run import LiveRun
from declab.live.shared_data import builtin_dataset
from declab.live.workspace import Workspace, opening_settings
from declab.spec.settings import SPECS

_STEPS_PER_FRAME = 50


class Experiment:
    def __init__(self, lesson: Lesson, workspace: Workspace) -> None:
        self.lesson, self.workspace = lesson, workspace
        self.runs: dict[str, LiveRun] = {}
        self.altered = False  # whether the student has moved a control
        self._values: dict[tuple[str, ...], float] = {}
        self.reset()

    @property
    def steered(self) -> LiveRun:
        """The controls act on the last run."""
        return list(self.runs.values())[-1]

    @property
    def playing(self) -> bool:
        return any(run.playing for run in self.runs.values())

    @property
    def finished(self) -> bool:
        return all(
            self._done(run) and run.state.settled and run.history.frames[-1].q is not None for run in self.runs.values()
        )

    @property
    def moment(self) -> str:
        return " ".join(f"{run.id} {run.step} {len(run.changes)}" for run in self.runs.values())

    def reset(self) -> None:
        self.pause()
        runs = {}
        for name, arm in self.lesson.arms.items():
            dataset = builtin_dataset(
                arm.data["name"], tuple(map(str, arm.data.get("classes", ()))), arm.data.get("size")
            )
            runs[name] = run = LiveRun(
                self.workspace.backend, dataset, opening_settings(dataset, arm.settings), self.workspace.presence
            )
            run.set_pace(_STEPS_PER_FRAME)
            run.schedule(run.end_of(self.lesson.stop_after), arm.then)
            run.wake()
        self.runs, self.altered = runs, False

    def play(self) -> None:
        for run in self.runs.values():
            if not self._done(run):
                run.play(until=run.end_of(self.lesson.stop_after))

    def pause(self) -> None:
        for run in self.runs.values():
            run.pause()

    def change(self, values: Mapping[str, Any]) -> None:
        """A run that has stopped starts again with the new value; one that is only paused takes it at once."""
        name, old = list(self.runs)[-1], self.steered
        self.altered = True
        if not old.stop_reason and all(SPECS[setting].live for setting in values):
            for setting, value in values.items():
                old.change(setting, value)
            return
        old.pause()
        run = LiveRun(old.backend, old.dataset, old.settings.with_values(values), old.wanted)
        run.set_pace(_STEPS_PER_FRAME)
        self.runs = self.runs | {name: run}
        self.play()

    def value(self, run: str, measure: str) -> float:
        key = self.moment, run, measure
        if key not in self._values:
            self._values[key] = MEASURES[measure][0](Reading(self.runs[run], next(iter(self.runs.values()))))
        return self._values[key]

    def holds(self, claim: Claim) -> bool:
        left, right = self.value(*claim.left), (self.value(*claim.right) if claim.right else 0) + claim.offset
        return left > right if claim.greater else left < right

    def outcome(self) -> str:
        """The lesson's last section, with the runs' own numbers in it."""
        return re.sub(
            rf"\{{{REFERENCE}\}}",
            lambda found: format(self.value(found[1], found[2]), MEASURES[found[2]][1]),
            self.lesson.outcome,
        )

    def _done(self, run: LiveRun) -> bool:
        return bool(run.stop_reason) or run.step >= run.end_of(self.lesson.stop_after)
