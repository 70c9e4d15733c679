"""A lesson's runs, on the real engine."""

import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from declab.data.dataset import Dataset
from declab.lessons.measures import MEASURES, REFERENCE, Reading
from declab.lessons.parsing import Claim, Lesson
from declab.live.run import LiveRun
from declab.live.shared_data import builtin_dataset
from declab.live.workspace import Workspace, opening_settings
from declab.spec.settings import SPECS, Settings

_STEPS_PER_FRAME = 50


@dataclass(frozen=True)
class Result:
    """How a lesson turned out the first time. It stays while the student plays on."""

    lesson: Lesson
    outcome: str  # with the runs' own numbers
    holds: bool  # whether they bear out the lesson's claims
    altered: bool  # whether the student had moved a control by then
    guess: str | None


class Experiment:
    def __init__(self, lesson: Lesson, workspace: Workspace) -> None:
        self.lesson, self.workspace = lesson, workspace
        self.runs: dict[str, LiveRun] = {}
        self.played, self.altered, self.id = False, False, ""
        self.revealed = not lesson.asks_after  # whether the runs' secrets may be told, once they have finished
        self.reset()

    @property
    def playing(self) -> bool:
        return any(run.playing for run in self.runs.values())

    @property
    def finished(self) -> bool:
        return self.played and all(
            self._done(run) and run.state.settled and run.has_clusters for run in self.runs.values()
        )

    def reset(self) -> None:
        self.pause()
        runs = {}
        for name, arm in self.lesson.arms.items():
            dataset = builtin_dataset(
                arm.data["name"], tuple(map(str, arm.data.get("classes", ()))), arm.data.get("size")
            )
            runs[name] = self._begin(dataset, opening_settings(dataset, arm.settings))
        self.runs, self.played, self.altered, self.id = runs, False, False, uuid.uuid4().hex

    def play(self) -> None:
        for name, run in self.runs.items():
            end = run.end_of(self.lesson.stop_after)
            if not self.played:
                run.schedule(end, self.lesson.arms[name].then)
            run.wake() if self._done(run) else run.play(until=end)
        self.played = True

    def pause(self) -> None:
        for run in self.runs.values():
            run.pause()

    def change(self, name: str, values: Mapping[str, Any]) -> None:
        """A run that has stopped starts again with the new value; one that is only paused takes it at once."""
        old, self.altered = self.runs[name], True
        if not old.stop_reason and all(SPECS[setting].live for setting in values):
            for setting, value in values.items():
                old.change(setting, value)
            return
        old.pause()
        self.runs = self.runs | {name: self._begin(old.dataset, old.settings.with_values(values))}
        if self.played:
            self.play()

    def value(self, name: str, measure: str) -> float:
        run, first = self.runs[name], next(iter(self.runs.values()))
        moments = tuple((each.tape.id, each.step, each.changes) for each in (run, first))
        number: float = run.tape.answers.get((measure, moments), lambda: MEASURES[measure][0](Reading(run, first)))
        return number

    def holds(self, claim: Claim) -> bool:
        left, right = self.value(*claim.left), (self.value(*claim.right) if claim.right else 0) + claim.offset
        return left > right if claim.greater else left < right

    def result(self, guess: str | None = None) -> Result:
        outcome = re.sub(
            rf"\{{{REFERENCE}\}}",
            lambda found: format(self.value(found[1], found[2]), MEASURES[found[2]][1]),
            self.lesson.outcome,
        )
        return Result(self.lesson, outcome, all(map(self.holds, self.lesson.claims)), self.altered, guess)

    def _begin(self, dataset: Dataset, settings: Settings) -> LiveRun:
        run = LiveRun(self.workspace.backend, dataset, settings, self.workspace.presence)
        run.set_pace(_STEPS_PER_FRAME)
        run.wake()
        return run

    def _done(self, run: LiveRun) -> bool:
        return bool(run.stop_reason) or run.step >= run.end_of(self.lesson.stop_after)
