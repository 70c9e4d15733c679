"""The Inspect page's list of clusters, with their names, and its cross-table."""

from functools import lru_cache

import numpy as np

from declab.analysis import scores
from declab.analysis.causes import shared_information
from declab.data.dataset import Dataset
from declab.figures import charts
from declab.figures.galleries import description, main_classes, tile
from declab.figures.panels import Panel
from declab.figures.style import cluster_title, colour, plain
from declab.figures.thumbnails import picture
from declab.serving.inputs import Control, button
from declab.serving.inspecting.subject import Subject, categories
from declab.spec.guidance import LONGEST_NAME
from declab.spec.snapshots import Array


def clusters_view(subject: Subject) -> str:
    dataset, chosen, rows = subject.dataset, subject.chosen, []
    mains, sizes = (
        main_classes(dataset, subject.labels, subject.k),
        np.bincount(subject.labels + 1, minlength=subject.k + 1)[1:],
    )
    for cluster in subject.clusters:
        members = chosen[subject.labels[chosen] == cluster]
        if subject.is_narrowed and not len(members):
            continue
        size = f"{len(members):,} of " * bool(len(members) < sizes[cluster]) + f"{sizes[cluster]:,} samples"
        facts = " · ".join(filter(None, (size, plain(mains[cluster]), _rival(subject, cluster))))
        name = Control(f"name {cluster}", f"Name of C{cluster}").text(
            subject.view.names.get(cluster, ""), "name it", most=LONGEST_NAME, as_typed=True
        )
        others = {
            str(other): cluster_title(other, subject.view.names) for other in subject.clusters if other != cluster
        }
        merge = Control(f"merge {cluster}", f"Merge C{cluster} into", enabled=len(others) > 1).menu(
            {"": "Merge into…"} | others, ""
        )
        rows.append(
            f'<article data-row="{cluster}" style="--cluster:{colour(cluster)}">'
            f'<div class="row"><b>C{cluster}</b>{name}{merge}'
            f"{button('Split', 'split', f'Split C{cluster} in two', value=str(cluster))}</div>"
            f"<p>{facts}</p>{examples(subject, members, 9, _decoded(subject, cluster))}</article>"
        )
    return "".join(rows) or '<p class="empty">No cluster has a sample that passes these filters.</p>'


def examples(subject: Subject, members: Array, most: int, first: str = "") -> str:
    """The surest pictures, or else what sets the samples apart."""
    surest = members[np.argsort(-subject.confidence[members], kind="stable")]
    if subject.dataset.pictures is None:
        return description(subject.dataset, surest, most // 2)
    return f'<div class="strip">{first}{"".join(map(tile, surest[:most]))}</div>'


def cross_table_view(subject: Subject, column: str | None) -> Panel:
    dataset, labels, chosen = subject.dataset, subject.labels, subject.chosen
    if not (columns := dataset.categorical_columns[:60]):
        return {"html": '<p class="empty">This data has no column of categories. Add metadata on the Data page.</p>'}
    column = column if column in columns else _most_telling(dataset, tuple(columns), labels.astype(np.int16).tobytes())
    codes, names = categories(dataset, column)
    shape = len(names), max(subject.k, labels.max() + 1)
    matched = scores.matching(scores.cross_table(codes, labels, shape))  # on all samples, so that the order holds still
    order = sorted(subject.clusters, key=lambda cluster: matched.get(cluster, len(names)))
    table = scores.cross_table(codes[chosen], labels[chosen], shape)[:, order]
    return {
        "html": Control("against", "Against").menu({name: name for name in columns}, column),
        "figure": charts.cross_table(table, names, [cluster_title(cluster, subject.view.names) for cluster in order]),
    }


@lru_cache(maxsize=2)
def _most_telling(dataset: Dataset, columns: tuple[str, ...], labels: bytes) -> str:
    """The column that has most in common with the clusters."""
    clusters = np.frombuffer(labels, np.int16) + 1
    return max(columns, key=lambda name: sum(shared_information(clusters, categories(dataset, name)[0])))


def _rival(subject: Subject, cluster: int) -> str:
    """The cluster that gets most of the rest of its Q."""
    rest = subject.q[subject.q.argmax(axis=1) == cluster].sum(axis=0) * (np.arange(subject.k) != cluster)
    return f"most confused with C{rest.argmax()}" * bool(rest.any())


def _decoded(subject: Subject, cluster: int) -> str:
    if not (subject.survey and subject.is_exact and subject.dataset.input_is_pixels):
        return ""
    source = picture(subject.survey.detail.decoded[cluster])
    return f'<img alt="decoded centroid" title="The decoded centroid" src="{source}">'
