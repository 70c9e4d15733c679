"""A live run as a view, and in words."""

from collections.abc import Sequence

import numpy as np

from declab.analysis.projection import needs_umap
from declab.figures.panels import View
from declab.figures.style import plain
from declab.live.mapping import drawable
from declab.live.run import LiveRun
from declab.progress import duration
from declab.runs.record import stop_message
from declab.spec.snapshots import watched_samples


def view_of(run: LiveRun, webgl: bool, colouring: str = "cluster", step: int | None = None) -> View:
    """At a step or, with none, at the run's own timeline. The run must have a frame."""
    history, projection = drawable(run, run.state.cursor if step is None else step)
    return View(
        run.dataset,
        run.first_settings,
        run.changes,
        history,
        projection,
        colouring,
        run.state.focus.samples,
        run.state.notes.names,
        webgl,
    )


def select(run: LiveRun, drawn: Sequence[int]) -> None:
    """The browser knows samples by their position among those that are drawn."""
    watched = watched_samples(len(run.dataset))
    run.focus_on(samples=watched[np.isin(np.arange(len(watched)), drawn)])


def map_notice(run: LiveRun, view: View) -> str:
    if view.projection != "PCA" or not needs_umap(view.frame.z):
        return ""
    if run.backend.umap_ready:
        return "Showing PCA until UMAP is drawn"
    if run.backend.umap_error:
        return plain(f"Showing PCA: UMAP could not start. {run.backend.umap_error}", 200)
    return "Showing PCA while umap-learn compiles (up to a minute after an install)"


def activity(run: LiveRun) -> str:
    """What the run is doing or why it stopped, as HTML."""
    if run.error:
        return f'<small class="warning">{plain(run.error, 300)}</small>'
    if run.rewound:
        return "<small>Rewound. Play, or change a setting, to branch from here.</small>"
    if run.stop_reason:
        bad = run.stop_reason in ("collapse", "divergence")
        text = stop_message(run.stop_reason, run.history)
        return f'<small class="warning">{text}</small>' if bad else f"<small>{text} Next: Inspect.</small>"
    stage, done = run.stage_at(run.step)
    text = f"{done:,} of {stage.steps:,} in this phase" if stage.task != "start" else "clustering the codes"
    if run.playing and run.state.seconds_per_step and stage.task != "start":
        text += (
            f" · "
            f"{'at most ' * (stage.task == 'clustering')}{duration((stage.steps - done) * run.state.seconds_per_step)} "
            f"left"
        )
    if run.sharers > 1:
        text += f" · queued with {run.sharers - 1} more for a core, taking turns"
    elif run.state.settled:
        text = "Ready. Press Play." if run.step <= 1 else f"Paused · {text}"
    return f'<small><progress value="{done}" max="{stage.steps}"></progress>{text}</small>'
