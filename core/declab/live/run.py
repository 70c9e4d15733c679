"""A run that is being watched and steered. Commands return at once; a thread carries them out in a worker."""

import threading
import time
import uuid
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, Concatenate, ParamSpec, TypeVar, get_args

from declab.analysis.projection import with_layout
from declab.data.dataset import Dataset
from declab.errors import InputError
from declab.live.background import Tasks
from declab.live.notes import Focus, Notes
from declab.live.rewind import Waypoint
from declab.live.state import Failed, Past, Paused, Playing, RunState, Stepping
from declab.live.survey import Survey
from declab.live.tape import Stretch, Tape
from declab.methods import is_current, recipe_for
from declab.progress import Work
from declab.runs.record import Outcome, RunRecord
from declab.spec.checkpoints import Checkpoint
from declab.spec.guidance import Guidance
from declab.spec.history import History
from declab.spec.recipes import Recipe, Stage, Task
from declab.spec.settings import CORRECTIONS, Change, Settings, change_value
from declab.spec.snapshots import Array, Snapshot
from declab.workers import jobs
from declab.workers.backend import Backend, in_background
from declab.workers.messages import Position
from declab.workers.pool import JobError, Worker

P = ParamSpec("P")
T = TypeVar("T")
_SECONDS_PER_WAYPOINT = 0.9  # of training, which a branch may have to repeat
_SLOW_TO_ENCODE = 20_000  # samples
_SECONDS_PER_FRAME = 0.08  # at least; small tables would otherwise be over before they are seen


