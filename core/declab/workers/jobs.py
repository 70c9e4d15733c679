"""Everything that the server can ask of a worker, as plain typed functions.

The server imports this module to name a job and never runs one, so each job imports its own heavy code.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from declab.analysis.verdict import Evidence, KEvidence
from declab.progress import Progress, Work
from declab.runs.record import Outcome
from declab.spec.checkpoints import Checkpoint
from declab.spec.settings import Settings
from declab.spec.snapshots import Array, Detail, StepTrace
from declab.workers.messages import SLICE_SECONDS, Advance, DataFiles, Position


def import_torch() -> None:
    import declab.workers.trainers  # noqa: F401


def import_everything() -> None:
    import declab.engine.correcting
    import declab.workers.trainers  # noqa: F401


def forget(run: str) -> None:
    from declab.workers import trainers

    trainers.forget(run)


# Questions about a run at one step.


def advance(position: Position, until: int, checkpoint_path: Path, checkpoint_due: bool) -> Advance:
    from declab.workers import trainers

    return trainers.advance(position, until, checkpoint_path, checkpoint_due)


def detail(position: Position) -> Detail:
    from declab.engine.observing import take_detail
    from declab.workers import trainers

    return take_detail(trainers.trainer_at(position))


def state(position: Position) -> tuple[Checkpoint, Array | None]:
    """The checkpoint, and Q of every sample."""
    from declab.runs import fitting
    from declab.workers import trainers

    trainer = trainers.trainer_at(position)
    return trainer.checkpoint(), fitting.assignments(trainer)


def suggestions(position: Position, count: int) -> Array:
    from declab.engine.spreading import likeness_of, worth_asking
    from declab.workers import trainers

    trainer = trainers.trainer_at(position)
    found: Array = worth_asking(
        likeness_of(trainer.space, trainer.settings.n_clusters), count, trainer.guidance.samples
    )
    return found


def trace(position: Position, sample: int | None) -> StepTrace:
    from declab.engine.tracing import trace_step
    from declab.workers import trainers

    return trace_step(trainers.trainer_at(position), sample)


# Long work on a data set. Only what reports scores reads the true labels.


def train(data: DataFiles, settings: Settings, resume: Outcome | None, until: float) -> Work[Outcome]:
    from declab.runs import fitting

    return fitting.train(data.x(), data.truth(), settings, resume=resume, until=until)


def estimate_seconds(data: DataFiles, settings: Settings) -> Work[float]:
    from declab.runs import fitting

    return fitting.estimate_seconds(data.x(), settings)


def input_kmeans(data: DataFiles, k: int) -> Work[Array]:
    from declab.analysis import baselines

    return baselines.input_kmeans(data.x(), k)


def verdict(data: DataFiles, labels: Array, settings: Settings | None) -> Work[Evidence]:
    from declab.analysis import evidence

    return evidence.gather_evidence(data.x(), labels, settings)


def scan_k(data: DataFiles, z: Array | None, ks: range, seed: int) -> Work[list[KEvidence]]:
    from declab.analysis import evidence

    return evidence.scan_k(data.x(), z, ks, seed)


# Long work runs a slice at a time, so that it takes turns with everyone else's.

_begun: dict[str, Work[Any]] = {}


def begin_work(key: str, work: Callable[[], Work[Any]]) -> None:
    _begun[key] = work()


def continue_work(key: str) -> tuple[Progress | None, Any]:
    """The progress after one more slice of time, or None and the result."""
    began = time.perf_counter()
    try:
        while True:
            progress = next(_begun[key])
            if time.perf_counter() - began > SLICE_SECONDS:
                return progress, None
    except StopIteration as done:
        return None, done.value


def end_work(key: str) -> None:
    _begun.pop(key, None)
