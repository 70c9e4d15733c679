"""Boards that show a workspace's current run."""

import math
import secrets
import time
from collections.abc import Hashable, Mapping

from declab.errors import InputError
from declab.figures import panels
from declab.figures.latent import COLOURINGS
from declab.figures.panels import Panel, View
from declab.figures.style import plain
from declab.figures.timeline import timeline
from declab.live.run import LiveRun
from declab.live.sharing import link_of
from declab.live.workspace import Workspace, has_bundled_weights
from declab.serving.board import Board, Content, Gesture, message
from declab.serving.controls import chosen_data, chosen_setting, setting_controls, train_controls
from declab.serving.inputs import button, choice
from declab.serving.status import map_notice, select, status_panel, view_of
from declab.spec.settings import SPECS, Settings

_NOISE_SECONDS = 6  # for which the corrupted inputs are shown after noise changes


class RunBoard(Board):
    """Carries out every gesture on a run. Each subclass shows its own choice of panels and controls."""

    layout = "bare"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self._colouring, self._noise_until = workspace, "cluster", 0.0

    def panels(self, run: LiveRun) -> dict[str, Panel]:
        raise NotImplementedError

    def link(self, run: LiveRun) -> Mapping[str, str] | None:
        return None

    def version(self) -> Hashable:
        run = self.workspace.run
        self.workspace.presence.note()
        return (
            run.id,
            run.state.version,
            len(self.workspace.runs),
            run.backend.umap_ready,
            self._shows_noise,
            run.place,
        )

    def content(self) -> Content:
        run = self.workspace.run
        return Content(self.layout, self.panels(run), run.id, run.dataset, run.family, self.link(run))

    def act(self, gesture: Gesture) -> str:
        run = self.workspace.find(gesture.subject)
        return (self.command(run, gesture) or run).id

    def command(self, run: LiveRun, gesture: Gesture) -> LiveRun | None:
        """Returns the run that takes this one's place on the screen, if another does."""
        space, value = self.workspace, gesture.value
        match gesture.name:
            case "run":
                return space.show(space.find(value))
            case "data":
                return space.use(run, chosen_data(space, value))
            case "reset":
                return space.reset(run)
            case "discard":
                others = [other for other in space.runs if other is not run]
                following = space.show(others[-1]) if others else space.reset(run)
                space.forget(run)
                return following
            case "new seed":
                return space.change(run, {"seed": (run.settings.seed + 1 + secrets.randbelow(999)) % 10_000})
            case "skip":
                was_playing, run = run.playing, space.change(run, {"pretraining": "bundled"})
                run.play() if was_playing else None
            case "scratch":
                return space.change(run, {"pretraining": "scratch" if value else "bundled"})
            case name if name in SPECS:
                self._noise_until = time.monotonic() + _NOISE_SECONDS if name == "noise" else self._noise_until
                return space.change(run, chosen_setting(run, gesture))
            case "play":
                (run := space.steerable(run)).play()
            case "step":
                (run := space.steerable(run)).step_once()
            case "pause":
                run.pause()
            case "scrub":
                run.scrub(None if value == "end" else int(value))
            case "pace":
                run.set_pace(int(value))
            case "select":
                select(run, value or [])
            case "colouring":
                self._colouring = value
            case "show":
                self._noise_until = math.inf if value == "noise" else 0
            case name:
                raise InputError(f"This page has no control {name!r}.")
        return run

    @property
    def _shows_noise(self) -> bool:
        return time.monotonic() < self._noise_until

    def _view(self, run: LiveRun) -> View:
        unavailable = self._colouring == "label" and not run.dataset.classes
        return view_of(run, "cluster" if unavailable else self._colouring)

    def _colourings(self, view: View, names: tuple[str, ...] = COLOURINGS) -> str:
        offered = {name: name for name in names if name != "label" or view.dataset.classes}
        return choice("colouring", offered, view.colouring)

    def _map(self, run: LiveRun, view: View) -> Panel:
        return panels.map_panel(view, self._colourings(view), map_notice(run, view))


class TrainBoard(RunBoard):
    layout = "train"

    def link(self, run: LiveRun) -> Mapping[str, str] | None:
        return link_of(run.dataset, run.settings_anew)

    def state(self) -> str:
        settings = awaiting_estimate(self.workspace.run)
        return f"{self.workspace.run.id} {hash(settings)}" if settings else ""

    def panels(self, run: LiveRun) -> dict[str, Panel]:
        history, stages = run.history, run.recipe.stages_under(run.latest_settings)
        steps = [frame.step for frame in history.frames] or [0]
        shown: dict[str, Panel] = {
            **self._controls(run),
            "transport": {"html": _transport(run)},
            "timeline": {"html": timeline(stages, run.changes, steps, max(0, history.index_at(run.state.cursor)))},
        }
        if not history.frames:
            shown["status"] = {"html": f'<p class="warning">{plain(run.error, 300)}</p>'}
            return shown | self._waiting(message("" if run.error else "Starting PyTorch and encoding the samples…"))
        view = self._view(run)
        skip = button("Skip pretraining", "skip", "Go on from the weights that come with declab")
        can_skip = view.frame.phase == "pretraining" and has_bundled_weights(run.dataset, run.settings)
        return shown | {"status": status_panel(run, view, skip * can_skip)} | self._pictures(run, view)

    def _controls(self, run: LiveRun) -> dict[str, Panel]:
        return {"controls": {"html": train_controls(self.workspace, run)}}

    def _waiting(self, text: Panel) -> dict[str, Panel]:
        return {"map": text} | {name: message("") for name in ("assignments", "curves", "clusters")}

    def _pictures(self, run: LiveRun, view: View) -> dict[str, Panel]:
        return {
            "map": self._map(run, view),
            "assignments": self._assignments(view),
            "curves": panels.curves_panel(view),
            "clusters": panels.clusters_panel(view),
        }

    def _assignments(self, view: View) -> Panel:
        if view.frame.q is None:
            return panels.pathway_panel(view)
        controls = button("clear", "select", "Clear the selection") * bool(len(view.selection))
        shown = "noise" if self._shows_noise else "assignments"
        controls += choice("show", {"assignments": "Q, P", "noise": "noise"}, shown)
        return (panels.pathway_panel if self._shows_noise else panels.assignment_panel)(view, controls)


class SlowMotionBoard(RunBoard):
    """Only the choice of method; the scenes beside it are Streamlit's."""

    def state(self) -> str:
        run = self.workspace.run
        return f"{run.id} {run.playing}"

    def panels(self, run: LiveRun) -> dict[str, Panel]:
        return {"controls": {"html": setting_controls(run, "method")}}


def awaiting_estimate(run: LiveRun) -> Settings | None:
    """The published schedules can take hours, so their cost is measured before anyone presses Play."""
    return run.settings if run.settings.recipe == "paper" and not run.state.used else None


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
        + button("New seed", "new seed", "Start again with another seed")
    )