class LiveRun:
    """Only its own commands replace `state`, under its lock."""

    def __init__(
        self,
        backend: Backend,
        dataset: Dataset,
        settings: Settings,
        wanted: Callable[[], bool] = lambda: True,
        recipe: Recipe | None = None,
    ) -> None:
        """`wanted` says whether anyone is still there; training pauses when nobody is. `recipe` is a saved run's."""
        self.id = self.family = uuid.uuid4().hex  # runs of one family share their first maps
        self.branched_at: int | None = None
        self.backend, self.dataset, self.first_settings, self.wanted = backend, dataset, settings, wanted
        self.recipe, self.tasks = recipe or recipe_for(dataset.x.shape, settings), Tasks(wanted)
        self._state = RunState()
        self.survey: Survey | None = None  # the latest
        self.tape = Tape.of(backend, dataset, settings, self.recipe)
        self.release = weakref.finalize(self, backend.forget, self.id)
        self.release.atexit = False
        self._worker: Worker | None = None  # the one that holds its trainer
        self._lock = threading.RLock()
        backend.runs.add(self)

    @classmethod
    def of_record(cls, backend: Backend, record: RunRecord, wanted: Callable[[], bool] = lambda: True) -> "LiveRun":
        outcome, waypoints = record.outcome, []
        for checkpoint in filter(None, (outcome.pretrained, outcome.checkpoint)):
            checkpoint.write(path := backend.new_path())
            waypoints.append(Waypoint(path, checkpoint.step, len(checkpoint.changes), checkpoint is outcome.pretrained))
        past = Past(outcome.history, record.changes, tuple(waypoints), outcome.checkpoint.step, outcome.seconds)
        run = cls(backend, record.dataset, record.settings, wanted, outcome.recipe)
        run._update(past=past, notes=Notes(record.names, record.verdicts, record.scan), used=True)
        return run

    # Reading

    @property
    def state(self) -> RunState:
        return self._state

    @property
    def history(self) -> History:
        return self._state.past.history

    @property
    def changes(self) -> tuple[Change, ...]:
        return self._state.past.changes

    @property
    def step(self) -> int:
        return self._state.past.step

    @property
    def frame(self) -> Snapshot | None:
        return self._state.frame

    @property
    def has_clusters(self) -> bool:
        """At the timeline's frame."""
        return (frame := self.frame) is not None and frame.q is not None

    @property
    def rewound(self) -> bool:
        return self._state.cursor is not None

    @property
    def playing(self) -> bool:
        return isinstance(self._state.mode, Playing)

    @property
    def error(self) -> str:
        return mode.message if isinstance(mode := self._state.mode, Failed) else ""

    @property
    def stop_reason(self) -> str | None:
        return frames[-1].stop_reason if (frames := self.history.frames) else None

    @property
    def changes_in_force(self) -> tuple[Change, ...]:
        """At the timeline's frame, with those that are still on their way."""
        state = self._state
        if state.cursor is not None and state.frame:
            return state.past.changes[: state.frame.n_changes]
        return _with_asked(state)

    @property
    def settings(self) -> Settings:
        return self.first_settings.after(self.changes_in_force)

    @property
    def settings_anew(self) -> Settings:
        """For a run that starts again: as many clusters as are in use, and the step limit that it first had."""
        k = len(self.guidance.in_use(self.settings.n_clusters))
        return self.settings.with_values({"n_clusters": k, "max_steps": self.first_settings.max_steps})

    @property
    def latest_settings(self) -> Settings:
        return self.first_settings.after(_with_asked(self._state))

    @property
    def guidance(self) -> Guidance:
        """With corrections that are still on their way."""
        return Guidance.of(self.changes_in_force)

    @property
    def holds_work(self) -> bool:
        """Whether a person has named or corrected its clusters."""
        return bool(self._state.notes.names) or any(change.is_correction for change in _with_asked(self._state))

    @property
    def has_current_recipe(self) -> bool:
        return is_current(self.recipe, self.dataset.x.shape, self.first_settings)

    @property
    def place(self) -> int:
        """In the queue for a worker; 0 unless it is waiting."""
        return self.backend.line.place(self.id)

    def stage_at(self, step: int) -> tuple[Stage, int]:
        """The stage that a step falls in, and how far into it."""
        *earlier, last = self.recipe.stages_under(self.settings, self.changes)
        for stage in earlier:
            if step < stage.steps:
                return stage, step
            step -= stage.steps
        return last, step

    def end_of(self, task: str) -> int:
        """The step at which the recipe's start, warm-up or clustering ends; the start's, if it has no warm-up."""
        order, stages = get_args(Task), self.recipe.stages_under(self.settings)
        return sum(stage.steps for stage in stages if order.index(stage.task) <= order.index(task))

    def ask(
        self, job: Callable[Concatenate[Position, P], T], frame: Snapshot, *arguments: P.args, **options: P.kwargs
    ) -> T:
        """Has a worker answer a question about the run as it was at one of its frames."""
        past = self._state.past.until(frame.step, frame.n_changes)  # which keeps its waypoints on disk
        worker = self._worker or self.backend.pool.workers[0]
        return worker.call(self, job, self._position(past, past.changes), *arguments, **options)

    def surveyed(self, frame: Snapshot) -> Survey:
        """Every sample at one of its frames. A worker must encode them all."""
        if not (self.survey and self.survey.is_of(frame)):
            self.survey = Survey.of(frame, self.ask(jobs.detail, frame))
        return self.survey

    def record(self, frame: Snapshot | None = None) -> RunRecord:
        """The run up to one of its frames; by default, the whole of it."""
        state = self._state
        frame = frame or state.past.history.frames[-1]
        past, notes = state.past.until(frame.step, frame.n_changes), state.notes.at(frame)
        checkpoint, q = self.ask(jobs.state, past.history.frames[-1])
        kept = (Checkpoint.read(point.path) for point in past.waypoints if point.pretrained and point.path.exists())
        outcome = Outcome(self.recipe, past.history, checkpoint, next(kept, None), q, past.seconds)
        return RunRecord(self.dataset, self.first_settings, outcome, notes.names, notes.verdicts, notes.scan)

    def wait(self, timeout: float = 120, changes_only: bool = False) -> None:
        """Until every command has been carried out or, with `changes_only`, every change."""
        deadline = time.monotonic() + timeout
        while not self._state.settled and (self._state.asked or not changes_only) and time.monotonic() < deadline:
            time.sleep(0.01)

    # Commands

    def play(self, until: int | None = None, hurry: bool = False) -> None:
        self._train(Playing(until, hurry))

    def step_once(self) -> None:
        with self._lock:
            self._train(Stepping(1 + (mode.steps_left if isinstance(mode := self._state.mode, Stepping) else 0)))

    def pause(self) -> None:
        with self._lock:
            if self.playing:
                self._update(mode=Paused())

    def change(self, name: str, value: Any) -> None:
        with self._lock:
            self._update(asked=(*self._state.asked, (name, change_value(name, value))))
            self.wake()

    def correct(self, name: str, value: Sequence[int]) -> None:
        """Training goes on from a correction."""
        with self._lock:
            if not self.has_clusters or self.stop_reason == "divergence":
                raise InputError("This run has no clusters to correct.")
            change = Change(self.step, name, change_value(name, value))
            self.guidance.check(change, len(self.dataset), self.settings.n_clusters)
            self._update(mode=Playing(), used=True)
            self.change(name, value)

    def catch_up(self, changes: Sequence[Change]) -> None:
        """Takes on a longer list of its own changes. The worker trains up to the last of them again."""
        if len(changes) > len(self.changes):
            self._update(past=replace(self._state.past, changes=tuple(changes), step=changes[-1].step))

    def schedule(self, step: int, values: Mapping[str, Any]) -> None:
        """Changes for a step at which the run will pause."""
        with self._lock:
            self._update(scheduled={**self._state.scheduled, step: values})

    def scrub(self, step: int | None) -> None:
        """Moves the timeline to the frame at or before a step. None is its end."""
        with self._lock:
            frames, index = self.history.frames, self.history.index_at(step)
            self._update(cursor=frames[index].step if index < len(frames) - 1 else None)
            self.pause()

    def set_pace(self, steps_per_frame: int) -> None:
        self._update(steps_per_frame=max(1, steps_per_frame))

    def annotate(self, edit: Callable[[Notes], Notes]) -> None:
        with self._lock:
            self._update(notes=edit(self._state.notes), used=True)

    def investigate(self, kind: str, work: Work[T], note: Callable[[Notes, T], Notes], subject: object = None) -> None:
        """Starts long work whose result goes into the run's notes, whichever run is on screen by then."""

        def noted() -> Work[None]:
            result = yield from work
            self.annotate(lambda notes: note(notes, result))

        self._update(used=True)
        self.tasks.launch(kind, noted(), subject)

    def focus_on(self, **parts: Any) -> None:
        with self._lock:
            self._update(focus=replace(self._state.focus, **parts))

    def set_layout(self, step: int, xy: Array) -> None:
        with self._lock:
            history, index = self.history, self.history.index_at(step)
            if history.frames[index].step == step:  # unless it was thinned out meanwhile
                history = history.with_frame(index, with_layout(history.frames[index], xy))
                self._update(past=replace(self._state.past, history=history))

    def wake(self) -> None:
        """Sets the thread going, if it has come to rest."""
        with self._lock:
            if self._state.settled:
                self._update(settled=False, mode=Paused() if self.error else self._state.mode)
                in_background(self._drive)

    def inherit(self, parent: "LiveRun", past: Past) -> None:
        """Takes on a part of another run's past. `live.branching` says which."""
        state = parent.state
        self.family, self._worker, self.survey = (
            parent.family,
            parent._worker,
            parent.survey and parent.survey.outdated(),
        )
        notes = state.notes.at(past.history.frames[-1])
        self._update(past=past, notes=notes, focus=Focus(state.focus.samples), steps_per_frame=state.steps_per_frame)

    # Carrying commands out

    def _update(self, **parts: Any) -> None:
        with self._lock:
            self._state = replace(self._state, version=self._state.version + 1, **parts)

    def _train(self, mode: Playing | Stepping) -> None:
        """A run that has come to rest trains on: past its step limit, or to the next test of tol."""
        with self._lock:
            self._update(mode=mode, used=True)
            if self.stop_reason in ("tol", "step limit") and "max_steps" not in dict(self._state.asked):
                stage, done = self.stage_at(self.step)
                self.change("max_steps", stage.steps if done < stage.steps else done + max(100, done // 2))
            self.wake()

    def _position(self, past: Past, changes: tuple[Change, ...]) -> Position:
        data, checkpoint = self.backend.files_of(self.dataset), past.waypoints[-1].path if past.waypoints else None
        return Position(self.id, self.tape.id, data, self.first_settings, self.recipe, changes, past.step, checkpoint)

    def _drive(self) -> None:
        began = self.step
        try:
            while self._work_until_queued():
                time.sleep(0.05)
        except Exception as error:  # whatever it was, the controls must work again
            with self._lock:
                asked = () if isinstance(error, JobError) else self._state.asked  # a crash is no refusal
                self.backend.line.leave(self.id)
                self._update(mode=Failed(str(error) or repr(error)), asked=asked, settled=True)
            return
        if self.step > began + 1 and self.has_clusters and len(self.dataset) > _SLOW_TO_ENCODE and self.wanted():
            with suppress(InputError):  # Inspect often comes next
                self.surveyed(self.history.frames[-1])

    def _work_until_queued(self) -> bool:
        """Returns whether there is more to do. It holds a worker from its first job that no equal run has done."""
        with ExitStack() as stack:
            worker: Worker | None = None

            def lease(changes: tuple[Change, ...]) -> Worker:
                nonlocal worker
                worker = worker or stack.enter_context(self.backend.pool.lease(self._worker, (self.tape, changes)))
                return worker

            while True:
                with self._lock:
                    state, goal = self._state.next_job(self.wanted(), self.stage_at(self.step)[0].task == "start")
                    self._state = replace(
                        state, version=state.version + (goal is None or state.mode != self._state.mode)
                    )
                    if not isinstance(state.mode, Playing):
                        self.backend.line.leave(self.id)
                if goal is None:
                    return False
                stretch = state.past.step, _with_asked(state), goal
                is_costly = (
                    isinstance(state.mode, Playing) and goal > state.past.step and stretch not in self.tape.stretches
                )
                if is_costly and self.backend.line.enter(self.id, self.wanted, (self.tape, self.changes)):
                    return True
                self._advance(state, stretch, lease)

    def _advance(
        self,
        before: RunState,
        stretch: tuple[int, tuple[Change, ...], int],
        lease: Callable[[tuple[Change, ...]], Worker],
    ) -> None:
        (_, changes, goal), began, own = stretch, time.monotonic(), list[Waypoint]()

        def compute() -> Stretch:
            self._worker, path = lease(changes), self.backend.new_path()
            # A run that comes to rest or changes may wait long, and lose its trainer meanwhile.
            due = before.past.seconds_since_waypoint > (_SECONDS_PER_WAYPOINT if goal > before.past.step else 0.2)
            result = self._worker.call(self, jobs.advance, self._position(before.past, changes), goal, path, due)
            if result.checkpointed:
                own.append(Waypoint(path, result.step, len(changes), result.step == self.recipe.start_step))
            return result, weakref.ref(own[0]) if own else None

        result, checkpoint = self.tape.stretches.get(stretch, compute)
        waypoint, steps = checkpoint() if checkpoint else None, result.step - before.past.step
        with self._lock:
            past = self._state.past.after(result, changes, waypoint, self.backend.checkpoint_allowance())
            self._update(past=past, asked=self._state.asked[len(before.asked) :])
        if isinstance(before.mode, Playing) and not before.mode.hurry and steps > 1:
            # What an equal run has computed already is still watched at about its own speed.
            time.sleep(
                max(
                    0.0,
                    began
                    + max(_SECONDS_PER_FRAME * (result.frame is not None), 0.7 * result.seconds)
                    - time.monotonic(),
                )
            )
            pace = (time.monotonic() - began) / steps
            with self._lock:  # not worth a redraw of its own
                self._state = replace(
                    self._state, seconds_per_step=0.8 * (before.seconds_per_step or pace) + 0.2 * pace
                )


def _with_asked(state: RunState) -> tuple[Change, ...]:
    """The run's changes once the asked ones are accepted. Of several values for a setting, the last counts."""
    asked = {index if name in CORRECTIONS else name: (name, value) for index, (name, value) in enumerate(state.asked)}
    return *state.past.changes, *(Change(state.past.step, name, value) for name, value in asked.values())
