"""A worker's trainers. They stay in memory between jobs, but no job depends on that."""

import time
from collections import OrderedDict
from pathlib import Path

from declab.engine.observing import take_snapshot
from declab.engine.trainer import Trainer
from declab.progress import Unfinished
from declab.runs.recorder import Recorder
from declab.spec.checkpoints import Checkpoint
from declab.workers.messages import SLICE_SECONDS, Advance, Position

_CATCH_UP_SECONDS = 2.0  # enough to get from any checkpoint of a live run to the next
_MOST_TRAINERS = 20
_trainers: OrderedDict[str, Trainer] = OrderedDict()


def advance(position: Position, until: int, checkpoint_path: Path, checkpoint_due: bool) -> Advance:
    """Trains towards a step. The end of a stage always gets a frame, and the end of a phase a checkpoint."""
    trainer = trainer_at(position)
    recorder, began, stage = Recorder(trainer, position.data.truth()), time.perf_counter(), trainer.stage
    out_of_time = False
    for record in trainer.run(position.changes, until):
        recorder.note(record)
        if trainer.stage_step == 0:
            break
        out_of_time = time.perf_counter() - began > SLICE_SECONDS and record.step < until and not trainer.stop_reason
        if out_of_time:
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


def trainer_at(position: Position) -> Trainer:
    trainer = _trainers.pop(position.run, None)
    if trainer is None or not _can_reach(trainer, position):
        trainer = Trainer(position.data.x(), position.settings, recipe=position.recipe)
    # Without its checkpoint (systems clear old temporary files), the run is rebuilt from the beginning.
    is_behind = trainer.step_count < position.step or not trainer.step_count
    if is_behind and position.checkpoint and position.checkpoint.exists():
        checkpoint = Checkpoint.read(position.checkpoint)
        if checkpoint.step >= trainer.step_count:
            trainer.restore(checkpoint)
    _trainers[position.run] = trainer
    while len(_trainers) > _MOST_TRAINERS:
        _trainers.popitem(last=False)
    began = time.perf_counter()
    for _ in trainer.run(position.changes, position.step):
        if time.perf_counter() - began > _CATCH_UP_SECONDS:
            raise Unfinished
    return trainer


def _can_reach(trainer: Trainer, position: Position) -> bool:
    return trainer.step_count <= position.step and tuple(trainer.changes) == position.changes[: len(trainer.changes)]
