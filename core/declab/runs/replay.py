"""A run as one HTML file that plays offline."""

from collections.abc import Callable
from string import Template

import numpy as np

from declab.analysis.projection import umap_layout, with_layout
from declab.figures import panels
from declab.figures.story import story
from declab.figures.style import plain, to_json
from declab.figures.thumbnails import first_sheet
from declab.figures.timeline import timeline
from declab.paths import ASSETS, PLOTLY_JS, board_script, board_style
from declab.progress import Progress, Work
from declab.runs.record import RunRecord
from declab.spec.history import History
from declab.spec.snapshots import Array

_MOST_FRAMES = 70
_MOST_BYTES, _TIMELINE_BYTES = 14_500_000, 5000


def replay_html(record: RunRecord, project: Callable[[Array, Array | None], Array] = umap_layout) -> Work[bytes]:
    history = record.outcome.history
    frames = [history.frames[index] for index in _spread(len(history.frames), _MOST_FRAMES)]
    shown = []
    for index, frame in enumerate(frames):
        yield Progress(index / len(frames), "drawing the frames" if index else "loading UMAP")
        if frame.xy is None:
            frames[index] = with_layout(frame, project(frame.z, frames[index - 1].xy if index else None))
        past = History(tuple(frames[: index + 1]), history.until(frame.step).log, history.until(frame.step).baselines)
        projection = "z" if frame.z.shape[1] == 2 else "UMAP"
        view = panels.View(record.dataset, record.settings, record.changes, past, projection, names=record.names)
        status = f"<p>{story(view)}</p><span>{panels.scoreline(view)}</span>"
        shown.append(
            {
                "status": {"html": status},
                "map": panels.map_panel(view),
                "assignments": panels.assignment_panel(view),
                "curves": panels.curves_panel(view),
                "clusters": panels.clusters_panel(view),
            }
        )
    parts = {
        "title": plain(f"{record.settings.method.upper()} on {record.dataset.name}"),
        "style": board_style(),
        "plotly": PLOTLY_JS.read_text("utf-8"),
        "script": board_script(),
        "sheet": script_json(first_sheet(record.dataset)),
    }
    room = _MOST_BYTES - sum(len(part.encode()) for part in parts.values())
    kept = _spread(len(shown), max(2, room // max(len(to_json(board)) + _TIMELINE_BYTES for board in shown)))
    stages, steps = (
        record.outcome.recipe.stages_under(record.settings.after(record.changes)),
        [frames[index].step for index in kept],
    )
    boards = [
        shown[index] | {"timeline": {"html": timeline(stages, record.changes, steps, at, range(len(kept)))}}
        for at, index in enumerate(kept)
    ]
    page = Template((ASSETS / "replay.html").read_text("utf-8"))
    return page.substitute(parts, frames=script_json(boards)).encode()


def _spread(count: int, most: int) -> list[int]:
    return sorted(set(np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()))


def script_json(value: object) -> str:
    """JSON that cannot end the script element around it."""
    return to_json(value).replace("</", "<\\/").replace("<!", "\\u003c!")
