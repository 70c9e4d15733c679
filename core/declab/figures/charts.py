"""Small still charts for Inspect, Compare and Learn."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from declab.analysis.verdict import KEvidence
from declab.figures.style import GREY, LINES, Figure, axis, by_cluster, cluster_title, colour, layout, plain
from declab.spec.snapshots import Array, Snapshot


def _titled(title: str, **options: object) -> dict[str, object]:
    heading = {"text": title, "font": {"size": 15, "weight": 700}, "x": 0, "xref": "paper", "y": 0.97, "yanchor": "top"}
    return layout(title=heading, margin={"l": 44, "r": 8, "t": 44 if title else 8, "b": 40}, uirevision=None, **options)


def cluster_bars(series: Mapping[str, Array], title: str, number: str = "{:.2f}") -> Figure:
    """A bar per cluster for one series, or for two with the first pale."""
    k = len(next(iter(series.values())))
    data = [
        {
            "type": "bar",
            "name": name,
            "x": [cluster_title(cluster) for cluster in range(k)],
            "y": values.tolist(),
            "cliponaxis": False,
            "text": [
                number.format(value)
                if abs(value) >= 0.02 * np.abs(values).max() and k <= 20 and position == len(series) - 1
                else ""
                for value in values
            ],
            "textposition": "outside",
            "hovertemplate": f"{name} %{{y:.4~g}} · %{{x}}<extra></extra>",
            "marker": {"color": [colour(j) for j in range(k)], "opacity": 0.45 if position < len(series) - 1 else 1},
        }
        for position, (name, values) in enumerate(series.items())
    ]
    return {"data": data, "layout": _titled(title, xaxis=axis(dtick=1 if k <= 20 else 5), yaxis=axis())}


def named_bars(
    names: Sequence[str], values: Sequence[float], shades: Sequence[str], number: str, top: float | None = None
) -> Figure:
    text = {"text": [format(value, number) for value in values], "textposition": "outside", "textfont": {"size": 16}}
    bars = {"type": "bar", "x": list(names), "y": list(values), "marker": {"color": list(shades)}, "hoverinfo": "skip"}
    upwards = axis(visible=False, range=[0, top or 1.2 * max(values) or 1])
    return {"data": [bars | text], "layout": _titled("", xaxis=axis(automargin=True), yaxis=upwards)}


def cross_table(table: Array, values: Sequence[str], clusters: Sequence[str]) -> Figure:
    def ticks(names: Sequence[str]) -> dict[str, object]:
        return {
            "tickvals": list(range(len(names))),
            "ticktext": [plain(name, 22) for name in names],
            "showgrid": False,
            "automargin": True,
        }

    heatmap = {
        "type": "heatmap",
        "z": np.sqrt(table).tolist(),
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "zmin": 0,
        "text": [[f"{count:,}" if count else "" for count in row] for row in table],
        "hoverinfo": "text",
        "texttemplate": "%{text}" if max(table.shape) <= 25 else "",
        "colorscale": [[0, "#e8edf6"], [1, "#1d4fbf"]],
    }
    return {
        "data": [heatmap],
        "layout": _titled(
            "", xaxis=axis("cluster", **ticks(clusters)), yaxis=axis(autorange="reversed", **ticks(values))
        ),
    }


def k_scan(scan: Sequence[KEvidence], best: Sequence[int]) -> Figure:
    ks = [row.k for row in scan]
    shades = [LINES[0] if k in best else "rgba(59,130,246,0.4)" for k in ks]
    bars = {"type": "bar", "name": "evidence", "x": ks, "y": [row.gain for row in scan], "marker": {"color": shades}}
    lines = {
        "modularity": [row.modularity for row in scan],
        "cleanness": [row.cleaner for row in scan],
        "stability": [row.stability for row in scan],
    }
    data = [
        {"type": "scatter", "name": name, "x": ks, "y": values, "line": {"color": shade}}
        for (name, values), shade in zip(lines.items(), LINES[1:], strict=False)
    ]
    options = {"showlegend": True, "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"}}
    return {
        "data": [bars, *data],
        "layout": _titled("", xaxis=axis("K", dtick=max(1, len(ks) // 20)), yaxis=axis(range=[0, 1.03]), **options),
    }


def sweep_plot(results: pd.DataFrame, varied: Sequence[str], measure: str, title: str) -> Figure:
    """The mean over seeds, with a bar from the lowest to the highest, against the first varied setting."""
    first, *others = varied
    order = [str(value) for value in results[first].unique()]
    data = []
    groups = results.groupby(others, sort=False) if others else [((), results)]
    for position, (values, rows) in enumerate(groups):
        spread = rows.groupby(first, sort=False)[measure].agg(["mean", "min", "max"])
        bars = {
            "array": (spread["max"] - spread["mean"]).tolist(),
            "arrayminus": (spread["mean"] - spread["min"]).tolist(),
        }
        name = ", ".join(f"{other} {value}" for other, value in zip(others, values, strict=True))
        line = {"color": colour(position), "width": 3}
        data.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": name,
                "x": spread.index.astype(str).tolist(),
                "y": spread["mean"].tolist(),
                "error_y": bars,
                "line": line,
                "marker": {"size": 10},
            }
        )
    across = axis(first, type="category", categoryorder="array", categoryarray=order)
    return {
        "data": data,
        "layout": _titled(
            f"{title}: mean, lowest and highest over seeds",
            xaxis=across,
            yaxis=axis(automargin=True),
            showlegend=bool(others),
        ),
    }


def against_confidence(frame: Snapshot, what: str) -> Figure:
    """Each sample's largest p, or the size of its gradient, against its largest q."""
    assert frame.q is not None and frame.p is not None and frame.pull_sizes is not None
    same = {"range": [0.9 / frame.q.shape[1], 1.02]}
    every = slice(None, None, max(1, len(frame.q) // 1000))
    y, title = (frame.p.max(axis=1), "largest p") if what == "target" else (frame.pull_sizes, "‖∂KL/∂z‖")
    marker = {"color": frame.q.argmax(axis=1)[every], "size": 5, "opacity": 0.7, **by_cluster(frame.q.shape[1])}
    data = [
        {
            "type": "scatter",
            "mode": "markers",
            "x": frame.q.max(axis=1)[every],
            "y": y[every],
            "marker": marker,
            "hoverinfo": "skip",
        }
    ]
    if what == "target":
        data.append(
            {
                "type": "scatter",
                "mode": "lines",
                "x": [0, 1],
                "y": [0, 1],
                "line": {"color": GREY, "dash": "dash"},
                "hoverinfo": "skip",
            }
        )
    return {
        "data": data,
        "layout": _titled(
            "",
            xaxis=axis("largest q", **same),
            yaxis=axis(title, automargin=True, **(same if what == "target" else {})),
        ),
    }


def confidence_histogram(frame: Snapshot) -> Figure:
    assert frame.q is not None
    counts, edges = np.histogram(frame.q.max(axis=1).clip(0, 1), 25, (0, 1))
    bars = {"type": "bar", "x": edges[:-1] + 0.02, "y": counts.tolist(), "marker": {"color": LINES[0]}}
    return {
        "data": [bars],
        "layout": _titled("", xaxis=axis("largest q", range=[0, 1]), yaxis=axis("samples", automargin=True)),
    }
