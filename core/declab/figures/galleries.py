"""Samples by cluster, and along the trained pathway, as HTML. Tiles are filled in from the sample sheet."""

from collections.abc import Mapping

import numpy as np

from declab.analysis.scores import cross_table
from declab.data.dataset import Dataset
from declab.data.preparation import TablePreparation
from declab.figures.style import cluster_title, colour, plain
from declab.figures.thumbnails import data_uri, encoded, mosaic
from declab.spec.guidance import Guidance
from declab.spec.snapshots import Array, Snapshot, watched_samples

_PER_CLUSTER = 12


def tile(sample: int) -> str:
    return f'<i data-sample="{sample}"></i>'


def cluster_cards(
    frame: Snapshot, labels: Array, guidance: Guidance, dataset: Dataset, names: Mapping[int, str]
) -> str:
    """`labels` are those of the watched samples."""
    assert frame.q is not None and frame.labels is not None
    k = frame.q.shape[1]
    confidence, everyone = frame.q.max(axis=1), guidance.applied_to(frame.labels)
    sizes, mains = np.bincount(everyone[everyone >= 0], minlength=k), main_classes(dataset, everyone, k)
    watched, cards = watched_samples(len(dataset)), []
    for cluster in guidance.in_use(k):
        members = np.flatnonzero(labels == cluster)
        if dataset.pictures is not None:
            body = f'<div class="tiles">{"".join(map(tile, watched[sure_to_unsure(members, confidence)]))}</div>'
        else:
            body = description(dataset, watched[members[np.argsort(-confidence[members], kind="stable")]], 4)
        title = plain(cluster_title(cluster, names), 70)
        header = f'<header><b title="{title}">{title}</b><em>{sizes[cluster]:,}</em></header>'
        header += f'<p title="{plain(mains[cluster])}">{plain(mains[cluster])}</p>' * bool(mains[cluster])
        cards.append(f'<div class="card" style="--cluster:{colour(cluster)}">{header}{body}</div>')
    return f'<div class="cards {"wide" * (dataset.pictures is None)}">{"".join(cards)}</div>'


def main_classes(dataset: Dataset, labels: Array, k: int) -> list[str]:
    """Each cluster's purity and commonest label, as in: 98% “7”. Empty without labels, and not escaped."""
    if not dataset.classes or not dataset.classes[1]:
        return [""] * k
    codes, names = dataset.classes
    table = cross_table(codes, labels, (len(names), k))
    return [f"{row.max() / row.sum():.0%} “{names[row.argmax()]}”" if row.any() else "" for row in table.T]


def sure_to_unsure(members: Array, confidence: Array) -> Array:
    ranked = members[np.argsort(-confidence[members], kind="stable")]
    if len(ranked) <= _PER_CLUSTER:
        return ranked
    from_end = np.arange(_PER_CLUSTER) + np.round((len(ranked) - _PER_CLUSTER) * np.linspace(0, 1, _PER_CLUSTER) ** 2)
    return np.asarray(ranked[::-1][from_end.astype(int)][::-1])


def described_by(dataset: Dataset) -> str:
    words = {"raw": "the features that set each apart", "text": "their telling words", "counts": "their marker genes"}
    return words.get(dataset.preparation.features, "the surest samples of each")


def description(dataset: Dataset, members: Array, most: int) -> str:
    """Of a group of samples that have no pictures, the most typical first."""
    if not len(members):
        return ""
    if isinstance(dataset.preparation, TablePreparation):
        return _feature_bars(dataset.x[members], dataset.preparation, most)
    if dataset.terms is None:
        lines = [f"<li><span>{plain(caption)}</span></li>" for caption in dataset.captions.iloc[members[:most]]]
    else:
        lines = [
            f'<li title="{plain(name)}: in {inside:.0%} of them, and {outside:.0%} of the rest" '
            f'style="--size:{inside:.0%}"><span>{plain(name)}</span><em>{inside:.0%}</em></li>'
            for name, inside, outside in dataset.terms.telling(members, most)
        ]
    return f'<ul class="features">{"".join(lines)}</ul>'


def _feature_bars(rows: Array, preparation: TablePreparation, most: int) -> str:
    """The features on which these standardised rows lie farthest from the mean of all."""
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


def pathway_strip(frame: Snapshot, dataset: Dataset, most: int = 10) -> str:
    """Input, corrupted input and reconstruction; a table's rows are drawn as stripes, a feature each."""
    views = frame.pathway[:, :: max(1, frame.pathway.shape[1] // most)][:, :most]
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
