"""The Inspect page's gallery, and one sample in full."""

from collections.abc import Iterable

import numpy as np

from declab.analysis.inspection import nearest
from declab.data.preparation import TablePreparation
from declab.figures.assignments import share_bar
from declab.figures.galleries import description, tile
from declab.figures.style import colour, plain
from declab.figures.thumbnails import face
from declab.serving.inputs import button, choice
from declab.serving.inspecting.subject import Subject
from declab.spec.snapshots import Array, watched_samples

PAGE = 150
ORDERS = {"surest": "surest", "doubtful": "least sure", "odd": "oddest"}


def listed(subject: Subject, order: str) -> Array:
    """The selection in order. The surest take turns by cluster, or one cluster would fill the screen."""
    chosen, confidence = subject.chosen, subject.confidence[subject.chosen]
    if order == "odd":
        ranked = chosen[np.argsort(-subject.oddness[chosen], kind="stable")]
    else:
        ranked = chosen[np.argsort(confidence if order == "doubtful" else -confidence, kind="stable")]
    if order == "surest":
        by_cluster = ranked[np.argsort(subject.labels[ranked], kind="stable")]
        labels = subject.labels[by_cluster]
        ranked = by_cluster[np.argsort((np.arange(len(labels)) - np.searchsorted(labels, labels)) // 6, kind="stable")]
    exact = (subject.dataset.ids == subject.filters.get("search", "").strip()).to_numpy()[ranked]
    return np.asarray(ranked[np.argsort(~exact, kind="stable")])


def samples_view(subject: Subject, ranked: Array, order: str, most: int) -> str:
    if not len(ranked):
        return '<p class="empty">No sample passes these filters.</p>'
    more = button(f"More of the {len(ranked):,}", "more") * (len(ranked) > most)
    return f"<nav>First: {choice('order', ORDERS, order)}</nav>{gallery(subject, ranked[:most])}{more}"


def gallery(subject: Subject, samples: Iterable[int]) -> str:
    """Each over its cluster and any label. Those without a picture show their text or id."""
    dataset, pinned, items = subject.dataset, set(subject.guidance.pinned.tolist()), []
    for sample in samples:
        cluster, code = int(subject.labels[sample]), dataset.classes[0][sample] if dataset.classes else -1
        label = f" <span>“{plain(dataset.classes[1][code], 30)}”</span>" if dataset.classes and code >= 0 else ""
        shown = tile(sample) if dataset.pictures is not None else f"<p>{plain(dataset.captions[sample], 160)}</p>"
        caption = f"{'□ ' * (sample in pinned)}{'aside' if cluster < 0 else f'C{cluster}'}{label}"
        attributes = f'data-sample="{sample}" style="--cluster:{colour(cluster)}" title="{plain(dataset.ids[sample])}"'
        items.append(f"<figure {attributes}>{shown}<figcaption>{caption}</figcaption></figure>")
    kind = "" if dataset.pictures is not None else "rows" if dataset.texts is None else "texts"
    return f'<div class="gallery {kind}">{"".join(items)}</div>'


def portrait(subject: Subject, sample: int) -> str:
    """As much of a sample as can be shown."""
    dataset = subject.dataset
    if dataset.pictures is not None:
        return f'<img class="portrait" alt="the sample" src="{face(dataset, sample, original=True)}">'
    if dataset.texts is not None:
        return f"<blockquote>{plain(dataset.texts[sample], 1500)}</blockquote>"
    if dataset.terms or isinstance(dataset.preparation, TablePreparation):
        shade = colour(subject.labels[sample])
        return f'<div style="--cluster:{shade}">{description(dataset, np.array([sample]), 6)}</div>'
    return ""


def sample_view(subject: Subject, sample: int) -> str:
    dataset, frames = subject.dataset, subject.view.history.frames
    facts = {"id": dataset.ids[sample], **dict(list(dataset.metadata.iloc[sample].items())[:8])}
    path = [int(frame.labels[sample]) for frame in frames if frame.labels is not None]
    moves = [f"C{cluster}" for at, cluster in enumerate(path) if not at or cluster != path[at - 1]]
    facts["has been in"] = " → ".join(moves[-6:])
    lines = "".join(f"<dt>{plain(name, 24)}</dt><dd>{plain(value, 120)}</dd>" for name, value in facts.items())
    lines += _shares(subject, sample)
    spaces = {"the input": dataset.x} | ({"z": subject.survey.detail.z} if subject.survey else {})
    neighbours = "".join(
        f"<h4>Its neighbours in {name}</h4>{gallery(subject, nearest(points, sample, 12))}"
        for name, points in spaces.items()
    )
    back = f"<nav>{button('← All samples', 'select')}</nav>"
    return f'{back}<div class="sample">{portrait(subject, sample)}<dl>{lines}</dl></div>{neighbours}'


def _shares(subject: Subject, sample: int) -> str:
    frame, place = subject.view.frame, np.flatnonzero(watched_samples(len(subject.dataset)) == sample)
    if subject.survey and subject.is_exact:
        q, p = subject.survey.detail.q[sample], subject.survey.detail.p[sample]
    elif len(place) and frame.p is not None:
        q, p = subject.q[place[0]], frame.p[place[0]]
    else:
        return ""
    order = np.argsort(-np.maximum(q, p))[:3]
    bars = {"Q": share_bar("q", q, order), "P": share_bar("p", p, order, sample in subject.guidance.pinned)}
    return "".join(f"<dt>{name}</dt><dd>{bar}</dd>" for name, bar in bars.items())
