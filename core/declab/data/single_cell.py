"""The files that single-cell counts come in: AnnData's, and Cell Ranger's two kinds."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from declab.data import limits
from declab.data.cells import distinct
from declab.data.files import File
from declab.data.metadata import described
from declab.data.options import Options
from declab.data.samples import Samples
from declab.data.sheets import chosen_part
from declab.errors import InputError


def anndata_samples(root: Any, options: Options) -> Samples:
    from anndata.io import read_elem

    parts = [name for name in ("X", "raw/X") if name in root]
    parts += [f"{group}/{name}" for group in ("layers", "obsm") for name in root.get(group, ())]
    if not parts:
        raise InputError("it holds no matrix.")
    name = chosen_part(parts, options.sheet or parts[0])
    stored = root[name]
    limits.check_shape(
        tuple(stored.attrs["shape"]), stored["data"].size
    ) if "shape" in stored.attrs else limits.check_shape(stored.shape)
    cells, genes = read_elem(root["obs"]), read_elem(root["raw/var" if name == "raw/X" else "var"]).index
    others = ", ".join(repr(part) for part in parts if part != name)
    samples = _named(read_elem(stored), cells.index, None if name.startswith("obsm") else genes)
    samples = replace(samples, notes=(f"Read the array {name!r}, and not {others}.",) * bool(others))
    return described(samples, cells.reset_index(drop=True)) if cells.shape[1] else samples


def cell_ranger_samples(matrix: Any) -> Samples:
    from scipy import sparse

    genes, cells = matrix["shape"][()].tolist()
    limits.check_shape((cells, genes), matrix["data"].size)
    counts = sparse.csr_matrix(tuple(matrix[name][()] for name in ("data", "indices", "indptr")), shape=(cells, genes))
    counts.check_format()
    return _named(counts, matrix["barcodes"].asstr("utf-8")[()], matrix["features/name"].asstr("utf-8")[()])


def with_cell_ranger_names(samples: Samples, files: Sequence[File]) -> Samples:
    """A matrix that lies beside barcodes.tsv and features.tsv has a row for each gene, and a column for each cell."""

    def names(*titles: str) -> pd.DataFrame | None:
        file = next((file for file in files if any(f"{title}.tsv" in file.name.lower() for title in titles)), None)
        return file and pd.read_csv(io.BytesIO(file.read()), sep="\t", header=None, dtype="str", na_filter=False)

    cells, genes = names("barcodes"), names("features", "genes")
    if cells is None or genes is None:
        return samples
    shape = len(cells), len(genes)
    if shape not in (samples.values.shape, samples.values.shape[::-1]):
        raise InputError(f"its matrix does not have {len(genes):,} genes by {len(cells):,} barcodes.")
    values = samples.values.T if samples.values.shape[::-1] == shape else samples.values
    return _named(values, cells[0], genes[min(1, genes.shape[1] - 1)])


def _named(values: Any, cells: Any, genes: Any) -> Samples:
    columns = None if genes is None else distinct([str(gene) for gene in genes])
    values = values.tocsr() if hasattr(values, "tocsr") else values
    return Samples(values, columns, pd.Series(list(cells), dtype="str"), id_column="barcode")
