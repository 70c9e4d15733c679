"""Data that a visitor is bringing in, with their corrections to how it is read. It outlasts the Data page."""

import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from declab.data import backbones
from declab.data.cells import Table, as_grid, is_list
from declab.data.dataset import Dataset
from declab.data.embedding import embedded
from declab.data.files import open_files
from declab.data.headers import with_header
from declab.data.loading import main_file, read_dataset, sample_files
from declab.data.options import Options
from declab.data.readers import READERS, Reader, read_file
from declab.data.roles import column_contents, column_roles
from declab.data.tables import text_columns, without_non_samples
from declab.errors import InputError, naming
from declab.live.uploads import Upload
from declab.progress import Work
from declab.spec.snapshots import Array
from declab.workers.backend import Backend

_SHOWN_ROWS, _SHOWN_COLUMNS = 6, 30


@dataclass(frozen=True)
class Outline:
    """What can be said of a table even if it cannot be loaded yet."""

    ends: pd.DataFrame  # its first and last rows as they stand, by their numbers in the file
    sheets: tuple[str, ...]
    roles: dict[str, str]  # as guessed


@dataclass(eq=False)
class Draft:
    source: Path
    metadata: Path | None = None
    upload: Upload | None = None  # which keeps its files on disk
    options: dict[str, Any] = field(default_factory=dict)  # for `read_dataset`
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def reader(self) -> Reader | None:
        """None where each sample is a file."""
        with naming(self.source), open_files(self.source) as files:
            if sample_files(files):
                return None
            return READERS.get(main_file(files).suffix, Reader("array"))  # loading says that it is unknown

    def outline(self) -> Outline | None:
        """None where loading will say what is wrong."""
        try:
            options = Options(**{name: self.options.get(name) for name in ("separator", "decimal", "header", "sheet")})  # type: ignore[arg-type]
            with open_files(self.source) as files:
                grid = read_file(main_file(files), options)
            assert isinstance(grid, Table)
            table = with_header(grid, options.header)
        except (InputError, OSError):
            return None
        contents, texts = column_contents(table), []
        with suppress(InputError):
            texts = text_columns(table, contents, Options(features=self.options.get("features", "auto")))
        table = table if texts else without_non_samples(table, contents, options.decimal)[0]
        rows = ends_of(len(grid))
        cells = grid.cells.select(
            [field.name for field in grid.cells.schema if not is_list(field.type)][:_SHOWN_COLUMNS]
        )
        names = range(1, cells.num_columns + 1) if grid.is_grid else cells.column_names
        ends = pd.DataFrame(as_grid(cells.take(rows)), pd.Index(grid.rows[rows], name="row"), list(map(str, names)))
        return Outline(ends, grid.sheets, column_roles(table, dict.fromkeys(texts, "text")))

    def load(self) -> Dataset:
        dataset = read_dataset(self.source, metadata=self.metadata, **self.options)
        return self.upload.without_paths(dataset) if self.upload else dataset


def ends_of(n: int) -> Any:
    """The positions of the first and the last few of n rows."""
    return np.union1d(np.arange(min(n, _SHOWN_ROWS)), np.arange(max(0, n - _SHOWN_ROWS // 2), n))


def embedded_by(backend: Backend, dataset: Dataset) -> Work[Dataset]:
    """The backbone runs in the workers, taking turns with everyone's training."""

    def in_a_worker(folder: Path, batch: list[Any]) -> Array:
        with backend.pool.lease() as worker:
            return worker.call(dataset, backbones.embed, folder, batch)

    return embedded(dataset, in_a_worker, in_parallel=len(backend.pool.workers))
