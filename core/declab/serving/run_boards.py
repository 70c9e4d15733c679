"""Boards that show a workspace's current run."""

import math
import secrets
import time
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from declab.engine.snapshots import Array, watched_samples
from declab.figures import panels
from declab.figures.latent import COLOURINGS
from declab.runs.live import LiveRun
from declab.runs.workspace import Workspace
from declab.serving.board import Board, Content, button, choice, message
from declab.serving.status import activity, map_notice, view_of

_NOISE_SECONDS = 6  # for which the corrupted inputs are shown after noise changes


class TrainBoard(Board):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self.colouring, self._noise_until = workspace, "cluster", 0.0

    def show_noise(self, seconds: float = _NOISE_SECONDS) -> None:
        self._noise_until = time.monotonic() + seconds

    def version(self) -> Hashable:
        run = self.workspace.run
        self.workspace.presence.note()
        return run.id, run.version, id(run.selection), run.bench.umap_ready, self._shows_noise, run.sharers

    def state(self) -> str:
        run = self.workspace.run
        return f"{run.id} {hash(run.settings)}"

    def on_event(self, event: Mapping[str, Any]) -> None:
        workspace, action = self.workspace, event.get("action")
        if "scrub" in event:
            workspace.run.scrub(int(event["scrub"]))
        elif "select" in event:
            watched = watched_samples(len(workspace.run.dataset))
            workspace.run.selection = np.unique(watched[np.array(event["select"], dtype=np.int64)])
        elif "centroid" in event:
            self._move_centroid(*event["centroid"])
        elif action in COLOURINGS:
            self.colouring = action
        elif action in ("noise", "assignments"):
            self.show_noise(math.inf if action == "noise" else 0)
        elif action == "play":
            workspace.steerable().play()
        elif action == "pause":
            workspace.run.pause()
        elif action == "step":
            workspace.steerable().step_once()
        elif action == "reset":
            workspace.reset()
        elif action == "seed":
            workspace.change({"seed": (workspace.run.settings.seed + 1 + secrets.randbelow(999)) % 10_000})
        elif action == "clear":
            workspace.run.selection = workspace.run.selection[:0]

    def content(self, webgl: bool) -> Content:
        run = self.workspace.run
        shown: dict[str, panels.Panel] = {"transport": {"html": _transport(run)}}
        if not run.history.frames:
            waiting = "" if run.error else "Starting PyTorch and encoding the samples…"
            shown |= {"status": {"html": activity(run) if run.error else ""}, "map": message(waiting)}
            return Content(
                "waiting", shown | {name: message("") for name in ("assignments", "curves", "clusters")}, run.dataset
            )
        view = view_of(run, webgl, self.colouring)
        shown["status"] = {"html": panels.scoreline(view) + activity(run)}
        history = run.history
        return Content(
            self._layout,
            shown | self._panels(run, view),
            run.dataset,
            history.index_at(run.cursor),
            len(history.frames) - 1,
        )

    _layout = "train"

    @property
    def _shows_noise(self) -> bool:
        return time.monotonic() < self._noise_until

    def _panels(self, run: LiveRun, view: panels.View) -> dict[str, panels.Panel]:
        return {
            "map": self._map(run, view),
            "assignments": self._assignments(view),
            "curves": panels.curves_panel(view),
            "clusters": panels.clusters_panel(view),
        }

    def _colourings(self, view: panels.View, names: tuple[str, ...] = COLOURINGS) -> str:
        return choice({name: name for name in names if name != "label" or view.dataset.classes}, self.colouring)

    def _map(self, run: LiveRun, view: panels.View) -> panels.Panel:
        return panels.map_panel(view, self._colourings(view), map_notice(run, view))

    def _assignments(self, view: panels.View) -> panels.Panel:
        if view.frame.q is None:
            return panels.pathway_panel(view)
        controls = button("clear selection", "clear") * bool(len(view.selection))
        controls += choice({"assignments": "Q, P", "noise": "noise"}, "noise" if self._shows_noise else "assignments")
        return (panels.pathway_panel if self._shows_noise else panels.assignment_panel)(view, controls)

    def _move_centroid(self, cluster: int, x: float, y: float) -> None:
        frame = self.workspace.run.frame
        centroids = None if frame is None else frame.centroids
        if centroids is not None and centroids.shape[1] == 2 and 0 <= cluster < len(centroids) and math.isfinite(x + y):
            self.workspace.steerable().change("centroid", (float(int(cluster)), float(x), float(y)))


class PlaygroundBoard(TrainBoard):
    _layout = "playground"

    def _panels(self, run: LiveRun, view: panels.View) -> dict[str, panels.Panel]:
        plane = panels.plane_panel(view, self._colourings(view, ("cluster", "label")))
        return {"map": plane, "assignments": self._assignments(view), "curves": panels.curves_panel(view)}


class MapBoard(TrainBoard):
    """The map alone, for choosing samples."""

    _chosen: Array | None = None

    def highlight(self, chosen: Array) -> None:
        """Shows what is left of the selection after the page's filters."""
        self._chosen = chosen if len(chosen) < len(self.workspace.run.dataset) else None
        self.refresh()

    def state(self) -> str:
        run = self.workspace.run
        return f"{run.id} {hash(run.selection.tobytes())}"

    def content(self, webgl: bool) -> Content:
        run = self.workspace.run
        if not run.history.frames:
            return Content("inspect", {"map": message("")}, run.dataset)
        view = view_of(run, webgl, self.colouring)
        view = view if self._chosen is None else replace(view, selection=self._chosen)
        return Content("inspect", {"map": self._map(run, view)}, run.dataset)


def _transport(run: LiveRun) -> str:
    ended = not run.rewound and run.stop_reason
    alive = ended not in ("collapse", "divergence")
    if run.playing:
        first = button("Pause", "pause", primary=True)
    else:
        first = button("Train on" if ended and alive else "Play", "play", primary=True, enabled=alive)
    return (
        first
        + button("Step", "step", "One optimiser step", enabled=alive)
        + button("Reset", "reset", "Start again with these settings; this run stays in the list")
        + button("New seed", "seed", "Start again with another seed")
    )
