"""What a worker can be asked to do. Trainers stay warm between jobs, but no job depends on that."""

import pkgutil
import time
from collections import OrderedDict
from pathlib import Path
from typing import Any

from declab.engine.checkpoints import Checkpoint
from declab.engine.snapshots import Array, Detail, StepTrace
from declab.engine.tracing import trace_step
from declab.engine.trainer import Trainer
from declab.engine.watching import take_detail, take_snapshot
from declab.runs.fitting import assignments
from declab.runs.messages import Advance, DataFiles, Position
from declab.runs.recorder import Recorder
from declab.runs.tasks import Progress, Unfinished, Work

_SLICE = 0.35  # seconds that one job may keep a worker
_CATCH_UP_SLICE = 2.0  # enough to get from any checkpoint of a live run to the next
_WARM_TRAINERS = 20
_trainers: OrderedDict[str, tuple[Trainer, Array | None]] = OrderedDict()
_works: dict[str, Work[Any]] = {}
_last_detail: tuple[object, Detail] | None = None


def warm_up() -> None:
    """Importing this module is the slow part."""


def advance(position: Position, until: int, checkpoint_path: Path, checkpoint_due: bool) -> Advance:
    """Trains towards a step. The end of a stage always gets a frame, and the end of a phase a checkpoint."""
    trainer, truth = _trainer_at(position)
    recorder, began, stage = Recorder(trainer, truth), time.perf_counter(), trainer.stage
    out_of_time = False
    for record in trainer.run(position.changes, until):
        recorder.note(record)
        if trainer.stage_step == 0:
            break
        if out_of_time := time.perf_counter() - began > _SLICE and record.step < until and not trainer.stop_reason:
            break
    seconds = time.perf_counter() - began
    checkpointed = checkpoint_due or trainer.stage.phase != stage.phase or stage.task == "start"
    if checkpointed := checkpointed or (trainer.stop_reason is not None and trainer.step_count > position.step):
        try:
            trainer.checkpoint().write(checkpoint_path)
        except OSError:  # a full disk makes rewinding slower, and must not end the run
            checkpoint_path.unlink(missing_ok=True)
            checkpointed = False
    frame = None if out_of_time else take_snapshot(trainer)
    return Advance(trainer.step_count, frame, *recorder.drain(), seconds, checkpointed)


def detail(position: Position) -> Detail:
    global _last_detail
    moment = position.run, position.step, position.changes
    if _last_detail is None or _last_detail[0] != moment:
        _last_detail = moment, take_detail(_trainer_at(position)[0])
    return _last_detail[1]


def state(position: Position) -> tuple[Checkpoint, Array | None]:
    trainer = _trainer_at(position)[0]
    return trainer.checkpoint(), assignments(trainer)


def pretrained_codes(position: Position) -> Array:
    z = _trainer_at(position)[0].pretrained_z
    assert z is not None
    return z.cpu().numpy()


def trace(position: Position, sample: int | None) -> StepTrace:
    return trace_step(_trainer_at(position)[0], sample)


def begin_work(key: str, function: str, data: DataFiles, arguments: tuple[Any, ...]) -> None:
    _works[key] = pkgutil.resolve_name(function)(*data.load(), *arguments)


def continue_work(key: str) -> tuple[Progress | None, Any]:
    """The progress after one more slice of time, or None and the result."""
    began = time.perf_counter()
    try:
        while True:
            progress = next(_works[key])
            if time.perf_counter() - began > _SLICE:
                return progress, None
    except StopIteration as done:
        return None, done.value


def end_work(key: str) -> None:
    _works.pop(key, None)


def _trainer_at(position: Position) -> tuple[Trainer, Array | None]:
    trainer, truth = _trainers.pop(position.run, (None, None))
    usable = trainer is not None and trainer.step_count <= position.step
    usable = usable and trainer is not None and tuple(trainer.changes) == position.changes[: len(trainer.changes)]
    if trainer is None or not usable:
        x, truth = position.data.load()
        trainer = Trainer(x, position.settings)
    # Without its checkpoint (systems clear old temporary files), the run is rebuilt from the beginning.
    if position.checkpoint and position.checkpoint.exists() and (trainer.step_count < position.step or not usable):
        checkpoint = Checkpoint.read(position.checkpoint)
        if checkpoint.step >= trainer.step_count:
            trainer.restore(checkpoint)
    _trainers[position.run] = trainer, truth
    while len(_trainers) > _WARM_TRAINERS:
        _trainers.popitem(last=False)
    began = time.perf_counter()
    for _ in trainer.run(position.changes, position.step):
        if time.perf_counter() - began > _CATCH_UP_SLICE:
            raise Unfinished
    return trainer, truth
