"""Panels that each make one lesson's point. All need a frame with clusters."""

import numpy as np

from declab.analysis.inspection import LEADS, nearest, pull_by_lead
from declab.analysis.scores import PUBLISHED, cross_table
from declab.figures import charts
from declab.figures.galleries import tile
from declab.figures.panels import Panel, View, head
from declab.figures.style import GREY, LINES, colour, plain
from declab.spec.snapshots import watched_samples

_NEIGHBOURS = 5


def mix(view: View) -> Panel:
    """Each cluster as a bar, whose coloured part is its commonest class."""
    assert view.frame.labels is not None and view.frame.q is not None
    if not view.dataset.classes:
        return sizes(view)
    codes, names = view.dataset.classes
    table, rows = cross_table(codes, view.frame.labels, (len(names), view.frame.q.shape[1])).T, []
    largest = table.sum(axis=1).max()
    for cluster, counts in enumerate(table):
        pieces = "".join(
            f'<b style="width:{counts[code] / largest:.1%};background:{GREY if rank else colour(cluster)}">'
            f"<span>“{plain(names[code], 12)}”</span></b>"
            for rank, code in enumerate(np.argsort(-counts)[: np.count_nonzero(counts)])
        )
        rows.append(f'<b>C{cluster}</b><div class="bar">{pieces}</div>')
    return {
        "head": head("True labels", "in each cluster"),
        "html": f'<div class="mix">{"".join(rows)}</div>',
    }


def neighbours(view: View) -> Panel:
    """A few samples, from the thinnest to the boldest, beside those whose codes are nearest to theirs."""
    watched, rows = watched_samples(len(view.dataset)), []
    x = view.dataset.x[watched]
    ink = x.reshape(len(x), -1).mean(axis=1, dtype=np.float32).argsort()
    for point in ink[np.round((len(x) - 1) * np.array([0.01, 0.05, 0.15, 0.5, 0.85, 0.97, 0.995])).astype(int)]:
        alike = nearest(x, point, 4 * _NEIGHBOURS)
        found = "".join(
            f'<span class="{"kept" * (other in alike)}">{tile(watched[other])}</span>'
            for other in nearest(view.frame.z, point, _NEIGHBOURS)
        )
        rows.append(f"<span>{tile(watched[point])}</span><span>→</span>{found}")
    return {
        "head": head("Nearest codes", "framed if they look alike too"),
        "html": f'<div class="neighbours">{"".join(rows)}</div>',
    }


def pull(view: View) -> Panel:
    kinds = ("a toss-up", "leaning one way", "sure")
    names = [f"{kind}<br>lead {low:.0%} to {high:.0%}" for kind, (low, high) in zip(kinds, LEADS, strict=True)]
    return {
        "head": head("The mean pull on a sample"),
        "figure": charts.named_bars(names, pull_by_lead(view.frame), [LINES[0]] * 3, ".2f"),
    }


def published(view: View) -> Panel:
    scores = PUBLISHED.get(view.dataset.name, {})
    bars = {"published": scores.get(view.settings.method, (0,))[0], "this run": view.history.latest("acc") or 0}
    return {
        "head": head("ACC"),
        "figure": charts.named_bars(list(bars), list(bars.values()), [GREY, LINES[0]], ".1%", top=1.12),
    }


def sizes(view: View) -> Panel:
    assert view.frame.labels is not None and view.frame.q is not None
    counts = np.bincount(view.frame.labels, minlength=view.frame.q.shape[1])
    return {"head": head("Cluster sizes"), "figure": charts.cluster_bars({"samples": counts}, "", "{:,.0f}")}


def confidence(view: View) -> Panel:
    return {"head": head("Confidence"), "figure": charts.confidence_histogram(view.frame)}


def sharpening(view: View) -> Panel:
    return {"head": head("Sharpening"), "figure": charts.against_confidence(view.frame, "target")}


def gradient(view: View) -> Panel:
    return {"head": head("The pull on each sample"), "figure": charts.against_confidence(view.frame, "pull")}


EXHIBITS = {each.__name__: each for each in (mix, neighbours, pull, published, sizes, confidence, sharpening, gradient)}
