"""Q beside P, for the same samples."""

from collections.abc import Sequence

import numpy as np

from declab.data.dataset import Dataset
from declab.figures.galleries import tile
from declab.figures.style import Figure, axis, cluster_title, colour, layout, plain
from declab.spec.snapshots import Array, Snapshot, watched_samples

SHOWN = 24
_STEPS_PER_CHOICE = 300


def telling_samples(frames: Sequence[Snapshot], among: Array | None = None, kernel: bool = True) -> Array:
    """Watched samples from sure to ambiguous. The choice holds for a while, so that each can be followed."""
    clustered = [frame for frame in frames if frame.q is not None]
    since = clustered[-1].step - (clustered[-1].step - clustered[0].step) % _STEPS_PER_CHOICE
    since = clustered[-1].step if clustered[-1].stop_reason else since
    anchor = next(frame for frame in clustered if frame.step >= since)
    assert anchor.q is not None and anchor.centroids is not None
    pool = np.arange(len(anchor.z)) if among is None or not len(among) else among
    doubt = -anchor.q[pool].max(axis=1)
    if kernel and len(anchor.centroids) > 1:  # by distance, so that moving α keeps the same samples on screen
        nearest = np.sort(np.square(anchor.z[pool, None] - anchor.centroids).sum(axis=2), axis=1)
        doubt = (1 + nearest[:, 0]) / (1 + nearest[:, 1])
    ranked = pool[np.argsort(doubt, kind="stable")]
    if len(ranked) <= SHOWN:
        return ranked
    # Most samples are sure, so the picks crowd towards the ambiguous end.
    from_end = np.arange(SHOWN) + np.round((len(ranked) - SHOWN) * np.linspace(0, 1, SHOWN) ** 4).astype(int)
    return np.asarray(ranked[::-1][from_end][::-1])


def q_beside_p(frame: Snapshot, points: Array, dataset: Dataset, pinned: Array) -> str:
    """The rows of Q and of P of some watched samples, each as one bar cut into the clusters' shares."""
    assert frame.q is not None and frame.p is not None
    rows = []
    for point, sample in zip(points, watched_samples(len(dataset))[points], strict=True):
        order, caption = np.argsort(-np.maximum(frame.q[point], frame.p[point]))[:3], dataset.captions[sample]
        order = order[np.argsort(-frame.q[point, order])]
        face = (
            tile(sample)
            if dataset.pictures is not None
            else f'<span title="{plain(caption, 200)}">{plain(caption)}</span>'
        )
        bars = share_bar("q", frame.q[point], order) + share_bar("p", frame.p[point], order, sample in pinned)
        rows.append(f'<li data-sample="{sample}">{face}{bars}</li>')
    heading = '<li class="heading"><span></span><span><b>Q</b> model</span><span><b>P</b> target</span></li>'
    half, kind = (
        -(-len(rows) // 2),
        "pictures" if dataset.pictures is not None else "ids" if dataset.texts is None else "texts",
    )
    columns = "".join(f"<ol>{heading}{''.join(part)}</ol>" for part in (rows[:half], rows[half:]) if part)
    return f'<div class="shares {kind}">{columns}</div>'


def share_bar(symbol: str, shares: Array, clusters: Array, is_pinned: bool = False) -> str:
    """These clusters' shares in colour, and the others' as a grey rest. A narrow piece hides its text."""
    pieces = (
        f'<b style="width:{share:.1%};background:{colour(cluster)}" title="{symbol} = {share:.3f} for {name}">'
        f"<span>{name}<em> {'pinned' if is_pinned else f'{share:.0%}'}</em></span></b>"
        for cluster, share in zip(clusters.tolist(), shares[clusters].tolist(), strict=True)
        if share > 0.004 and (name := cluster_title(cluster))
    )
    return f'<div class="bar">{"".join(pieces)}</div>'


def shares_over_time(frames: Sequence[Snapshot], point: int) -> Figure:
    """A watched sample's q and p for the three clusters that it has leant to most."""
    rows = [
        (frame.step, frame.q[point], frame.p[point]) for frame in frames if frame.q is not None and frame.p is not None
    ]
    rows = [row for row in rows if len(row[1]) == len(rows[-1][1])]  # since the last split
    steps, q, p = (np.array(part) for part in zip(*rows, strict=True))
    data = [
        {
            "type": "scatter",
            "mode": "lines" if len(steps) > 2 else "lines+markers",
            "name": f"{symbol} {cluster_title(cluster)}",
            "x": steps,
            "y": shares[:, cluster],
            "line": {"color": colour(cluster), **style},
        }
        for cluster in np.argsort(-q.max(axis=0))[:3].tolist()
        for symbol, shares, style in (("q", q, {"width": 3}), ("p", p, {"width": 2, "dash": "dot", "shape": "hv"}))
    ]
    axes = {
        "xaxis": axis("step", fixedrange=True),
        "yaxis": axis(range=[-0.03, 1.03], tickformat=".0%", fixedrange=True),
    }
    return {
        "data": data,
        "layout": layout(**axes, showlegend=True, legend={"y": 0.5}, margin={"l": 44, "r": 4, "t": 6, "b": 38}),
    }
