"""A run that is being watched and steered. Commands return at once; a thread carries them out in a worker."""

import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Concatenate, ParamSpec, TypeVar, get_args

from declab.analysis.projection import with_layout
from declab.data.dataset import Dataset
from declab.engine.cookbook import recipe_for, resolved
from declab.errors import InputError
from declab.live.background import Tasks
from declab.live.notes import Focus, Notes
from declab.live.rewind import Waypoint, thinned, usable
from declab.progress import Work
from declab.runs.record import Outcome, RunRecord
from declab.spec.checkpoints import Checkpoint
from declab.spec.history import History
from declab.spec.recipes import Stage, Task
from declab.spec.settings import SPECS, Change, Settings, checked
from declab.spec.snapshots import Array, Snapshot
from declab.workers import jobs
from declab.workers.backend import Backend, in_background
from declab.workers.messages import Position
from declab.workers.pool import Worker

P = ParamSpec("P")
T = TypeVar("T")
_SECONDS_PER_CHECKPOINT = 0.9  # of training, which a branch may have to repeat
_SLOW_TO_ENCODE = 20_000  # samples
_SECONDS_PER_FRAME = 0.08  # at least; small tables would otherwise be over before they are seen


def usual_steps_per_frame(dataset: Dataset, settings: Settings) -> int:
    """For three or more frames a second on one core."""
    return (30 if settings.method == "dec" else 20) if dataset.is_images else 50


