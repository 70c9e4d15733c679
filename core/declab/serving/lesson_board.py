"""A lesson's runs side by side, each with the two panels that the lesson names."""

from collections.abc import Callable, Hashable

import numpy as np

from declab.errors import InputError
from declab.figures import charts, panels
from declab.figures.curves import single_curve
from declab.figures.style import plain
from declab.lessons.experiment import Experiment
from declab.serving.board import Board, Content, Gesture, message
from declab.serving.controls import chosen_setting, setting_controls
from declab.serving.inputs import button
from declab.serving.status import map_notice, view_of


class LessonBoard(Board):
    def __init__(self, experiment: Experiment) -> None:
        super().__init__()
        self.experiment = experiment

    def version(self) -> Hashable:
        self.experiment.workspace.presence.note()
        return self.experiment.workspace.backend.umap_ready, *(
            (run.id, run.state.version) for run in self.experiment.runs.values()
        )

    def state(self) -> str:
        return self.experiment.moment if self.experiment.finished else self.experiment.steered.id

    def act(self, gesture: Gesture) -> str:
        experiment = self.experiment
        if gesture.subject != experiment.steered.id:
            raise InputError("Nothing was changed: the lesson has been started again.")
        commands = {"play": experiment.play, "pause": experiment.pause, "reset": experiment.reset}
        if gesture.name in commands:
            commands[gesture.name]()
        elif gesture.name in experiment.lesson.controls:
            experiment.change(chosen_setting(experiment.steered, gesture))
        return experiment.steered.id

    def content(self) -> Content:
        experiment, runs = self.experiment, list(self.experiment.runs.values())
        toggle = (
            button("Pause", "pause", primary=True)
            if experiment.playing
            else button("Play", "play", primary=True, enabled=not experiment.finished)
        )
        share = np.mean(
            [1 if run.stop_reason else min(1, run.step / run.end_of(experiment.lesson.stop_after)) for run in runs]
        )
        queued = max(run.sharers for run in runs) - len(runs)
        status = (
            "finished" if experiment.finished else f"queued with {queued} more for a core, taking turns" * (queued > 0)
        )
        shown: dict[str, panels.Panel] = {
            "transport": {"html": toggle + button("Reset", "reset")},
            "status": {"html": f'<p></p><span>{status}<progress value="{share:.2f}"></progress></span>'},
        }
        arms = list(experiment.lesson.arms.values())
        if controls := setting_controls(runs[-1], *experiment.lesson.controls):
            shown["controls"] = {"html": f'<p class="caption">Controls for: {plain(arms[-1].title)}</p>{controls}'}
        for index, (run, arm) in enumerate(zip(runs, arms, strict=True)):
            if run.error or not run.history.frames:
                shown |= {f"top{index}": message(plain(run.error, 200) or "Starting…"), f"below{index}": message("")}
                continue
            view = view_of(
                run,
                "label" if run.history.frames[-1].q is None else "cluster",
            )
            top, below = (_panel(name, view, narrow=len(runs) > 1) for name in arm.panels)
            accuracy = view.history.latest("acc")
            remark = view.frame.stage * (not run.stop_reason) if accuracy is None else f"ACC {accuracy:.1%}"
            shown[f"top{index}"] = top | {
                "head": panels.head(plain(arm.title), remark),
                "foot": panels.key(map_notice(run, view) if arm.panels[0] == "map" else ""),
            }
            shown[f"below{index}"] = below
        same_data = len({id(run.dataset) for run in runs}) == 1
        return Content(
            f"lesson of-{len(runs)}", shown, runs[-1].id, runs[0].dataset if same_data else None, runs[-1].id
        )


def _panel(name: str, view: panels.View, narrow: bool) -> panels.Panel:
    frame = view.frame
    if name == "curves" and narrow:
        return {"figure": single_curve(view.history, view.settings.tol)}
    plain_panels: dict[str, Callable[[panels.View], panels.Panel]] = {
        "map": panels.map_panel,
        "pathway": panels.pathway_panel,
        "curves": panels.curves_panel,
        "assignments": panels.assignment_panel,
        "clusters": panels.clusters_panel,
    }
    if name in plain_panels:
        return plain_panels[name](view)
    if name == "plane":
        return panels.plane_panel(view, movable=False)
    if frame.q is None or frame.labels is None:
        return message("There are no clusters yet.")
    if name == "confidence":
        return {"head": panels.head("Confidence"), "figure": charts.confidence_histogram(frame)}
    if name == "sizes":
        sizes = np.bincount(frame.labels, minlength=frame.q.shape[1])
        return {"head": panels.head("Cluster sizes"), "figure": charts.cluster_bars({"samples": sizes}, "", "{:,.0f}")}
    title = "Sharpening" if name == "sharpening" else "The pull on each sample"
    return {
        "head": panels.head(title),
        "figure": charts.against_confidence(frame, "target" if name == "sharpening" else "pull"),
    }
