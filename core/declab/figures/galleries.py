"""Samples by cluster, and along the trained pathway, as HTML. Tiles are filled in from the sample sheet."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from declab.data.dataset import Dataset
from declab.data.preparation import TablePreparation
from declab.figures.style import colour, plain
from declab.figures.thumbnails import data_uri, encoded, mosaic, picture
from declab.spec.snapshots import Array, Snapshot, watched_samples

_PER_CLUSTER = 16


def tiles(samples: Iterable[int]) -> str:
    """Watched samples, by position."""
    return "".join(f'<i data-sample="{sample}"></i>' for sample in samples)


def cluster_cards(frame: Snapshot, dataset: Dataset, names: Mapping[int, str]) -> str:
    assert frame.q is not None and frame.labels is not None
    k = frame.q.shape[1]
    labels, confidence, sizes = frame.q.argmax(axis=1), frame.q.max(axis=1), np.bincount(frame.labels, minlength=k)
    x = dataset.x[watched_samples(len(dataset))] if dataset.pictures is None else None
    cards = []
    for cluster in range(k):
        members = np.flatnonzero(labels == cluster)
        if x is None:
            body = f'<div class="tiles">{tiles(sure_to_unsure(members, confidence))}</div>'
        else:
            body = feature_bars(x[members], dataset, 4) if len(members) else ""
        name = plain(names.get(cluster, ""))
        header = f'<b>{cluster}</b><span title="{name}">{name}</span><em>{sizes[cluster]:,}</em>'
        cards.append(f'<div class="card" style="--cluster:{colour(cluster)}"><header>{header}</header>{body}</div>')
    return f'<div class="cards {"" if x is None else "wide"}">{"".join(cards)}</div>'


def sure_to_unsure(members: Array, confidence: Array) -> Array:
    ranked = members[np.argsort(-confidence[members], kind="stable")]
    if len(ranked) <= _PER_CLUSTER:
        return ranked
    from_end = np.arange(_PER_CLUSTER) + np.round((len(ranked) - _PER_CLUSTER) * np.linspace(0, 1, _PER_CLUSTER) ** 2)
    return np.asarray(ranked[::-1][from_end.astype(int)][::-1])


def feature_bars(rows: Array, dataset: Dataset, most: int) -> str:
    """The features on which these standardised rows lie farthest from the mean of all."""
    preparation = dataset.preparation
    assert isinstance(preparation, TablePreparation)
    means = rows.mean(axis=0)
    raw, lines = preparation.restore(means), []
    for feature in np.argsort(-np.abs(means))[:most]:
        name, shift = plain(preparation.columns[feature]), float(means[feature])
        hint = f"{name}: mean {raw[feature]:.4g}, against {preparation.centre[feature]:.4g} overall"
        bar = f'style="--size:{min(100, abs(shift) * 40):.0f}%"'
        lines.append(
            f'<li title="{hint}" {bar}><span>{name}</span><em>{"▲" if shift > 0 else "▼"} {abs(shift):.1f}σ</em></li>'
        )
    return f'<ul class="features">{"".join(lines)}</ul>'


def pathway_strip(frame: Snapshot, dataset: Dataset) -> str:
    """Input, corrupted input and reconstruction; a table's rows are drawn as stripes, a feature each."""
    views = frame.pathway
    if not dataset.input_is_pixels:
        stripes = views[:, :, None, None, :32].astype(np.float32) / 5 + 0.5
        views = (
            stripes.repeat(stripes.shape[-1], axis=3)
            .repeat(64 // stripes.shape[-1], axis=3)
            .repeat(64 // stripes.shape[-1], axis=4)
        )
    rows = (
        f'<span>{title}</span><img alt="{title}" decoding="sync" '
        f'src="{data_uri(encoded(mosaic(images, len(images), 2)))}">'
        for title, images in zip(("input", "corrupted", "reconstruction"), views, strict=True)
    )
    return f'<div class="pathway">{"".join(rows)}</div>'


def gallery(dataset: Dataset, samples: Array, clusters: Array, captions: Sequence[str] | None = None) -> str:
    """Any samples, each over its cluster's colour. A table's rows show their ids."""
    items, pictures = [], dataset.pictures
    for sample, cluster, caption in zip(samples, clusters, captions or map(str, clusters), strict=True):
        name = plain(dataset.ids[sample], 200)
        face = f'<img alt="{name}" src="{picture(pictures[sample])}">' if pictures is not None else ""
        text = plain(caption) if face else f"{plain(dataset.ids[sample], 24)} · {plain(caption)}"
        items.append(
            f'<figure title="{name}: {plain(caption)}" style="--cluster:{colour(cluster)}">{face}<figcaption>'
            f"{text}</figcaption></figure>"
        )
    return f'<div class="gallery {"rows" * (pictures is None)}">{"".join(items)}</div>'
