"""A lesson's runs side by side, each with the two panels that the lesson names."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from declab.analysis.scores import accuracy
from declab.figures import panels
from declab.figures.curves import changed_curve
from declab.figures.exhibits import EXHIBITS
from declab.figures.galleries import tile
from declab.figures.panels import Panel, View
from declab.figures.style import plain
from declab.lessons.experiment import Experiment
from declab.lessons.measures import input_clusters
from declab.lessons.parsing import Arm, Lesson
from declab.live.run import LiveRun
from declab.serving.board import Content, message
from declab.serving.status import map_notice, view_of
from declab.spec.snapshots import watched_samples

_MOST_REMEMBERED = 200
_drawn: dict[Hashable, tuple[Panel, Panel]] = {}  # a class looks at the same frames at about the same time


def lesson_content(experiment: Experiment, step: int | None = None) -> Content:
    """As it is now or, for a finished experiment, as it was at a step. Step 0 is before Play."""
    lesson, runs, shown = experiment.lesson, list(experiment.runs.values()), dict[str, Panel]()
    covered = tuple(lesson.covered) if step == 0 or not experiment.played else ()
    is_secret = lesson.asks_after and not (experiment.revealed and experiment.finished and step is None)
    for index, (run, arm) in enumerate(zip(runs, lesson.arms.values(), strict=True)):
        if run.error or not run.history.frames:
            shown |= {f"top{index}": message(plain(run.error, 200) or "Starting…"), f"below{index}": message("")}
            continue
        view = view_of(run, arm.colour, step if step != 0 or run.recipe.start_step else 1)
        assert view.frame.xy is not None
        key = (
            repr(arm),
            len(runs),
            run.tape.id,
            view.frame.step,
            tuple(view.changes),
            view.frame.xy[:4].tobytes(),
            covered,
            is_secret,
        )
        if (column := _drawn.get(key)) is None:
            column = _drawn[key] = _column(lesson, arm, run, view, covered, is_secret)
            for oldest in list(_drawn)[:-_MOST_REMEMBERED]:
                _drawn.pop(oldest, None)
        notice = map_notice(run, view) * (arm.panels[0] == "map" and "map" not in covered)
        shown[f"top{index}"], shown[f"below{index}"] = column[0] | ({"foot": notice} if notice else {}), column[1]
    has_one_dataset = len({id(run.dataset) for run in runs}) == 1
    return Content(
        f"lesson of-{len(runs)}", shown, experiment.id, runs[0].dataset if has_one_dataset else None, experiment.id
    )


def _column(
    lesson: Lesson, arm: Arm, run: LiveRun, view: View, covered: tuple[str, ...], is_secret: bool
) -> tuple[Panel, Panel]:
    score = view.history.latest("acc")
    if arm.on_input and view.frame.q is not None and not covered:
        labels = input_clusters(run)
        frame = replace(
            view.frame, labels=labels, q=np.eye(view.frame.q.shape[1])[labels[watched_samples(len(labels))]]
        )
        view = replace(view, history=replace(view.history, frames=(frame,)))
        score = accuracy(run.dataset.classes[0], labels) if run.dataset.classes else None
    top, below = (
        message("Predict first, then press Play.") if name in covered else _panel(name, view, lesson, run)
        for name in arm.panels
    )
    if arm.panels[0] in covered and run.dataset.pictures is not None and not is_secret:
        top = {"html": f'<div class="heap">{"".join(map(tile, watched_samples(len(run.dataset))[::7][:160]))}</div>'}
    title = arm.title + f": {arm.secret}" * bool(arm.secret and not is_secret)
    remark = (
        ""
        if is_secret or covered
        else view.frame.stage * (not view.frame.stop_reason)
        if score is None
        else f"ACC {score:.1%}"
    )
    return top | {"head": panels.head(plain(title), remark)} | (
        {"foot": ""} if arm.colour != "confidence" else {}
    ), below


def _panel(name: str, view: View, lesson: Lesson, run: LiveRun) -> Panel:
    match name:
        case "changed" | "curves" if name == "changed" or len(lesson.arms) > 1:
            figure = changed_curve(view.history, view.settings.tol, run.end_of("warm-up"), run.end_of("clustering"))
            return {"head": panels.head("Changed at each refresh"), "figure": figure}
        case "curves":
            return panels.curves_panel(view)
        case "map":
            return panels.map_panel(view)
        case "plane":
            return panels.plane_panel(view, movable=False)
        case "pathway":
            return panels.pathway_panel(view, most=(10, 6, 3)[len(lesson.arms) - 1])
        case "assignments":
            return panels.assignment_panel(view)
        case "clusters":
            return panels.clusters_panel(view)
    return message("There are no clusters yet.") if view.frame.q is None else EXHIBITS[name](view)
