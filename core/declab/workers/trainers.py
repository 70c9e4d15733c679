"""A worker's trainers. They stay in memory between jobs, but no job depends on that."""

import time
from dataclasses import dataclass
from pathlib import Path

from declab.engine.observing import take_snapshot
from declab.engine.trainer import Trainer
from declab.progress import Unfinished
from declab.runs.recorder import Recorder
from declab.spec.checkpoints import Checkpoint
from declab.workers.messages import SLICE_SECONDS, Advance, Position

_CATCH_UP_SECONDS = 2.0  # enough to get from any checkpoint of a live run to the next
_MOST_TRAINERS = 20


@dataclass(eq=False)
class _Kept:
    trainer: Trainer
    tape: str
    run: str = ""  # that used it last
    repeated: int = 0  # steps of catching up that are not reported yet


_kept: list[_Kept] = []  # the one used last is last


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
    repeated, _kept[-1].repeated = _kept[-1].repeated, 0
    return Advance(trainer.step_count, frame, *recorder.drain(), seconds, checkpointed, repeated)


def trainer_at(position: Position) -> Trainer:
    kept = _kept_for(position)
    trainer = kept.trainer
    # Without its checkpoint (systems clear old temporary files), the run is rebuilt from the beginning.
    is_behind = trainer.step_count < position.step or not trainer.step_count
    if is_behind and position.checkpoint and position.checkpoint.exists():
        checkpoint = Checkpoint.read(position.checkpoint)
        if checkpoint.step >= trainer.step_count:
            trainer.restore(checkpoint)
    began = time.perf_counter()
    for _ in trainer.run(position.changes, position.step):
        kept.repeated += 1
        if time.perf_counter() - began > _CATCH_UP_SECONDS:
            raise Unfinished
    return trainer


def forget(run: str) -> None:
    _kept[:] = [kept for kept in _kept if kept.run != run]


def _kept_for(position: Position) -> _Kept:
    """The run's own trainer, or an equal run's, whichever is further on. Another's is never given new changes."""
    usable = [
        kept
        for kept in _kept
        if kept.tape == position.tape
        and _can_reach(kept.trainer, position)
        and (kept.run == position.run or tuple(kept.trainer.changes) == position.changes)
    ]
    if usable:
        _kept.remove(found := max(usable, key=lambda kept: kept.trainer.step_count))
    else:
        found = _Kept(Trainer(position.data.x(), position.settings, recipe=position.recipe), position.tape)
    found.run = position.run
    _kept[:] = [*_kept[1 - _MOST_TRAINERS :], found]
    return found


def _can_reach(trainer: Trainer, position: Position) -> bool:
    return trainer.step_count <= position.step and tuple(trainer.changes) == position.changes[: len(trainer.changes)]
