"""What it costs to watch and steer a run, without a browser."""

import json
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median

import numpy as np
from sklearn.manifold import trustworthiness
from threadpoolctl import threadpool_limits

from benchmarks.datasets import dataset
from benchmarks.results import Case, Result
from benchmarks.speed import timed
from declab import Settings, Trainer
from declab.analysis.projection import umap_layout, warm_up
from declab.engine.observing import take_snapshot
from declab.lessons.experiment import Experiment
from declab.lessons.parsing import lesson_files, read_lesson
from declab.live.workspace import Workspace
from declab.methods import METHODS
from declab.serving.board import Board
from declab.serving.feed import Feed
from declab.serving.lesson_board import LessonBoard
from declab.serving.run_boards import TrainBoard
from declab.workers import jobs
from declab.workers.backend import Backend


def cases() -> Iterator[Case]:
    yield Case("map", {}, _map)
    yield from (Case("watching", {"method": method}, partial(_watched, method)) for method in METHODS)
    yield Case("lessons", {}, _lessons)


def _map() -> Result:
    from umap import UMAP

    trainer = Trainer(dataset("mnist-test").x, Settings(pretraining="bundled"))
    codes = [take_snapshot(trainer).z for record in trainer.run() if record.step % 30 == 1]
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warm_up()
        fresh = UMAP(compatibility_layout=True, random_state=0)
        fresh.fit(codes[0][:200])
        layouts, times = [umap_layout(codes[0])], []
        for z in codes[1:]:
            times.append(timed(lambda: layouts.append(umap_layout(z, layouts[-1]))))  # noqa: B023 (called at once)
        seconds = timed(lambda: fresh.fit(codes[-1]))
    late = range(3 * len(layouts) // 4, len(layouts))
    moves = [
        np.median(np.linalg.norm(layouts[i] - layouts[i - 1], axis=1)) / np.sqrt(layouts[i].var(axis=0).sum())
        for i in late
    ]
    return {
        "frame": float(np.mean(times)),
        "fresh": seconds,
        "trust": float(trustworthiness(codes[-1], layouts[-1], n_neighbors=15)),
        "fresh trust": float(trustworthiness(codes[-1], fresh.embedding_, n_neighbors=15)),
        "late move": float(median(moves)),
    }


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
        began, maps = time.perf_counter(), 0
        run.play()
        while not run.stop_reason:
            maps += bool(next(updates).get("map"))
        watched, branches = time.perf_counter() - began, []
        for index in range(5, len(run.history.frames) - 1, 3):
            space.show(run)
            run.scrub(run.history.frames[index].step)
            branches.append(timed(lambda: space.change(run, {"noise": 0.2}).wait()))
    return {
        "unwatched": unwatched,
        "watched": watched,
        "frames_per_second": maps / watched,
        "slowest branch": max(branches),
    }


def _lessons() -> Result:
    firsts, totals = [], []
    with _warm_workspace() as space:
        for path in lesson_files().values():
            began = time.perf_counter()
            experiment = Experiment(read_lesson(path), space)
            updates = _follow(LessonBoard(experiment))
            while '"head"' not in json.dumps(next(updates)):
                pass
            firsts.append(time.perf_counter() - began)
            experiment.play()
            while not experiment.finished:
                next(updates)
            experiment.result()
            totals.append(time.perf_counter() - began)
    return {"slowest first picture": max(firsts), "slowest finish": max(totals), "median finish": median(totals)}
