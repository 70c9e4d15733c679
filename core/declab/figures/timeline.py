"""A run's phases and changes along one bar, over which a slider moves."""

import json
import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from declab.figures.style import plain
from declab.spec.recipes import Stage
from declab.spec.settings import Change

_SHARES = {
    "pretraining": 0.32,
    "initialisation": 0.26,
    "clustering": 0.42,
}  # so that a short phase has room for its name
_PLACES = 100_000
_CROWDED = 0.16  # labels nearer than this share of the bar are joined


def timeline(
    stages: Sequence[Stage], changes: Sequence[Change], steps: Sequence[int], at: int, stops: Sequence[int] = ()
) -> str:
    """The slider rests on the frames at `steps`, and is now on number `at`.

    It sends that frame's entry in `stops`, by default its step; or "end", which a playing run may have moved meanwhile.
    """
    phases = [(phase, list(parts)) for phase, parts in groupby(stages, lambda stage: stage.phase)]
    ends = np.cumsum([0, *(sum(stage.steps for stage in parts) for _, parts in phases)])
    ends[-1] = min(ends[-1], ends[-2] + 2500 * 2 ** math.ceil(math.log2(max(1, (steps[-1] - ends[-2]) / 2500))))
    if corrected := [change.step for change in changes if change.is_correction]:  # the clustering then begins anew
        ends[-1] = max(ends[-1], steps[-1], corrected[-1] + min(2500, stages[-1].steps))
    edges = np.cumsum([0, *(_SHARES[phase] for phase, _ in phases)])
    edges /= edges[-1]
    places, bars = np.interp(steps, ends, edges), []
    for (_, parts), left, right in zip(phases, edges, edges[1:], strict=False):
        name = " + ".join(dict.fromkeys(stage.task if stage.phase != "pretraining" else stage.phase for stage in parts))
        done, now = np.clip((places[-1] - left) / (right - left), 0, 1), left <= places[at] < right + (right == 1)
        bars.append(
            f'<span class="{"now" * bool(now)}" style="flex:{right - left:.3f};--done:{done:.1%}">{name}</span>'
        )
    marks = _marks([(float(np.interp(change.step, ends, edges)), change) for change in changes if change.is_shown])
    whole = np.round(_PLACES * places).astype(int).tolist()
    sent = [*map(str, (stops or steps)[:-1]), "end"]
    return (
        f'<div class="track"><div class="phases">{"".join(bars)}</div><div class="marks">{marks}</div></div>'
        f'<div class="control"><input type="range" name="scrub" aria-label="Timeline" max="{_PLACES}" '
        f'aria-valuetext="step {steps[at]}" value="{whole[at]}" data-places="{whole}" '
        f"data-stops='{json.dumps(sent)}'></div>"
    )


def _marks(placed: Sequence[tuple[float, Change]]) -> str:
    """A tick for each change, and a label for each group of them, with the group's last value of each setting."""
    groups: list[list[tuple[float, Change]]] = []
    for place, change in placed:
        if not groups or place - groups[-1][0][0] > _CROWDED:
            groups.append([])
        groups[-1].append((place, change))
    html = "".join(f'<u style="left:{place:.1%}"></u>' for place in dict.fromkeys(place for place, _ in placed))
    for group in groups:
        last = list({change.name: change for _, change in group}.values())
        story = plain("; ".join(f"{change.title} at step {change.step:,}" for _, change in group[-12:]), 500)
        text = last[-1].title + f" +{len(last) - 1}" * (len(last) > 1)
        html += f'<b style="--at:{group[0][0]:.1%}" title="{story}">{plain(text)}</b>'
    return html
