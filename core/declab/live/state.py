"""The state of a live run. It is immutable, so that anyone can read it without a lock."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from declab.analysis.projection import with_layout
from declab.live.notes import Focus, Notes
from declab.live.rewind import Waypoint, thinned, usable
from declab.spec.history import History
from declab.spec.settings import Change
from declab.spec.snapshots import Snapshot
from declab.workers.messages import Advance

_STEPS_PER_HURRIED_FRAME = 200


@dataclass(frozen=True)
class Paused:
    pass


@dataclass(frozen=True)
class Playing:
    until: int | None = None  # the step at which it pauses by itself
    hurry: bool = False  # whether it makes few frames on the way


@dataclass(frozen=True)
class Stepping:
    steps_left: int


@dataclass(frozen=True)
class Failed:
    """Any command makes it try again."""

    message: str


Mode = Paused | Playing | Stepping | Failed


@dataclass(frozen=True)
class Past:
    """What the workers have done so far."""

    history: History = field(default_factory=History)
    changes: tuple[Change, ...] = ()
    waypoints: tuple[Waypoint, ...] = ()
    step: int = 0
    seconds: float = 0.0  # of training
    seconds_since_waypoint: float = 0.0
    repeated: int = 0  # steps that were trained again

    def after(self, result: Advance, changes: tuple[Change, ...], waypoint: Waypoint | None, room: float) -> "Past":
        """`room` is for its checkpoints on disk."""
        frame, last = result.frame, self.history.frames[-1] if self.history.frames else None
        if frame and last and last.step == frame.step and last.xy is not None:
            frame = with_layout(frame, last.xy)
        return Past(
            self.history.extended(frame, result.rows, result.baselines),
            changes,
            thinned((*self.waypoints, waypoint), room) if waypoint else self.waypoints,
            result.step,
            self.seconds + result.seconds,
            0.0 if waypoint else self.seconds_since_waypoint + result.seconds,
            self.repeated + result.repeated,
        )

    def until(self, step: int, n_changes: int) -> "Past":
        waypoints, seconds = usable(self.waypoints, step, n_changes), self.seconds * step / max(1, self.step)
        return Past(self.history.until(step), self.changes[:n_changes], waypoints, step, seconds)


@dataclass(frozen=True)
class RunState:
    steps_per_frame: int = 40  # two or more frames a second on one core, between which the map glides
    past: Past = field(default_factory=Past)
    mode: Mode = field(default_factory=Paused)
    asked: tuple[tuple[str, Any], ...] = ()  # changes that no worker has accepted yet
    scheduled: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)  # changes to ask for at later steps
    cursor: int | None = None  # the step that the timeline is scrubbed to; None is its end
    notes: Notes = field(default_factory=Notes)
    focus: Focus = field(default_factory=Focus)
    used: bool = False  # whether anyone trained, named or judged the run
    settled: bool = True  # whether every command has been carried out
    seconds_per_step: float | None = None  # by the clock, while playing
    version: int = 0

    @property
    def frame(self) -> Snapshot | None:
        """The frame that the timeline stands on."""
        history = self.past.history
        return history.frames[history.index_at(self.cursor)] if history.frames else None

    def next_job(self, wanted: bool, start_is_next: bool) -> tuple["RunState", int | None]:
        """The state once the next job is under way, and the step that it trains to; None if there is nothing to do."""
        step, mode, frames = self.past.step, self.mode, self.past.history.frames
        if step in self.scheduled:
            later = {due: values for due, values in self.scheduled.items() if due != step}
            return replace(self, asked=(*self.scheduled[step].items(), *self.asked), scheduled=later), step
        if self.asked or not frames or frames[-1].n_changes != len(self.past.changes):
            return self, step
        last = frames[-1]
        match mode if wanted and not last.stop_reason else Paused():
            case Stepping(steps_left):
                return replace(self, mode=Stepping(steps_left - 1) if steps_left > 1 else Paused()), step + 1
            case Playing(until, hurry) if self.cursor is None and (until is None or step < until):
                pace = _STEPS_PER_HURRIED_FRAME if hurry else self.steps_per_frame
                due = (step // pace + 1) * pace  # the same steps for equal runs, wherever they paused
                return self, min(due, until or due)
        paused = replace(self, mode=Paused())
        if start_is_next and not last.stop_reason:  # so that a pretrained run opens with its clusters
            return paused, step + 1
        return (replace(paused, settled=True), None) if last.step == step else (paused, step)
