"""Training with a code of two dimensions, which needs no projection."""

import math
from collections.abc import Mapping
from typing import Any

from declab.data.dataset import Dataset
from declab.figures import panels
from declab.figures.panels import Panel, View
from declab.live.run import LiveRun
from declab.live.shared_data import builtin_dataset
from declab.live.workspace import Workspace, opening_settings
from declab.serving.board import Gesture, message
from declab.serving.controls import setting_controls
from declab.serving.inputs import Control
from declab.serving.run_boards import TrainBoard

_SETS: dict[str, tuple[Any, ...]] = {
    "Blobs": ("toy-blobs",),
    "Unequal sizes": ("toy-unequal",),
    "Rings": ("toy-rings",),
    "Pure noise": ("toy-noise",),
    "Digits 0, 1, 7": ("mnist-test", ("0", "1", "7"), 900),
    "Digits 3, 5, 8": ("mnist-test", ("3", "5", "8"), 900),
}
_SETTINGS = {
    "code_size": 2,
    "start": "kmeans",
    "target": "sharpened",
    "tol": 0,
    "max_steps": 3000,
    "learning_rate": 0.001,
    "refresh_interval": 20,
    "schedule": 0.25,
}


class PlaygroundBoard(TrainBoard):
    layout = "playground"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        if workspace.current is None:
            _skip_to_clustering(self._start("Blobs", "dec"))

    def link(self, run: LiveRun) -> Mapping[str, str] | None:
        return None

    def command(self, run: LiveRun, gesture: Gesture) -> LiveRun | None:
        if gesture.name == "centroid":
            return self._move_centroid(run, *gesture.value)
        led_to = (
            self._start(gesture.value, run.settings.method) if gesture.name == "data" else super().command(run, gesture)
        )
        if led_to and not led_to.state.used:
            _skip_to_clustering(led_to)
        return led_to

    def _controls(self, run: LiveRun) -> dict[str, Panel]:
        menu = Control("data", "Data").menu({name: name for name in _SETS}, _name_of(run.dataset))
        return {"toolbar": {"html": menu + setting_controls(run, "method", "n_clusters", "alpha", "frozen")}}

    def _waiting(self, text: Panel) -> dict[str, Panel]:
        return {"map": text, "assignments": message(""), "curves": message("")}

    def _pictures(self, run: LiveRun, view: View) -> dict[str, Panel]:
        plane = panels.plane_panel(view, self._colourings(view, ("cluster", "label")))
        return {"map": plane, "assignments": self._assignments(view), "curves": panels.curves_panel(view)}

    def _start(self, name: str, method: str) -> LiveRun:
        dataset = builtin_dataset(*_SETS[name])
        k = len(dataset.classes[1]) if dataset.classes else 3
        run = self.workspace.start(dataset, opening_settings(dataset, _SETTINGS | {"method": method, "n_clusters": k}))
        run.set_pace(10)
        return run

    def _move_centroid(self, run: LiveRun, cluster: int, x: float, y: float) -> LiveRun:
        if run.has_clusters and 0 <= cluster < run.settings.n_clusters and math.isfinite(x + y):
            run = self.workspace.steerable(run)
            run.change("centroid", (float(int(cluster)), float(x), float(y)))
        return run


def _skip_to_clustering(run: LiveRun) -> None:
    """The playground is about the clustering phase."""
    run.play(until=run.end_of("warm-up"), hurry=True)


def _name_of(dataset: Dataset) -> str:
    classes = tuple(dataset.origin.get("classes", ()))
    return next(name for name, source in _SETS.items() if (*source, ())[:2] == (dataset.name, classes))
