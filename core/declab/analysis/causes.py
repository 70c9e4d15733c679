"""Dull explanations for clusters: a column of the metadata that they repeat, or a trait such as brightness."""

from collections.abc import Sequence

import numpy as np

from declab.analysis.scores import cross_table
from declab.data.dataset import Dataset
from declab.spec.snapshots import Array

_MOST_SAMPLES = 5000
_MOSTLY = 0.7  # of the clusters' information, or the column's
_SAME_SAMPLES = 0.9  # F1 of one cluster against one value, or against one end of a scale
_FEWEST = 10  # samples, for a match not to be chance


def likely_causes(
    dataset: Dataset, labels: Array, but: str | None = None, titles: Sequence[str] = ()
) -> tuple[str, ...]:
    """Sentences, the strongest first. The label column is no dull cause, and nor is `but`. Not escaped."""
    samples = np.flatnonzero(labels >= 0)
    samples, found = np.sort(np.random.default_rng(0).permutation(samples)[:_MOST_SAMPLES]), []
    titles = titles or [f"C{cluster}" for cluster in range(labels.max() + 1)]
    scales = traits_of(dataset.subset(samples))
    for column in dataset.metadata.columns.drop([dataset.label_column, but], errors="ignore")[:200]:
        if column in dataset.categorical_columns:
            codes, names = dataset.categories(column)
            found.append(_repeats(labels[samples], codes[samples] + 1, ["empty", *names], column, titles))
        elif (values := dataset.numbers(column)) is not None:
            scales[f"the column “{column}”"] = values[samples]
    found += [_follows(labels[samples], values, name, titles) for name, values in scales.items()]
    return tuple(text for _, text in sorted(filter(None, found), reverse=True)[:6])


def traits_of(dataset: Dataset) -> dict[str, Array]:
    traits = dict(dataset.traits)
    if dataset.texts is not None:
        traits["text length"] = dataset.texts.str.len().to_numpy(np.float64)
    if dataset.pictures is not None:
        means = dataset.pictures.mean(axis=(2, 3), dtype=np.float32)
        traits["brightness"] = means.mean(axis=1)
        if means.shape[1] == 3:
            red, green, blue = (means / (means.sum(axis=1, keepdims=True) + 1e-6)).T
            traits |= {"colour cast (blue to red)": red - blue, "colour cast (magenta to green)": green}
    return traits


def shared_information(a: Array, b: Array) -> tuple[float, float]:
    """Their mutual information beyond chance, as a share of a's entropy and of b's. Codes count from 0."""
    shuffled = np.random.default_rng(0).permutation(b)
    first, second = _entropy(np.bincount(a)), _entropy(np.bincount(b))
    shared, by_chance = (first + second - _entropy(cross_table(a, other)) for other in (b, shuffled))
    return (shared - by_chance) / max(1e-6, first - by_chance), (shared - by_chance) / max(1e-6, second - by_chance)


def _repeats(
    labels: Array, codes: Array, names: list[str], column: str, titles: Sequence[str]
) -> tuple[float, str] | None:
    table = cross_table(labels, codes)
    match = 2 * table / (table.sum(axis=1, keepdims=True) + table.sum(axis=0)).clip(1) * (table >= _FEWEST)
    match[:, table.sum(axis=0) > 0.9 * len(labels)] = 0  # nearly everything matches nearly everything
    cluster, code = np.unravel_index(match.argmax(), match.shape)
    how = "exactly" if match.max() == 1 else "mostly"
    one = f" {titles[cluster]} is {how} the samples whose “{column}” is “{names[code]}”."
    one *= bool(match.max() >= _SAME_SAMPLES)
    if (share := max(shared_information(labels, codes))) >= _MOSTLY:
        return 1 + share, f"The clusters mostly repeat the column “{column}”.{one}"
    return (match.max(), one.strip()) if one else None


def _follows(labels: Array, values: Array, name: str, titles: Sequence[str]) -> tuple[float, str] | None:
    labels, values = labels[np.isfinite(values)], values[np.isfinite(values)]
    if len(values) < 2 * _FEWEST or np.ptp(values) <= 1e-3 * np.abs(values).max() + 1e-4:
        return None
    edges = np.quantile(values, np.linspace(0, 1, min(len(values) // 5, 6 * (labels.max() + 1)) + 1)[1:-1])
    if (share := shared_information(labels, np.searchsorted(edges, values))[0]) >= _MOSTLY - 0.1:
        return share, f"The clusters mostly follow {name}."
    best = (0.0, "")
    for sign, end in ((1, "lowest"), (-1, "highest")):
        order = np.argsort(sign * values, kind="stable")
        hits = np.cumsum(np.eye(labels.max() + 1, dtype=np.float32)[labels[order]], axis=0)
        match = 2 * hits / (np.arange(1, len(order) + 1)[:, None] + hits[-1]) * (hits >= _FEWEST)
        can_cut = np.r_[np.diff(values[order]) != 0, False] & (np.arange(len(order)) < 0.6 * len(order))
        per_cluster = (match * can_cut[:, None]).max(axis=0)
        best = max(
            best, (per_cluster.max(), f"{titles[per_cluster.argmax()]} is mostly the samples that are {end} in {name}.")
        )
    return best if best[0] >= _SAME_SAMPLES else None


def _entropy(counts: Array) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())
