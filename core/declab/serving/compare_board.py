"""Several runs side by side, on one timeline."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from declab.analysis.scores import renumbering
from declab.errors import InputError
from declab.figures import panels
from declab.figures.curves import overlaid_curves
from declab.figures.galleries import tile
from declab.figures.style import cluster_title, colour, plain
from declab.live.comparison import MOST_COMPARED, comparable, compared, race, titled
from declab.live.run import LiveRun
from declab.live.titles import data_title
from declab.live.workspace import Workspace
from declab.methods import METHODS
from declab.runs.record import stop_message
from declab.serving.board import Board, Content, Gesture, message
from declab.serving.inputs import Control, button, step_slider
from declab.serving.status import map_notice, select, view_of, waiting
from declab.spec.snapshots import Array, watched_samples

_TICKS = 200
_MOST_DISAGREEMENTS = 60


class CompareBoard(Board):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self._rewound: dict[str, int] = {}  # the timeline's step, for one choice of runs

    def version(self) -> Hashable:
        space = self.workspace
        space.presence.note()
        return (
            space.backend.umap_ready,
            space.run.id,
            space.compared,
            *((run.id, run.state.version, run.place) for run in space.runs),
        )

    def state(self) -> str:
        return " ".join(f"{run.id} {run.playing} {bool(run.history.baselines)}" for run in compared(self.workspace))

    def act(self, gesture: Gesture) -> str:
        space, value = self.workspace, gesture.value
        runs = [space.find(run_id) for run_id in gesture.subject.split()]
        match gesture.name.split():
            case ["race"]:
                runs = race(space, space.find(value))
            case ["compare", run_id]:
                runs = self._choose(runs, space.find(run_id), bool(value))
            case ["scrub"]:
                self._rewound = {} if value == "end" else {gesture.subject: int(value)}
            case ["play"]:
                self._rewound = {}
                for run in (run for run in runs if not run.stop_reason):
                    run.scrub(None)
                    run.play()
            case ["pause"]:
                for run in runs:
                    run.pause()
            case ["select"]:
                for run in runs:
                    select(run, value)
        return _subject(runs)

    def content(self) -> Content:
        runs = compared(self.workspace)
        controls: dict[str, panels.Panel] = {"controls": {"html": self._controls(runs)}}
        if len(runs) < 2:
            return Content("bare", controls, _subject(runs))
        pictures, zoom_scope = self._pictures(runs), " ".join(run.family for run in runs)
        return Content(f"compare of-{len(runs)}", controls | pictures, _subject(runs), runs[0].dataset, zoom_scope)

    def _choose(self, runs: list[LiveRun], toggled: LiveRun, on: bool) -> list[LiveRun]:
        chosen = [run for run in self.workspace.runs if (on if run is toggled else run in runs)]
        if not 1 <= len(chosen) <= MOST_COMPARED:
            raise InputError(f"Keep one to {MOST_COMPARED} runs ticked.")
        self.workspace.compared, self._rewound = tuple(run.id for run in chosen), {}
        return chosen

    def _controls(self, runs: Sequence[LiveRun]) -> str:
        current, (*earlier, last) = self.workspace.run, map(str.upper, METHODS)
        boxes = "".join(
            Control(f"compare {run.id}", title).switch(run in runs)
            for run, title in titled(self.workspace, comparable(self.workspace)).items()
        )
        return (
            button(f"Race {', '.join(earlier)} and {last}", "race", value=current.id, primary=True)
            + f'<header>Runs on {plain(data_title(current.dataset))}</header><div class="ticks">{boxes}</div>'
        )

    def _pictures(self, runs: Sequence[LiveRun]) -> dict[str, panels.Panel]:
        if not all(run.history.frames for run in runs):
            return {f"top{index}": message(plain(run.error, 200) or "Starting…") for index, run in enumerate(runs)}
        last = max(run.step for run in runs)
        step = min(last, self._rewound.get(_subject(runs), last))
        ticks = sorted({step, *(last * tick // _TICKS for tick in range(_TICKS + 1))})
        views = [view_of(run, step=step) for run in runs]
        numbers, titles = _matched_numbers(views), titled(self.workspace, runs)
        toggle = (
            button("Pause", "pause", primary=True)
            if any(run.playing for run in runs)
            else button("Play all", "play", primary=True, enabled=not all(run.stop_reason for run in runs))
        )
        shown: dict[str, panels.Panel] = {
            "transport": {"html": toggle},
            "timeline": step_slider(ticks, ticks.index(step)),
            "status": {"html": f"<p>{_standing(titles, views)}</p><span>step <b>{step:,}</b></span>"},
        }
        for index, (run, view) in enumerate(zip(runs, views, strict=True)):
            panel = panels.map_panel(view, like=views[0].frame.xy if index else None, numbers=numbers[index])
            accuracy, reason = view.history.latest("acc"), view.frame.stop_reason
            doing = f"Step {view.frame.step:,}. " + (
                stop_message(reason, view.history) if reason else f"Now {view.frame.stage}."
            )
            shown[f"top{index}"] = panel | {
                "head": panels.head(plain(titles[run]), "" if accuracy is None else f"ACC {accuracy:.3f}"),
                "foot": panels.key(plain(run.error, 200) or waiting(run.place) or doing, map_notice(run, view)),
            }
        histories = {titles[run]: view.history for run, view in zip(runs, views, strict=True)}
        shown["curves"] = {"figure": overlaid_curves(histories, runs[0].dataset.classes is not None)}
        shown["disagreement"] = _disagreement(views, numbers)
        return shown


def _subject(runs: Sequence[LiveRun]) -> str:
    return " ".join(run.id for run in runs)


def _standing(titles: Mapping[LiveRun, str], views: Sequence[panels.View]) -> str:
    """Who leads, or won. Only labels can say."""
    over = all(view.frame.stop_reason for view in views)
    if not views[0].dataset.classes:
        return "Without labels there is no winner. Inspect judges each run's clusters." * over
    scored = [(view.history.latest("acc"), title) for view, title in zip(views, titles.values(), strict=True)]
    ranked = sorted(((round(acc, 3), plain(title)) for acc, title in scored if acc is not None), reverse=True)
    if len(ranked) < len(views):
        return ""
    (best, first), (next_best, second) = ranked[:2]
    if best == next_best:
        return f"<b>{first}</b> and <b>{second}</b> are level, at ACC {best:.3f}."
    return f"<b>{first} {'won' if over else 'leads'}</b>, with ACC {best:.3f} against {next_best:.3f} for {second}."


def _matched_numbers(views: Sequence[panels.View]) -> list[Array | None]:
    """Each run's clusters under the numbers of the first run that has any."""
    reference = next((view.frame.labels for view in views if view.frame.labels is not None), None)
    return [
        None
        if frame.labels is None or frame.q is None or reference is None
        else renumbering(reference, frame.labels, frame.q.shape[1])
        for frame in (view.frame for view in views)
    ]


def _disagreement(views: Sequence[panels.View], numbers: Sequence[Array | None]) -> panels.Panel:
    pairs = [(view.frame, number) for view, number in zip(views, numbers, strict=True)]
    votes = np.array(
        [number[frame.labels] for frame, number in pairs if number is not None and frame.labels is not None]
    )
    if len(votes) < len(views):
        return {"head": panels.head("Disagreement")} | message("Not every run has clusters yet.")
    dataset, differs = views[0].dataset, (votes != votes[0]).any(axis=0)
    watched, items = watched_samples(len(dataset)), []
    for sample in np.flatnonzero(differs[watched])[:_MOST_DISAGREEMENTS]:
        face = (
            tile(watched[sample])
            if dataset.pictures is not None
            else plain(dataset.captions[watched[sample]], 10 if dataset.texts is None else 30)
        )
        chips = "".join(
            f'<b style="--cluster:{colour(vote)}">{cluster_title(vote)}</b>' for vote in votes[:, watched[sample]]
        )
        items.append(f"<figure>{face}<figcaption>{chips}</figcaption></figure>")
    remark = f"{differs.sum():,} samples, with each run's cluster"
    return {"head": panels.head("Disagreement", remark), "html": f'<div class="tiles">{"".join(items)}</div>'}
