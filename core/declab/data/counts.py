"""Raw counts of genes in cells, as single-cell work prepares them. They stay sparse, and go a block at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from declab.data.preparation import CountsPreparation
from declab.data.terms import Terms, described_samples
from declab.errors import InputError, Remedy

_VARIABLE_GENES = 2000
_COMPONENTS = 30
_VALUES_AT_ONCE = 20_000_000


def prepare_counts(
    counts: Any, columns: list[str], like: CountsPreparation | None, **details: Any
) -> tuple[NDArray[np.float32], CountsPreparation, Terms]:
    """The principal components, how they were made, and some cells' logged values for finding marker genes."""
    described = described_samples(counts.shape[0])
    preparation = like or _fit(counts, described, columns, details)
    genes, axes = np.array(preparation.genes), np.array(preparation.axes, dtype=np.float32).T
    shift = np.array(preparation.centre, dtype=np.float32) @ axes
    x = np.concatenate([block[:, genes] @ axes - shift for block in _logged(counts, preparation.depth)])
    return (
        x,
        preparation,
        Terms(described, _variable(counts, described, preparation.depth, genes), [columns[gene] for gene in genes]),
    )


def depths(counts: Any) -> NDArray[Any]:
    return np.concatenate([block.sum(axis=1) for block in _blocks(counts)])


def _fit(counts: Any, some_cells: NDArray[Any], columns: list[str], details: dict[str, Any]) -> CountsPreparation:
    from sklearn.utils.extmath import randomized_svd

    totals = depths(counts)
    depth, sums = float(np.median(totals[totals > 0])) if totals.any() else 1.0, np.zeros((2, counts.shape[1]))
    for block in _logged(counts, depth):
        sums += [np.bincount(block.indices, block.data**power, counts.shape[1]) for power in (1, 2)]
    mean, square = sums / counts.shape[0]
    genes = np.sort(np.argsort(mean**2 - square, kind="stable")[:_VARIABLE_GENES])
    centred = _variable(counts, some_cells, depth, genes).toarray() - mean[genes].astype(np.float32)
    _, spreads, axes = randomized_svd(centred, min(_COMPONENTS, *centred.shape), n_iter=7, random_state=0)
    axes = axes.astype(float) / (np.sqrt(np.mean(np.square(spreads)) / len(centred)) or 1)  # one scale for all
    return CountsPreparation(
        columns=columns,
        depth=depth,
        genes=genes.tolist(),
        centre=mean[genes].tolist(),
        axes=axes.round(7).tolist(),
        **details,
    )


def _variable(counts: Any, cells: NDArray[Any], depth: float, genes: NDArray[Any]) -> Any:
    from scipy import sparse

    return sparse.vstack([block[:, genes] for block in _logged(counts[cells], depth)], format="csr")


def _logged(counts: Any, depth: float) -> Iterator[Any]:
    for block in _blocks(counts):
        scale = (depth / block.sum(axis=1).clip(1e-9)).astype(np.float32)
        block.data = np.log1p(block.data * np.repeat(scale, np.diff(block.indptr)))
        yield block


def _blocks(counts: Any) -> Iterator[Any]:
    from scipy import sparse

    at_once = max(1, _VALUES_AT_ONCE // counts.shape[1])
    for start in range(0, counts.shape[0], at_once):
        block = sparse.csr_array(counts[start : start + at_once]).astype(np.float32)
        np.nan_to_num(block.data, copy=False, posinf=-1)
        if (block.data < 0).any():
            raise InputError(
                "it has negative or infinite values, so it holds no counts.",
                Remedy("To take them as they are", "features", "raw"),
            )
        yield block
