"""Losses, changed labels and scores against the step."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from declab.figures.style import GREY, INK, LINES, Figure, axis, colour, layout, note, plain
from declab.spec.history import History
from declab.spec.settings import Change, as_text

_LOSSES = {
    "KL": LINES[0],
    "reconstruction": LINES[1],
    "hidden layers": LINES[2],
    "warm-up": LINES[3],
    "layer": LINES[4],
    "anchor": GREY,
}
_MOST_POINTS, _MOST_MARKS = 150, 12
_RUN_DASHES = ("solid", "dash", "dot", "dashdot")
_CHANGED_AXIS = {"type": "log", "dtick": 1, "tickformat": "~%", "range": [-4.1, -0.5]}
_FLOOR = 1e-4  # where a change of zero is drawn on the log axis


def training_curves(history: History, changes: Sequence[Change], tol: float, labelled: bool) -> Figure:
    columns = 3 if labelled else 2
    drawn = {name: _LOSSES.get(name) or colour(5 + index) for index, name in enumerate(history.loss_terms())}
    data = [_line(history, name, shade, 1) for name, shade in drawn.items()]
    data += [_line(history, "changed", LINES[0], 2), *([] if drawn else [_line(history, "KL", GREY, 1)])]
    key = "  ".join(
        f"<span style='color:{shade}'>{plain(name).replace('reconstruction', 'recon.').replace(' layers', '')}</span>"
        for name, shade in drawn.items()
    )
    titles = [
        "<b>Loss</b>",
        "<b>Changed</b>",
        f"<b><span style='color:{LINES[0]}'>ACC</span>  <span style='color:{LINES[2]}'>NMI</span></b>",
    ]
    levels = [(2, tol, LINES[4], f"tol {as_text(tol)}")] if tol else []
    if labelled:
        data += [_line(history, "acc", LINES[0], 3), _line(history, "nmi", LINES[2], 3)]
        if baseline := history.baselines.get("autoencoder + k-means"):
            levels += [(3, baseline["acc"], LINES[0], ""), (3, baseline["nmi"], LINES[2], "")]
    figure = _panels(data, titles[:columns], max(history.frames[-1].step, 50), levels)
    panels = figure["layout"]
    panels["yaxis"] |= _log_axis([value for name in drawn for value in history.curve(name)[1]])
    panels["yaxis2"] |= _CHANGED_AXIS
    if labelled:
        lowest = min(
            [*history.curve("nmi")[1], *history.curve("acc")[1], *(level[1] for level in levels if level[0] == 3), 0.9]
        )
        panels["yaxis3"] |= {"range": [max(0, lowest - 0.06), 1.005], "nticks": 5}
    below = {"xref": "paper", "yref": "paper", "yanchor": "top", "yshift": -18}
    panels["annotations"].append(note(0, 0, key, xanchor="left", xshift=-36, **below))
    if labelled and baseline:
        panels["annotations"].append(note(1, 0, "– – k-means on z", xanchor="right", xshift=6, **below))
    waits = [("Starts with<br>Play", drawn), ("Starts with<br>clustering", history.latest("changed") is not None)]
    waits.append(("Starts with<br>the clusters", history.latest("acc")))
    for column, (text, has_begun) in enumerate(waits[:columns], start=1):
        across, up = (f"{name}{_suffix(column)}" for name in "xy")
        if not has_begun:
            panels["annotations"].append(
                note(0.5, 0.75, text, xref=f"{across} domain", yref=f"{up} domain", opacity=0.6)
            )
        panels["shapes"] += [
            {"type": "line", "x0": step, "x1": step, "y0": 0, "y1": 1, "xref": across, "yref": f"{up} domain"}
            | {"line": {"color": GREY, "width": 1, "dash": "dot"}}
            for step in sorted({change.step for change in changes if change.is_shown})[-_MOST_MARKS:]
        ]
    return figure


def changed_curve(history: History, tol: float, since: int, until: int) -> Figure:
    """Only the labels changed against tol, by the steps from `since`, on an axis that reaches `until`."""
    line = _line(history, "changed", LINES[0], 1)
    line |= {"x": line["x"] - since, "mode": "lines+markers", "cliponaxis": False}
    figure = _panels([line], [""], until - since, [(1, tol, LINES[4], f"tol {as_text(tol)}")] if tol else [])
    figure["layout"]["yaxis"] |= _CHANGED_AXIS
    figure["layout"]["xaxis"] |= {"title": {"text": "steps of clustering", "standoff": 4}, "tickformat": ","}
    figure["layout"]["margin"] |= {"t": 6}
    return figure


def overlaid_curves(histories: Mapping[str, History], labelled: bool) -> Figure:
    """The same curves for several runs. Colours are the clusters', so runs differ in their dashes."""
    names = ["KL", "changed", *(["acc"] if labelled else [])]
    data = [
        _line(history, name, INK, column)
        | {"name": plain(title), "showlegend": column == 1, "legendgroup": plain(title)}
        | {"line": {"color": INK, "width": 2, "dash": dash}}
        for (title, history), dash in zip(histories.items(), _RUN_DASHES, strict=False)
        for column, name in enumerate(names, start=1)
    ]
    last = max(history.frames[-1].step for history in histories.values())
    figure = _panels(data, ["<b>KL(P‖Q)</b>", "<b>Labels changed</b>", "<b>ACC</b>"][: len(names)], max(last, 50), [])
    figure["layout"]["yaxis2"] |= _CHANGED_AXIS
    figure["layout"] |= {
        "showlegend": True,
        "legend": {"orientation": "h", "y": 0, "yref": "container", "yanchor": "bottom"},
    }
    return figure


