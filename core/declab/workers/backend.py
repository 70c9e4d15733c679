"""What all of a server's runs share: the workers, the mapper and a scratch folder."""

import threading
import time
import uuid
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import numpy as np

from declab.analysis import projection
from declab.data.dataset import Dataset
from declab.errors import InputError
from declab.nn.cores import parallel_runs
from declab.progress import Work
from declab.workers import jobs
from declab.workers.line import Line
from declab.workers.messages import DataFiles
from declab.workers.pool import Pool, Worker, WorkerError
from declab.workers.scratch import Scratch, remove

P = ParamSpec("P")
T = TypeVar("T")
_MOST_WORKERS = 4  # each holds its own torch
_CHECKPOINT_BYTES = 3_000_000_000
_CHECKPOINT_BYTES_PER_RUN = 250_000_000


class Backend:
    def __init__(self) -> None:
        self.pool, self.mapper = Pool(min(_MOST_WORKERS, parallel_runs())), Worker()
        self.line = Line(len(self.pool.workers))
        self.umap_ready, self.umap_error = False, ""
        self.runs: weakref.WeakSet[Any] = weakref.WeakSet()
        self._scratch = Scratch()
        self._data: weakref.WeakKeyDictionary[Dataset, DataFiles] = weakref.WeakKeyDictionary()
        self._writing: weakref.WeakKeyDictionary[Dataset, threading.Lock] = weakref.WeakKeyDictionary()
        self._close = weakref.finalize(self, _shut_down, self.pool, self.mapper, self._scratch)

    def warm_up(self) -> None:
        """Starts the processes in the background. What the first frame can do without is imported after it."""
        self.umap_error = ""

        def start_mapper() -> None:
            try:
                self.mapper.call(self, projection.warm_up)
                self.umap_ready = True
                for worker in self.pool.workers[:2]:
                    while self.pool.leases and not worker.warm:  # a spare worker can wait until nobody is training
                        time.sleep(0.5)
                    worker.call(self, jobs.import_everything)
            except WorkerError as error:
                self.umap_error = str(error)

        def start_trainer() -> None:
            with suppress(WorkerError):  # the first run will say so
                self.pool.workers[0].call(self, jobs.import_torch)

        in_background(start_trainer)
        in_background(start_mapper)

    def close(self) -> None:
        self._close()

    def new_path(self, suffix: str = "") -> Path:
        return self._scratch.new_path(suffix)

    def checkpoint_allowance(self) -> float:
        return min(_CHECKPOINT_BYTES_PER_RUN, _CHECKPOINT_BYTES / max(1, len(self.runs)))

    def files_of(self, dataset: Dataset) -> DataFiles:
        """Writes them on first use. That can take seconds, for which only this data set's users wait."""
        with self._writing.setdefault(dataset, threading.Lock()):
            if dataset not in self._data:
                files = DataFiles(self.new_path(".npy"), dataset.classes and self.new_path(".npy"))
                weakref.finalize(dataset, remove, files.x_path, files.truth_path)
                try:
                    np.save(files.x_path, dataset.x)
                    if files.truth_path and dataset.classes:
                        np.save(files.truth_path, dataset.classes[0])
                except OSError as error:
                    raise InputError(
                        f"The temporary folder cannot take the data ({error}). Free some disk space."
                    ) from error
                self._data[dataset] = files
            return self._data[dataset]

    def forget(self, run: str) -> None:
        """Has the workers let go of a run's trainers, and with them of its data."""

        def tell_all() -> None:
            for worker in self.pool.workers:
                if worker.warm:
                    with suppress(WorkerError):
                        worker.call(run, jobs.forget, run)

        in_background(tell_all)

    def work(
        self,
        job: Callable[Concatenate[DataFiles, P], Work[T]],
        dataset: Dataset,
        *arguments: P.args,
        **options: P.kwargs,
    ) -> Work[T]:
        """Runs long work in a worker, taking turns with everyone else."""
        key = uuid.uuid4().hex
        with self.pool.lease() as worker:
            worker.call(key, jobs.begin_work, key, partial(job, self.files_of(dataset), *arguments, **options))
            try:
                while True:
                    progress, result = worker.call(key, jobs.continue_work, key)
                    if progress is None:
                        return cast("T", result)
                    yield progress
            finally:
                with suppress(WorkerError):
                    worker.call(key, jobs.end_work, key)


def in_background(action: Callable[[], object]) -> None:
    threading.Thread(target=action, daemon=True).start()


def _shut_down(pool: Pool, mapper: Worker, scratch: Scratch) -> None:
    pool.close()
    mapper.close()
    scratch.close()
