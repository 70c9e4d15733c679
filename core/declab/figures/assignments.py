"""Q beside P, for the same samples."""

from collections.abc import Sequence

import numpy as np

from declab.data.dataset import Dataset
from declab.figures.style import Figure, colour, hidden_axis, layout, note, plain
from declab.figures.thumbnails import picture
from declab.spec.snapshots import Array, Snapshot, watched_samples

SHOWN = 24
_STEPS_PER_CHOICE = 300
_BLOCK, _BAR, _THUMB = 2.62, 1.0, 0.27  # widths along the x axis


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


def q_beside_p(frame: Snapshot, samples: Array, dataset: Dataset) -> Figure:
    """Each sample's row of Q, and of P, as one bar cut into the clusters' shares."""
    assert frame.q is not None and frame.p is not None
    rows, indices = SHOWN // 2, watched_samples(len(dataset))[samples]
    thumb = _THUMB if dataset.pictures is not None else 0.62 if dataset.texts is None else 1.9
    block = _BLOCK - _THUMB + thumb
    left, y = block * (np.arange(len(samples)) // rows) + thumb, np.arange(len(samples)) % rows
    order = np.argsort(-frame.q[samples], axis=1)
    bars = [
        _bars(name, shares[samples], order, left + shift, y)
        for name, shares, shift in (("q", frame.q, 0), ("p", frame.p, 1.16))
    ]
    annotations = [
        note(x + shift, -0.95, text, font={"size": 15})
        for x in np.unique(left)
        for shift, text in ((0.5, "<b>Q</b> model"), (1.08, "→"), (1.66, "<b>P</b> target"))
    ]
    images = []
    for index, x, row in zip(indices, left, y, strict=True):
        if dataset.pictures is not None:
            place = {
                "x": float(x - 0.04),
                "y": int(row),
                "xref": "x",
                "yref": "y",
                "xanchor": "right",
                "yanchor": "middle",
            }
            images.append({"source": picture(dataset.pictures[index]), "sizex": _THUMB, "sizey": 0.94, **place})
        else:
            annotations.append(
                note(
                    x - 0.03,
                    row,
                    plain(dataset.captions[index], 9 if dataset.texts is None else 19),
                    xanchor="right",
                    font={"size": 11},
                )
            )
    return {
        "data": bars,
        "layout": layout(
            xaxis=hidden_axis(0, 2 * block - 0.15, fixedrange=True),
            yaxis=hidden_axis(rows - 0.5, -1.45, fixedrange=True),
            barmode="overlay",
            bargap=0.16,
            images=images,
            annotations=annotations,
        ),
    }


def _bars(name: str, shares: Array, order: Array, left: Array, y: Array) -> dict[str, object]:
    """The three likeliest clusters in colour, and all the others as one grey rest."""
    top = np.take_along_axis(shares.astype(np.float32), order[:, :3], axis=1)
    widths = np.c_[top, (1 - top.sum(axis=1)).clip(0)]
    clusters = np.c_[order[:, :3], np.full(len(order), -1)]
    sample, part = np.nonzero(widths > 0.004)
    pieces = list(zip(clusters[sample, part].tolist(), widths[sample, part].tolist(), strict=True))
    return {
        "type": "bar",
        "orientation": "h",
        "y": y[sample],
        "x": _BAR * widths[sample, part],
        "base": np.round(left[sample] + _BAR * (widths.cumsum(axis=1) - widths)[sample, part], 3).tolist(),
        "marker": {"color": [colour(cluster) if cluster >= 0 else "rgba(138,143,152,0.35)" for cluster, _ in pieces]},
        "text": [
            "" if cluster < 0 or width < 0.11 else f"<b>{cluster}</b>" + (f"  {width:.0%}" if width > 0.42 else "")
            for cluster, width in pieces
        ],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "constraintext": "none",
        "textfont": {"color": "white", "size": 12},
        "hovertext": [
            f"{name} = {width:.3f} for {f'cluster {cluster}' if cluster >= 0 else 'the rest'}"
            for cluster, width in pieces
        ],
        "hoverinfo": "text",
    }