def _log_axis(values: Sequence[float]) -> dict[str, Any]:
    powers = np.log10(np.clip(values or [0.01, 1], 1e-8, 1e8))
    low, high = powers.min() - 0.15, powers.max() + 0.15
    return {
        "type": "log",
        "tickformat": "~g",
        "range": [low, high],
        "dtick": "D2" if high - low < 1.8 else 1,
        "minorloglabels": "complete",
    }


def _line(history: History, name: str, shade: str, column: int) -> dict[str, Any]:
    steps, values = (np.array(part, dtype=np.float32) for part in history.curve(name))
    if len(steps) > _MOST_POINTS:
        steps, values = (
            np.array([chunk.mean() for chunk in np.array_split(part, _MOST_POINTS)]) for part in (steps, values)
        )
    return {
        "type": "scatter",
        "mode": "lines+markers" if len(steps) < 4 else "lines",
        "name": plain(name),
        "x": steps,
        "y": values.clip(_FLOOR) if name == "changed" else values,
        "line": {"color": shade, "width": 2.2},
        "xaxis": f"x{_suffix(column)}",
        "yaxis": f"y{_suffix(column)}",
        "hovertemplate": f"{plain(name)} %{{y:.4~g}} at step %{{x:.0f}}<extra></extra>",
    }


def _panels(
    data: list[dict[str, Any]], titles: Sequence[str], last_step: int, levels: Sequence[tuple[int, float, str, str]]
) -> Figure:
    gap = 0.12
    width = (1 + gap) / len(titles)
    panels = layout(margin={"l": 42, "r": 8, "t": 24, "b": 38}, font={"size": 12}, annotations=[], shapes=[])
    for column, title in enumerate(titles, start=1):
        suffix, left = _suffix(column), (column - 1) * width
        domain = [left, min(1.0, left + width - gap)]
        panels[f"xaxis{suffix}"] = axis(
            domain=domain,
            anchor=f"y{suffix}",
            range=[0, last_step * 1.03],
            nticks=3,
            tickformat="~s",
            showgrid=False,
            fixedrange=True,
        )
        panels[f"yaxis{suffix}"] = axis(anchor=f"x{suffix}", fixedrange=True)
        panels["annotations"].append(
            note(left, 1, title, xref="paper", yref="paper", xanchor="left", yanchor="bottom", font={"size": 14})
        )
    for column, level, shade, text in levels:
        axes = {"xaxis": f"x{_suffix(column)}", "yaxis": f"y{_suffix(column)}"}
        line = {"color": shade, "width": 1.4, "dash": "dash"}
        data.append(
            {
                "type": "scatter",
                "mode": "lines+text",
                "x": [0, last_step * 1.03],
                "y": [level, level],
                "line": line,
                "text": [text, ""],
                "textposition": "top right",
                "hoverinfo": "y",
                **axes,
            }
        )
    return {"data": data, "layout": panels}


def _suffix(column: int) -> str:
    return "" if column == 1 else str(column)
