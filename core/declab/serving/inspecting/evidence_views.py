"""The Inspect page's two slow questions. They judge the whole run, whatever is selected."""

from collections.abc import Sequence
from typing import Any

from declab.analysis.verdict import REPEATABLE, SEPARATED, Evidence, KEvidence, advice, defensible_ks
from declab.figures import charts
from declab.figures.panels import Panel
from declab.figures.style import colour, plain
from declab.live.background import Task
from declab.serving.inputs import Control, button


def progress_of(task: Task[Any] | None, kind: str) -> str:
    """With Cancel while it runs, and its error if it failed."""
    if task and task.running:
        bar = f'<progress value="{task.progress.share:.2f}"></progress>'
        return f"<nav>{button('Cancel', 'cancel', value=kind)}{bar} {plain(task.progress.text)}</nav>"
    return f'<p class="warning">{plain(task.error, 300)}</p>' if task and task.error else ""


def verdict_view(found: Evidence | None, task: Task[Any] | None) -> str:
    if found is None:
        return (
            "<p>These losses make crisp islands out of pure noise, so the map and the confidence prove nothing. This "
            "test checks the clusters against the input itself, trains again under another seed, and looks for dull "
            f"causes such as a batch or the lighting.</p>{progress_of(task, 'verdict')}"
        ) + button("Test these clusters", "judge", primary=True) * (not (task and task.running))
    mood = "bad" if found.verdict == "unsupported" else "good" if found.headline == "Supported" else "mixed"
    measures = {
        "Neighbours parted": f"<b>{found.crossing:.1%}</b> of chance. A single cloud: {found.null_crossing:.1%}. "
        f"Support needs {SEPARATED * found.null_crossing:.1%} or less.",
        "Another seed": found.seed_agreement is not None
        and f"ARI <b>{found.seed_agreement:.2f}</b>. Support needs {REPEATABLE}.",
        "k-means": f"ARI {found.kmeans_agreement:.2f}. It parts {found.kmeans_crossing:.1%}.",
    }
    rows = "".join(
        f'<tr><th style="background:{colour(each.cluster)}">C{each.cluster}</th><td>{each.size:,}</td>'
        f"<td>{each.leak:.1%}</td><td>{plain(found.finding(each), 200)}</td></tr>"
        for each in found.clusters
    )
    return (
        f'<div class="verdict {mood}"><h4>{found.headline}</h4><p>{plain(found.explanation, 2000)}</p></div>'
        f"<dl>{''.join(f'<dt>{name}</dt><dd>{text}</dd>' for name, text in measures.items() if text)}</dl>"
        + f"<table><tr><td></td><td>samples</td><td>parted</td><td></td></tr>{rows}</table>" * bool(rows)
        + f'<p class="caption">Judged on {found.samples:,} samples.</p>'
    )


def scan_view(scan: Sequence[KEvidence], task: Task[Any] | None, low: int, high: int, most: int, k: int) -> Panel:
    fields = Control("low", "From K").number(low, 2, most) + Control("high", "To K").number(high, 2, most)
    html = f'<div class="row">{fields}{button("Scan", "scan", primary=True)}</div>{progress_of(task, "scan")}'
    if not scan:
        return {"html": html + "<p>The scan finds quick clusters for each K, and judges each result in the input.</p>"}
    ks = defensible_ks(scan)
    found = f'<div class="verdict {"good" if ks else "mixed"}"><p>{advice(scan)}</p></div>'
    others = "".join(
        button(f"Train with K = {other}", "n_clusters", value=str(other)) for other in ks[:4] if other != k
    )
    return {
        "html": f"{html}{found}<nav>{others}</nav>",
        "figure": charts.k_scan(scan, ks),
        "foot": "Evidence is the product of the three lines: how much of the input's neighbour graph the clusters "
        "explain, how much cleaner they cut it than a single cloud is cut, and how well they survive resampling.",
    }
