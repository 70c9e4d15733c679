"""Training from start to finish with nobody steering: the command line, sweeps and scripts."""

import math
import time
from collections.abc import Sequence
from typing import Any

from declab.data.dataset import Dataset
from declab.engine.observing import take_detail, take_snapshot
from declab.engine.trainer import Trainer
from declab.methods import recipe_for
from declab.progress import Progress, Work, finish, with_bar
from declab.runs.pins import Pins, pins_for
from declab.runs.record import Outcome, RunRecord
from declab.runs.recorder import Recorder
from declab.spec.history import History
from declab.spec.settings import Change, Settings
from declab.spec.snapshots import Array

_FRAMES_PER_STAGE = {"layer": 1, "autoencoder": 10, "start": 1, "warm-up": 4, "clustering": 24}


def fit(
    dataset: Dataset,
    settings: Settings,
    changes: Sequence[Change] = (),
    until: float = math.inf,
    device: str = "auto",
    *,
    pins: Any = None,
    progress: bool = False,
) -> RunRecord:
    """Trains until the run stops, or for `until` steps, making each change at its step.

    `pins` has a group for each sample, or -1 where it is not known. `progress` shows a bar.
    """
    pinned = Pins([], {}) if pins is None else pins_for(dataset, settings, pins)
    changes = sorted([*pinned.changes, *changes], key=lambda change: change.step)
    work = train(dataset.x, dataset.classes and dataset.classes[0], settings, device, changes=changes, until=until)
    return RunRecord(dataset, settings, (with_bar if progress else finish)(work), pinned.names)


def train(
    x: Array,
    truth: Array | None,
    settings: Settings,
    device: str = "auto",
    resume: Outcome | None = None,
    changes: Sequence[Change] = (),
    until: float = math.inf,
) -> Work[Outcome]:
    """`resume` is an earlier outcome of this run, or a pretraining that it shares."""
    began = time.perf_counter()
    trainer = Trainer(x, settings, device)
    if resume:
        trainer.restore(resume.checkpoint)
    history = resume.history if resume else History((take_snapshot(trainer),))
    recorder, pretrained = Recorder(trainer, truth), resume.pretrained if resume else None
    if trainer.stage.task == "start":  # bundled weights, which a later release may replace
        pretrained = trainer.checkpoint()
    for record in trainer.run(changes, until):
        recorder.note(record)
        if record.stage.phase == "pretraining" and trainer.stage.task == "start":
            pretrained = trainer.checkpoint()
        if trainer.stage_step % math.ceil(record.stage.steps / _FRAMES_PER_STAGE[record.stage.task]) == 0:
            history = history.extended(take_snapshot(trainer), *recorder.drain())
        yield Progress(trainer.step_count / trainer.total_steps, trainer.stage.title)
    history = history.extended(take_snapshot(trainer), *recorder.drain())
    seconds = time.perf_counter() - began + (resume.seconds if resume else 0)
    return Outcome(trainer.recipe, history, trainer.checkpoint(), pretrained, assignments(trainer), seconds)


def estimate_seconds(x: Array, settings: Settings) -> Work[float]:
    """The time for all of a recipe's steps, from timing the last few of each stage."""
    trainer, total = Trainer(x[: max(512, settings.n_clusters)], settings.with_values({"tol": 0})), 0.0
    for stage in recipe_for(x.shape, settings).stages_under(settings):
        times: list[float] = []
        trainer.stage_step = max(0, trainer.stage.steps - 5)
        while not trainer.stop_reason and (not times or trainer.stage_step):
            began = time.perf_counter()
            trainer.step()
            times.append(time.perf_counter() - began)
        total += stage.steps * min(times, default=0)
        yield Progress(0.0, "timing")
    return total


def assignments(trainer: Trainer) -> Array | None:
    """Q of every sample, unless there are no clusters to speak of."""
    return None if trainer.p is None or trainer.stop_reason == "divergence" else take_detail(trainer).q
