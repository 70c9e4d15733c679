"""What it costs to watch a run, without a browser."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from benchmarks.datasets import dataset
from benchmarks.results import Case, Result
from benchmarks.speed import timed
from declab import Settings, Trainer
from declab.live.workspace import Workspace
from declab.methods import METHODS
from declab.serving.board import Board
from declab.serving.feed import Feed
from declab.serving.run_boards import TrainBoard
from declab.workers import jobs
from declab.workers.backend import Backend


def cases() -> Iterator[Case]:
    yield from (Case("watching", {"method": method}, partial(_watched, method)) for method in METHODS)


@contextmanager
def _warm_workspace() -> Iterator[Workspace]:
    backend = Backend()
    try:
        backend.warm_up()
        while not backend.umap_ready:
            time.sleep(0.1)
        for worker in backend.pool.workers:
            worker.call(None, jobs.import_everything)
        space = Workspace(backend)
        space.presence.note(+1)
        yield space
    finally:
        backend.close()


def _follow(board: Board) -> Iterator[dict[str, object]]:
    """The panels of each update, fetched as a browser would."""
    feed = Feed(board)
    while True:
        if feed.has_news:
            yield json.loads(feed.news())["panels"]
        else:
            time.sleep(0.02)
            yield {}


def _watched(method: str) -> Result:
    data, settings = dataset("mnist-test"), Settings(method=method, pretraining="bundled", max_steps=1500, tol=0)
    trainer = Trainer(data.x, settings)
    trainer.step()
    unwatched = timed(lambda: list(trainer.run()))
    with _warm_workspace() as space:
        run, updates = space.start(data, settings), _follow(TrainBoard(space))
        while not (run.state.settled and run.frame and run.frame.xy is not None):
            next(updates)
        began = time.perf_counter()
        run.play()
        while not run.stop_reason:
            next(updates)
        return {"unwatched": unwatched, "watched": time.perf_counter() - began}
