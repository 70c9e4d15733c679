"""A lesson on the Learn page: its pictures, Play, and its controls."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from declab.errors import InputError
from declab.figures.panels import Panel
from declab.figures.style import plain
from declab.lessons.experiment import Experiment
from declab.serving.board import Board, Content, Gesture
from declab.serving.controls import chosen_setting, setting_controls
from declab.serving.inputs import button
from declab.serving.lesson_pictures import lesson_content
from declab.serving.status import waiting


class LessonBoard(Board):
    def __init__(self, experiment: Experiment) -> None:
        super().__init__()
        self.experiment = experiment

    def version(self) -> Hashable:
        experiment = self.experiment
        experiment.workspace.presence.note()
        runs = ((run.id, run.state.version, run.place) for run in experiment.runs.values())
        return experiment.workspace.backend.umap_ready, experiment.revealed, *runs

    def state(self) -> str:
        return f"{self.experiment.id} {self.experiment.finished}"

    def act(self, gesture: Gesture) -> str:
        experiment, (name, _, setting) = self.experiment, gesture.name.rpartition(" ")
        if gesture.subject != experiment.id:
            raise InputError("Nothing was changed: the lesson has been started again.")
        commands = {"play": experiment.play, "pause": experiment.pause, "reset": experiment.reset}
        if gesture.name in commands:
            commands[gesture.name]()
        elif name in experiment.runs and setting in experiment.lesson.arms[name].controls:
            experiment.change(name, chosen_setting(experiment.runs[name], gesture._replace(name=setting)))
        return experiment.id

    def content(self) -> Content:
        experiment, arms, runs = self.experiment, self.experiment.lesson.arms, self.experiment.runs
        toggle = (
            button("Pause", "pause", primary=True)
            if experiment.playing
            else button("Play", "play", primary=True, enabled=not experiment.finished)
        )
        ends = {run: run.end_of(experiment.lesson.stop_after) for run in runs.values()}
        share = experiment.played * np.mean(
            [1 if run.stop_reason else min(1, run.step / end) for run, end in ends.items()]
        )
        status = "finished" if experiment.finished else waiting(max(run.place for run in ends))
        shown: dict[str, Panel] = {
            "transport": {"html": toggle + button("Reset", "reset")},
            "status": {"html": f'<p></p><span>{status}<progress value="{share:.2f}"></progress></span>'},
        }
        if controls := "".join(
            f'<p class="caption">For “{plain(arm.title)}”</p>' * (len(arms) > 1)
            + setting_controls(runs[name], *arm.controls, owner=name)
            for name, arm in arms.items()
            if arm.controls
        ):
            shown["controls"] = {"html": controls}
        pictures = lesson_content(experiment)
        return replace(pictures, panels=shown | pictures.panels)