class LiveRun:
    def __init__(
        self, backend: Backend, dataset: Dataset, settings: Settings, wanted: Callable[[], bool] = lambda: True
    ) -> None:
        """`wanted` says whether anyone is still there; training pauses when nobody is."""
        self.id = self.family = uuid.uuid4().hex  # runs of one family share their first maps
        self.backend, self.dataset, self.first_settings, self.wanted = backend, dataset, settings, wanted
        self.history = History()
        self.changes: tuple[Change, ...] = ()
        self.waypoints: tuple[Waypoint, ...] = ()
        self.notes, self.focus, self.tasks = Notes(), Focus(), Tasks(wanted)
        self.cursor: int | None = None  # the step that the timeline is scrubbed to
        self.step, self.seconds, self.version = 0, 0.0, 0
        self.branched_at: int | None = None
        self.used = False  # whether anyone trained, named or judged it
        self.steps_per_frame = usual_steps_per_frame(dataset, settings)
        self.playing, self.error = False, ""
        self.seconds_per_step: float | None = None  # by the clock, while playing
        self._pending: dict[str, Any] = {}
        self._scheduled: dict[int, dict[str, Any]] = {}
        self._steps_asked, self._since_checkpoint = 0, 0.0
        self._driving = self._hurry = False
        self._until: int | None = None
        self._worker: Worker | None = None
        self._lock = threading.RLock()
        backend.runs.add(self)

    @classmethod
    def of_record(cls, backend: Backend, record: RunRecord, wanted: Callable[[], bool] = lambda: True) -> "LiveRun":
        run, outcome = cls(backend, record.dataset, record.settings, wanted), record.outcome
        run.history, run.changes, run.used = outcome.history, record.changes, True
        run.notes = Notes(record.names, record.verdicts, record.scan)
        run.step, run.seconds = outcome.checkpoint.step, outcome.seconds
        for checkpoint in filter(None, (outcome.pretrained, outcome.checkpoint)):
            checkpoint.write(path := backend.new_path())
            run.waypoints += (
                Waypoint(path, checkpoint.step, len(checkpoint.changes), checkpoint is outcome.pretrained),
            )
        return run

    @property
    def frame(self) -> Snapshot | None:
        """The frame that the timeline stands on."""
        history = self.history
        return history.frames[history.index_at(self.cursor)] if history.frames else None

    @property
    def has_clusters(self) -> bool:
        """At the timeline's frame."""
        return (frame := self.frame) is not None and frame.q is not None

    @property
    def rewound(self) -> bool:
        return self.cursor is not None

    @property
    def settings(self) -> Settings:
        """Those in force at the timeline's frame, with changes that are still on their way."""
        with self._lock:
            if self.rewound and self.frame:
                return self.first_settings.after(self.changes[: self.frame.n_changes])
            return self.latest_settings

    @property
    def latest_settings(self) -> Settings:
        with self._lock:
            waiting = {name: value for name, value in self._pending.items() if name in SPECS}
            return self.first_settings.after(self.changes).with_values(waiting)

    @property
    def resolved_settings(self) -> Settings:
        return resolved(self.dataset.x.shape, self.settings)

    @property
    def resolved_first_settings(self) -> Settings:
        return resolved(self.dataset.x.shape, self.first_settings)

    @property
    def stop_reason(self) -> str | None:
        return self.history.frames[-1].stop_reason if self.history.frames else None

    @property
    def settled(self) -> bool:
        """Whether every command has been carried out."""
        return not self._driving

    @property
    def sharers(self) -> int:
        """How many runs take turns on this one's worker."""
        return self.backend.pool.sharers(self._worker) if self._worker and self._driving else 0

    def stage_at(self, step: int) -> tuple[Stage, int]:
        """The stage that a step falls in, and how far into it."""
        *earlier, last = recipe_for(self.dataset.x.shape, self.settings).stages
        for stage in earlier:
            if step < stage.steps:
                return stage, step
            step -= stage.steps
        return last, step

    def end_of(self, task: str) -> int:
        """The step at which the recipe's start, warm-up or clustering ends; the start's, if it has no warm-up."""
        stages = recipe_for(self.dataset.x.shape, self.settings).stages
        order = get_args(Task)
        return sum(stage.steps for stage in stages if order.index(stage.task) <= order.index(task))

    def play(self, until: int | None = None, hurry: bool = False) -> None:
        """Pauses by itself at `until`. In a hurry, it makes few frames on the way."""
        with self._lock:
            self._reopen()
            self.playing, self.used, self._until, self._hurry = True, True, until, hurry
            self.wake()

    def pause(self) -> None:
        with self._lock:
            self.playing = False
            self.version += 1

    def step_once(self) -> None:
        with self._lock:
            self._reopen()
            self.playing, self.used = False, True
            self._steps_asked += 1
            self.wake()

    def change(self, name: str, value: Any) -> None:
        with self._lock:
            self._pending[name] = value if name == "centroid" else checked(name, value)
            self.wake()

    def schedule_change(self, step: int, name: str, value: Any) -> None:
        """For a step at which the run will pause."""
        self._scheduled.setdefault(step, {})[name] = value

    def scrub(self, step: int | None) -> None:
        """Moves the timeline to the frame at or before a step. None is its end."""
        with self._lock:
            frames, index = self.history.frames, self.history.index_at(step)
            self.cursor = frames[index].step if index < len(frames) - 1 else None
            self.pause()

    def annotate(self, edit: Callable[[Notes], Notes]) -> None:
        with self._lock:
            self.notes, self.used, self.version = edit(self.notes), True, self.version + 1

    def investigate(self, kind: str, work: Work[T], note: Callable[[Notes, T], Notes], subject: object = None) -> None:
        """Starts long work whose result goes into the run's notes, whichever run is on screen by then."""

        def noted() -> Work[None]:
            result = yield from work
            self.annotate(lambda notes: note(notes, result))

        self.used = True
        self.tasks.launch(kind, noted(), subject)

    def focus_on(self, **parts: Any) -> None:
        with self._lock:
            self.focus, self.version = replace(self.focus, **parts), self.version + 1

    def wake(self) -> None:
        with self._lock:
            self.error, self.version = "", self.version + 1
            if not self._driving:
                self._driving = True
                in_background(self._drive)

    def branch(self) -> "LiveRun":
        """A new run with this one's past, up to the timeline's frame."""
        with self._lock:
            frame = self.frame
            assert frame is not None
            run = self._offshoot(self.first_settings, frame.step, self.changes[: frame.n_changes])
            run.branched_at, run.used = frame.step, True
            return run

    def restarted(self, settings: Settings) -> "LiveRun":
        """A new run with other settings, which keeps as much of this one's pretraining as still applies."""
        with self._lock:
            fresh = LiveRun(self.backend, self.dataset, settings, self.wanted)
            if self.steps_per_frame != usual_steps_per_frame(self.dataset, self.first_settings):  # the user's choice
                fresh.steps_per_frame = self.steps_per_frame
            frame, first = self.frame, replace(settings, noise=self.first_settings.noise)
            if (
                not frame
                or settings.pretraining != "scratch"
                or first.pretraining_only() != self.first_settings.pretraining_only()
            ):
                return fresh
            last = [kept for kept in self.history.frames if kept.q is None and kept.step <= frame.step][-1]
            earlier = tuple(change for change in self.changes if change.step < last.step)
            run = self._offshoot(first, last.step, earlier)
            run._pending = {
                name: getattr(settings, name)
                for name in SPECS
                if getattr(first.after(earlier), name) != getattr(settings, name)
            }
            return run

    def set_layout(self, step: int, xy: Array) -> None:
        with self._lock:
            index = self.history.index_at(step)
            if self.history.frames[index].step == step:  # unless it was thinned out meanwhile
                self.history = self.history.with_frame(index, with_layout(self.history.frames[index], xy))
                self.version += 1

    def ask(
        self, job: Callable[Concatenate[Position, P], T], frame: Snapshot, *arguments: P.args, **options: P.kwargs
    ) -> T:
        """Has a worker answer a question about the run as it was at one of its frames."""
        with self._lock:
            position, _kept_on_disk = self._position(frame.step, frame.n_changes), self.waypoints
        return (self._worker or self.backend.pool.workers[0]).call(self, job, position, *arguments, **options)

    def record(self, frame: Snapshot | None = None) -> RunRecord:
        """The run up to one of its frames; by default, the whole of it."""
        with self._lock:
            frame = frame or self.history.frames[-1]
            history, notes = self.history.until(frame.step), self.notes.at(frame)
            kept, seconds = usable(self.waypoints, frame.step, frame.n_changes), self._seconds_until(frame.step)
        checkpoint, q = self.ask(jobs.state, history.frames[-1])
        pretrained = next(
            (Checkpoint.read(waypoint.path) for waypoint in kept if waypoint.pretrained and waypoint.path.exists()),
            None,
        )
        outcome = Outcome(history, checkpoint, pretrained, q, seconds)
        return RunRecord(self.dataset, self.first_settings, outcome, notes.names, notes.verdicts, notes.scan)

    def wait(self, timeout: float = 120) -> None:
        """Until every command has been carried out."""
        deadline = time.monotonic() + timeout
        while self._driving and time.monotonic() < deadline:
            time.sleep(0.01)

    def _offshoot(self, settings: Settings, step: int, changes: tuple[Change, ...]) -> "LiveRun":
        run = LiveRun(self.backend, self.dataset, settings, self.wanted)
        run.history, run.changes, run.step = self.history.until(step), changes, step
        run.waypoints, run._worker = usable(self.waypoints, step, len(changes)), self._worker
        run.steps_per_frame, run.family, run.seconds = self.steps_per_frame, self.family, self._seconds_until(step)
        run.notes, run.focus = self.notes.at(run.history.frames[-1]), Focus(self.focus.samples)
        return run

    def _seconds_until(self, step: int) -> float:
        return self.seconds * step / max(1, self.step)

    def _reopen(self) -> None:
        """Lets a run that has come to rest train on: past its step limit, or to the next test of tol."""
        if self.stop_reason in ("tol", "step limit"):
            stage, done = self.stage_at(self.step)
            self._pending.setdefault("max_steps", stage.steps if done < stage.steps else done + max(100, done // 2))

    def _position(self, step: int, n_changes: int) -> Position:
        earlier = usable(self.waypoints, step, n_changes)
        data = self.backend.files_of(self.dataset)
        return Position(
            self.id, data, self.first_settings, self.changes[:n_changes], step, earlier[-1].path if earlier else None
        )

    def _next_goal(self) -> int | None:
        """The step at which the next frame is due, or None if there is nothing left to do."""
        self._pending = self._scheduled.pop(self.step, {}) | self._pending
        self.changes += tuple(Change(self.step, name, value) for name, value in self._pending.items())
        self._pending = {}
        last = self.history.frames[-1] if self.history.frames else None
        if last is None or last.n_changes != len(self.changes):
            return self.step
        if last.stop_reason or not self.wanted():
            self.playing, self._steps_asked = False, 0
        if self._steps_asked:
            self._steps_asked -= 1
            return self.step + 1
        if self._until is not None and self.step >= self._until:
            self.playing = False
        if self.playing and not self.rewound:
            due = max(self.step + 1, last.step + (200 if self._hurry else self.steps_per_frame))
            return min(due, self._until or due)
        if self.stage_at(self.step)[0].task == "start" and not last.stop_reason:
            return self.step + 1  # so that a pretrained run opens with its clusters
        return None if last.step == self.step else self.step

    def _drive(self) -> None:
        try:
            with self.backend.worker(self._worker) as self._worker:
                while True:
                    with self._lock:
                        if (goal := self._next_goal()) is None:
                            self._driving, self.version = False, self.version + 1
                            if self.stop_reason in ("tol", "step limit") and len(self.dataset) > _SLOW_TO_ENCODE:
                                in_background(self._prepare_inspection)
                            return
                        position = self._position(self.step, len(self.changes))
                    self._advance(self._worker, position, goal)
        except Exception as error:  # whatever it was, the controls must work again
            with self._lock:
                self.playing, self._driving, self._steps_asked = False, False, 0
                self.error, self.version = str(error) or repr(error), self.version + 1

    def _prepare_inspection(self) -> None:
        """The worker keeps the answer for the Inspect page, which comes next."""
        with suppress(InputError):  # the page will ask again, and show it
            self.ask(jobs.detail, self.history.frames[-1])

    def _advance(self, worker: Worker, position: Position, goal: int) -> None:
        began, path = time.monotonic(), self.backend.new_path()
        due = self._since_checkpoint > _SECONDS_PER_CHECKPOINT
        result = worker.call(self, jobs.advance, position, goal, path, due)
        with self._lock:
            frame, last = result.frame, self.history.frames[-1] if self.history.frames else None
            if frame and last and last.step == frame.step and last.xy is not None:
                frame = with_layout(frame, last.xy)
            self.history = self.history.extended(frame, result.rows, result.baselines)
            self.step, self.seconds = result.step, self.seconds + result.seconds
            self._since_checkpoint = 0.0 if result.checkpointed else self._since_checkpoint + result.seconds
            if result.checkpointed:
                waypoint = Waypoint(path, self.step, len(position.changes), self.stage_at(self.step)[0].task == "start")
                self.waypoints = thinned((*self.waypoints, waypoint), self.backend.checkpoint_allowance())
            self.version += 1
        if self.playing and not self._hurry and (steps := result.step - position.step) > 1:
            time.sleep(max(0.0, began + _SECONDS_PER_FRAME - time.monotonic()))
            pace = (time.monotonic() - began) / steps
            self.seconds_per_step = 0.8 * (self.seconds_per_step or pace) + 0.2 * pace
