"""The map of every sample, in the colours of any column, feature or gene."""

from difflib import get_close_matches
from functools import lru_cache

import numpy as np

from declab.analysis.causes import traits_of
from declab.data.dataset import MOST_CATEGORIES, Dataset, column_key, listing
from declab.data.preparation import TablePreparation
from declab.errors import InputError
from declab.figures.colouring import Colouring, by_classes, by_clusters, by_confidence, by_values
from declab.figures.drawing import MOST_MARKED, Framing, map_drawing, movers, with_selection
from declab.figures.panels import Panel, head, key
from declab.serving.inspecting.subject import Subject
from declab.spec.snapshots import Array, watched_samples

MOST_DRAWN = 100_000


def whole_map(subject: Subject, notice: str) -> Panel:
    view, n, colouring = subject.view, len(subject.dataset), _colouring(subject)
    assert view.frame.xy is not None
    drawn, xy = watched_samples(n), view.frame.xy
    if subject.survey and subject.survey.placement:
        drawn = np.arange(n) if n <= MOST_DRAWN else _drawn_of(n)
        xy = subject.survey.placement.on(xy, drawn)

    def among_drawn(samples: Array) -> Array:
        return np.flatnonzero(np.isin(drawn, samples))

    drawing = map_drawing(
        view.history.frames[-1:], Framing.around(view.frame.xy), colouring.of(drawn), view.names, xy=xy
    )
    drawing |= {
        "samples": drawn if len(drawn) < n else None,
        "pinned": among_drawn(subject.guidance.pinned)[:MOST_MARKED],
    }
    if subject.guidance.corrections and not view.frame.stop_reason:
        drawing["ringed"] = among_drawn(watched_samples(n)[movers(view.history.frames)])[:MOST_MARKED]
    if subject.is_narrowed:
        drawing = with_selection(drawing, among_drawn(subject.chosen))
    if subject.opened is not None and len(point := among_drawn(np.array([subject.opened]))):
        drawing["followed"] = {"point": point[0], "path": []}
    count = f"all {n:,} samples" if len(drawn) == n else f"{len(drawn):,} of {n:,} samples"
    marks = "□ pinned" * bool(len(drawing["pinned"])), "○ changed cluster" * ("ringed" in drawing)
    foot = key(notice, colouring.key, *marks, "Drag to lasso, shift-drag to pan, scroll to zoom")
    return {"head": head(f"{view.projection} of z", count), "drawing": drawing, "foot": foot}


def colour_choices(dataset: Dataset) -> dict[str, str]:
    columns = {f"column {name}": name for name in dataset.metadata.columns[:200]}
    traits = {f"trait {name}": name for name in traits_of(dataset.subset(np.arange(1)))}
    return {"cluster": "cluster", "confidence": "confidence", **columns, **traits}


def features_of(dataset: Dataset) -> list[str]:
    """Those that can colour the map: a table's columns, the variable genes, or the words."""
    return (
        dataset.terms.names
        if dataset.terms
        else dataset.preparation.columns
        if isinstance(dataset.preparation, TablePreparation)
        else []
    )


def find_feature(dataset: Dataset, typed: str) -> str:
    names = {column_key(name): name for name in features_of(dataset)}
    if typed in names.values() or column_key(typed) in names:
        return typed if typed in names.values() else names[column_key(typed)]
    close = [name for name in names if column_key(typed) in name] or get_close_matches(column_key(typed), names)
    if len(close) == 1 and column_key(typed) in close[0]:
        return names[close[0]]
    among = f"the {len(names):,} that were kept" if dataset.terms else "the features"
    raise InputError(
        f"{typed!r} is not among {among}." + f" Try {listing([names[name] for name in close])}." * bool(close)
    )


def _colouring(subject: Subject) -> Colouring:
    kind, _, name = subject.filters.get("colour", "cluster").partition(" ")
    if kind == "cluster":
        return by_clusters(subject.labels, max(subject.k, subject.labels.max() + 1), subject.view.names)
    return (
        by_confidence(subject.confidence, subject.k)
        if kind == "confidence"
        else _of_the_data(subject.dataset, kind, name)
    )


@lru_cache(maxsize=4)
def _of_the_data(dataset: Dataset, kind: str, name: str) -> Colouring:
    if kind == "trait":
        return by_values(traits_of(dataset)[name], name)
    if kind == "feature" and dataset.terms:
        return by_values(dataset.terms.amounts_of(name, len(dataset)), name)
    if kind == "feature" and isinstance(table := dataset.preparation, TablePreparation):
        at = table.columns.index(name)
        return by_values(dataset.x[:, at] * table.spread[at] + table.centre[at], name)
    if (values := dataset.numbers(name)) is not None:
        return by_values(values, name)
    codes, names = dataset.categories(name)
    commonest = np.sort(
        np.argsort(-np.bincount(codes[codes >= 0], minlength=len(names)), kind="stable")[:MOST_CATEGORIES]
    )
    kept = np.where(np.isin(codes, commonest), np.searchsorted(commonest, codes), -1)
    return by_classes(kept, [names[code] for code in commonest], name)


@lru_cache(maxsize=2)
def _drawn_of(n: int) -> Array:
    return np.sort(np.random.default_rng(0).permutation(n)[:MOST_DRAWN])
