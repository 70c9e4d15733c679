"""Several runs side by side, on one timeline."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from declab.analysis.scores import renumbering
from declab.engine.snapshots import Array, watched_samples
from declab.figures import panels
from declab.figures.curves import overlaid_curves
from declab.figures.latent import latent_map
from declab.figures.style import LINES, colour, plain
from declab.runs.live import LiveRun
from declab.runs.workspace import Workspace
from declab.serving.board import Board, Content, button, message
from declab.serving.status import map_notice, view_of

_TICKS = 200
_MOST_DISAGREEMENTS = 60


class CompareBoard(Board):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self._tick = workspace, _TICKS
        self.runs: Sequence[LiveRun] = ()

    def version(self) -> Hashable:
        self.workspace.presence.note()
        return self.workspace.bench.umap_ready, *((run.id, run.version) for run in self.runs)

    def state(self) -> str:
        return " ".join(f"{run.id} {run.playing} {bool(run.history.baselines)}" for run in self.runs)

    def on_event(self, event: Mapping[str, Any]) -> None:
        self._tick = min(
            _TICKS, max(0, int(event.get("scrub", _TICKS if event.get("action") == "play" else self._tick)))
        )
        for run in self.runs:
            if event.get("action") == "play" and not run.stop_reason:
                run.cursor = None
                run.play()
            elif event.get("action") == "pause":
                run.pause()
            elif "select" in event:
                run.selection = np.unique(watched_samples(len(run.dataset))[np.array(event["select"], dtype=np.int64)])

    def content(self, webgl: bool) -> Content:
        runs = self.runs
        layout = f"compare of-{len(runs)}"
        if not runs or not all(run.history.frames for run in runs):
            waiting = {f"top{index}": message(plain(run.error, 200) or "Starting…") for index, run in enumerate(runs)}
            return Content(layout, waiting, self.workspace.run.dataset)
        step = max(run.step for run in runs) * self._tick // _TICKS
        views = [view_of(run, webgl, step=step) for run in runs]
        numbers = _matched_numbers(views)
        playing = any(run.playing for run in runs)
        toggle = (
            button("Pause", "pause", primary=True)
            if playing
            else button("Play all", "play", primary=True, enabled=not all(run.stop_reason for run in runs))
        )
        shown: dict[str, panels.Panel] = {"transport": {"html": toggle}, "status": {"html": f"step <b>{step:,}</b>"}}
        for index, (run, view) in enumerate(zip(runs, views, strict=True)):
            like = views[0].frame.xy if index else None
            figure = latent_map(
                view.history.frames, selected=view.selected, webgl=webgl, like=like, numbers=numbers[index]
            )
            title = f'<span style="color:{LINES[index]}">{plain(run.title)}</span>'
            accuracy = view.history.latest("acc")
            remark = f"step {view.frame.step:,} · " + (view.frame.stage if accuracy is None else f"ACC {accuracy:.3f}")
            shown[f"top{index}"] = {
                "head": panels.head(title, remark),
                "figure": figure,
                "banner": plain(run.error, 200) or map_notice(run, view),
            }
        histories = {run.title: view.history for run, view in zip(runs, views, strict=True)}
        shown["curves"] = {"figure": overlaid_curves(histories, runs[0].dataset.classes is not None)}
        shown["disagreement"] = _disagreement(views, numbers)
        return Content(layout, shown, runs[0].dataset, self._tick, _TICKS)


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
        face = f'<i data-sample="{sample}"></i>' if dataset.is_images else plain(dataset.ids[watched[sample]], 10)
        chips = "".join(f'<b style="--cluster:{colour(vote)}">{vote}</b>' for vote in votes[:, watched[sample]])
        items.append(f"<figure>{face}<figcaption>{chips}</figcaption></figure>")
    remark = f"{differs.sum():,} samples ({differs.mean():.1%}), with each run's cluster"
    return {"head": panels.head("Disagreement", remark), "html": f'<div class="tiles">{"".join(items)}</div>'}
