"""A live run as a view, and in words."""

from collections.abc import Sequence

import numpy as np

from declab.analysis.projection import needs_umap
from declab.figures.panels import Panel, View, scoreline
from declab.figures.story import story
from declab.figures.style import plain
from declab.live.mapping import drawable
from declab.live.run import LiveRun
from declab.progress import duration
from declab.runs.record import stop_message


def view_of(run: LiveRun, colouring: str = "cluster", step: int | None = None, lagging: bool = True) -> View:
    """At a step or, with none, at the run's own timeline. The run must have a frame."""
    history, projection = drawable(run, run.state.cursor if step is None else step, lagging)
    return View(
        run.dataset,
        run.first_settings,
        run.changes,
        history,
        projection,
        colouring,
        run.state.focus.samples,
        run.state.notes.names,
    )


def select(run: LiveRun, samples: Sequence[int]) -> None:
    chosen = np.unique(np.array([sample for sample in samples if sample is not None], dtype=np.int64))
    run.focus_on(samples=chosen[(chosen >= 0) & (chosen < len(run.dataset))])


def map_notice(run: LiveRun, view: View) -> str:
    if view.projection != "PCA" or not needs_umap(view.frame.z):
        return ""
    if run.backend.umap_ready:
        return "PCA stands in until UMAP is drawn"
    if run.backend.umap_error:
        return plain(f"Showing PCA: UMAP could not start. {run.backend.umap_error}", 200)
    return "PCA stands in while UMAP loads (up to a minute after an install)"


def status_panel(run: LiveRun, view: View, extra: str = "") -> Panel:
    """What is happening and what to watch, beside the scores."""
    bad = run.error or (run.stop_reason in ("collapse", "divergence") and not run.rewound)
    if run.error:
        line = plain(run.error, 300)
    elif run.rewound:
        line = "Rewound. Play, or change a setting, to branch from here."
    elif run.stop_reason:
        line = stop_message(run.stop_reason, run.history) + " Next: Inspect." * (not bad)
    else:
        line = f"{story(view)} <small>{_activity(run)}</small>"
    return {"html": f'<p class="{"warning" * bool(bad)}">{line}</p>{extra}<span>{scoreline(view)}</span>'}


def waiting(place: int) -> str:
    return f"Waiting for a core: number {place} in the queue." * bool(place)


def _activity(run: LiveRun) -> str:
    stage, done = run.stage_at(run.step)
    if run.place:
        return waiting(run.place)
    if run.state.settled:
        return "Ready. Press Play." if run.step <= 1 else "Paused."
    if not run.playing or not run.state.seconds_per_step or stage.task == "start":
        return ""
    left = duration((stage.steps - done) * run.state.seconds_per_step)
    return f"{'At most ' * (stage.task == 'clustering')}{left} more."
