"""Pins from outside the page: a file of ids and groups, or an array with a group for each sample."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from declab.data.cells import Table, as_text
from declab.data.dataset import Dataset, column_key, find_column, listing
from declab.data.files import open_files
from declab.data.headers import with_header
from declab.data.loading import main_file
from declab.data.metadata import find_samples
from declab.data.options import Options
from declab.data.readers import read_file
from declab.errors import InputError, naming
from declab.methods import recipe_for
from declab.runs.record import RunRecord, run_of
from declab.spec.guidance import LONGEST_NAME
from declab.spec.settings import Change, Settings


class Pins(NamedTuple):
    changes: list[Change]
    names: dict[int, str]  # of the clusters whose groups were words


def pins_for(dataset: Dataset, settings: Settings, groups: Any) -> Pins:
    """`groups` has an entry for each sample: a number, a name, or -1, None or an empty text where it is not known.

    Groups that are all numbers below K, such as 3 or C3, are those clusters. Any others are numbered in sorted order.
    """
    if np.ndim(groups) != 1 or len(groups) != len(dataset):
        raise InputError(
            f"pins needs one entry for each of the {len(dataset):,} samples; got shape {np.shape(groups)}."
        )
    text = (
        pd.Series(list(groups), dtype=object)
        .astype("str")
        .fillna("")
        .str.strip()
        .str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)
    )
    keys, k = text.map(column_key).replace("-1", ""), settings.n_clusters
    spelt = dict(text[keys != ""].groupby(keys).first())
    if len(spelt) > k:
        raise InputError(f"The pins have {len(spelt)} groups ({listing(list(spelt.values()))}), but K is {k}. Raise K.")
    are_numbers = all(re.fullmatch(r"c?[0-9]{1,3}", key) and int(key.lstrip("c")) < k for key in spelt)
    clusters = {key: int(key.lstrip("c")) if are_numbers else place for place, key in enumerate(spelt)}
    step = recipe_for(dataset.x.shape, settings).start_step
    changes = [
        Change(step, "pin", (cluster, *np.flatnonzero(keys == key).tolist())) for key, cluster in clusters.items()
    ]
    return Pins(
        changes, {} if are_numbers else {cluster: spelt[key][:LONGEST_NAME] for key, cluster in clusters.items()}
    )


def read_pins(path: Path, dataset: Dataset) -> list[str]:
    """A group for each sample, from a table with the columns id and group."""
    with naming(path):
        if not path.is_file():
            raise InputError("there is no such file.")
        with open_files(path) as files:
            grid = read_file(main_file(files), Options())
        if not isinstance(grid, Table):
            raise InputError("pins must be a table with the columns id and group.")
        cells = as_text(with_header(grid, _header_row(grid)).cells)
        ids, given = (cells[find_column(name, cells)].str.strip() for name in ("id", "group"))
        ids, given = (
            ids[given != ""].str.replace(r"^'(?=[=+\-@])", "", regex=True),
            given[given != ""],
        )  # as `as_csv` marks them
        if not len(ids):
            raise InputError("its column 'group' is empty. Fill it in for the samples that you know.")
        samples = find_samples(dataset, ids.tolist())
        if (samples < 0).any():
            raise InputError(f"these ids name no one sample of {dataset.name}: {listing(ids[samples < 0].tolist())}.")
        if (torn := given.map(column_key).groupby(samples).transform("nunique") > 1).any():
            raise InputError(f"these ids are in several groups: {listing(ids[torn].unique().tolist())}.")
    groups = np.full(len(dataset), "", dtype=object)
    groups[samples] = given
    return list(groups)


def suggest(run: Any, n: int = 50) -> pd.DataFrame:
    """The n samples most worth pinning, as a table to fill in: id, an empty group, the cluster now, and any text.

    Its index is each sample's position in the data.
    """
    from declab.engine.spreading import likeness_of, worth_asking

    record: RunRecord = run_of(run)
    dataset, labels = record.dataset, record.labels
    if not 1 <= n <= min(len(dataset), 1000):
        raise InputError(f"The number of suggestions must be from 1 to {min(len(dataset), 1000):,}; got {n}.")
    space = dataset.x if dataset.x.ndim == 2 else record.outcome.checkpoint.arrays["pretrained_z"]
    samples = worth_asking(
        likeness_of(space, record.settings.after(record.changes).n_clusters), n, record.guidance.samples
    )
    texts = {} if dataset.texts is None else {"text": dataset.texts}
    return pd.DataFrame({"id": dataset.ids, "group": "", "cluster": labels, **texts}).iloc[samples]


def _header_row(grid: Table) -> int | None:
    """The row that says id and group. Its table may be all words, or have a title above it."""
    rows: Sequence[Sequence[str]] = as_text(grid.cells.slice(0, 20)).to_numpy() if grid.is_grid else []
    return next(
        (int(grid.rows[at]) for at, row in enumerate(rows) if {"id", "group"} <= set(map(column_key, row))), None
    )
