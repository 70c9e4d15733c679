"""Agreement between two labellings."""

import numpy as np
from numpy.typing import NDArray

from declab.spec.snapshots import Array

# ACC and NMI as the papers print them, by data set and method.
PUBLISHED = {
    "mnist": {"kmeans": (0.532, 0.500), "dec": (0.844, 0.816), "dcec": (0.890, 0.885), "depict": (0.965, 0.917)},
    "mnist-test": {"kmeans": (0.546, 0.501), "dec": (0.856, 0.830), "dcec": (0.853, 0.836), "depict": (0.963, 0.915)},
    "usps": {"kmeans": (0.668, 0.627), "dec": (0.762, 0.767), "dcec": (0.790, 0.826), "depict": (0.899, 0.906)},
    "fashion-mnist": {"kmeans": (0.474, 0.512), "dec": (0.518, 0.546), "depict": (0.392, 0.392)},
}


def cross_table(rows: Array, columns: Array, shape: tuple[int, int] | None = None) -> NDArray[np.int64]:
    """Counts of each pair of codes. Samples with a -1 (no label, or set aside) are left out."""
    known = (rows >= 0) & (columns >= 0)
    rows, columns = rows[known].astype(np.int64), columns[known].astype(np.int64)
    height, width = shape or (rows.max(initial=0) + 1, columns.max(initial=0) + 1)
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)


def matching(table: Array) -> dict[int, int]:
    """Column → row, one to one, so that the most samples agree."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and the first page does not need it

    rows, columns = linear_sum_assignment(table, maximize=True)
    return dict(zip(columns.tolist(), rows.tolist(), strict=True))


def renumbering(reference: Array, labels: Array, k: int) -> NDArray[np.int64]:
    """For each of k clusters, the number of its match in the reference; unmatched ones get the next free numbers."""
    size = max(k, int(reference.max()) + 1)
    matched = matching(cross_table(reference, labels, (size, k)))
    return np.array([matched[cluster] for cluster in range(k)])


def accuracy(truth: Array, labels: Array) -> float:
    """The share that agrees, once clusters are paired with labels."""
    table = cross_table(truth, labels)
    return float(sum(table[row, column] for column, row in matching(table).items()) / table.sum())


def scores(truth: Array | None, labels: Array) -> dict[str, float]:
    """ACC, NMI and ARI over the samples that have a label; nothing if none has."""
    if truth is None or not (known := truth >= 0).any():
        return {}
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    return {
        "acc": accuracy(truth, labels),
        "nmi": float(normalized_mutual_info_score(truth[known], labels[known])),
        "ari": float(adjusted_rand_score(truth[known], labels[known])),
    }
