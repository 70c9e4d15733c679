"""A server's visitors. Each is found by a secret that only their browser holds."""

import threading
import time
from dataclasses import dataclass, field
from functools import cache

from declab.lessons.experiment import Experiment, Result
from declab.live.autosave import Autosave
from declab.live.comparison import PageSweep
from declab.live.draft import Draft
from declab.live.run import LiveRun
from declab.live.shared_data import builtin_dataset
from declab.live.sharing import DEFAULT_DATA
from declab.live.workspace import Workspace, opening_settings
from declab.paths import autosave_folder
from declab.workers.backend import Backend

MOST_ABSENT = 40
MEMORY_BYTES = 2_000_000_000
WEIGH_EVERY = 3.0  # seconds


@dataclass
class Visitor:
    """Everything that outlasts a reload of the page."""

    workspace: Workspace
    playground: Workspace  # apart, so that playing there leaves their runs alone
    experiments: dict[str, Experiment] = field(default_factory=dict)  # by lesson
    results: dict[str, Result] = field(default_factory=dict)  # by lesson
    lesson: str | None = None  # the last one that they opened
    draft: Draft | None = None  # the Data page's
    compare_view: str | None = None
    sweep: PageSweep | None = None  # the Compare page's latest
    _example: Workspace | None = None

    @property
    def runs(self) -> list[LiveRun]:
        spaces = filter(None, (self.workspace, self.playground, self._example))
        lessons = (run for experiment in list(self.experiments.values()) for run in experiment.runs.values())
        return [*(run for space in spaces for run in space.runs), *lessons]

    @property
    def may_be_forgotten(self) -> bool:
        return not self.workspace.presence() and not any(run.holds_work for run in self.workspace.runs)

    def shed(self) -> bool:
        """Lets go of one thing that is not on screen, if there is any. A lesson keeps its result."""
        for space in (self.playground, self.workspace):
            if space.spare_runs:
                space.forget(space.spare_runs[0])
                return True
        earlier = [slug for slug in self.experiments if slug != self.lesson]
        return bool(earlier and self.experiments.pop(earlier[0]))

    def example(self) -> Workspace:
        """With a pretrained run on digits, for pages that need clusters before the visitor's own run has any."""
        if self._example is None:
            self._example, dataset = (
                Workspace(self.workspace.backend, self.workspace.presence, 1),
                builtin_dataset(DEFAULT_DATA, (), 2000),
            )
            self._example.start(dataset, opening_settings(dataset, {"method": self.workspace.run.settings.method}))
        return self._example


class Visitors:
    def __init__(self, backend: Backend) -> None:
        self.backend, self.autosave = backend, Autosave(autosave_folder())
        self._by_secret: dict[str, Visitor] = {}
        self._lock, self._next_weighing = threading.Lock(), 0.0

    def find(self, secret: str) -> Visitor:
        """A new one, if the secret is not known."""
        with self._lock:
            if secret not in self._by_secret:
                space = Workspace(self.backend)
                self._by_secret[secret] = Visitor(space, Workspace(self.backend, space.presence, most_runs=4))
            visitor = self._by_secret[secret]
            visitor.workspace.presence.note()
            self._make_room()
            return visitor

    def _make_room(self) -> None:
        """Forgets the visitors who left longest ago and then, while memory is short, whatever is missed least."""
        absent = [secret for secret, visitor in self._by_secret.items() if visitor.may_be_forgotten]
        absent.sort(key=lambda secret: -self._by_secret[secret].workspace.presence.last_seen)
        while len(absent) > MOST_ABSENT:
            del self._by_secret[absent.pop()]
        if time.monotonic() < self._next_weighing:
            return
        while weight(list(self._by_secret.values())) > MEMORY_BYTES:
            if absent:
                del self._by_secret[absent.pop()]
            elif not any(
                visitor.shed() for visitor in sorted(self._by_secret.values(), key=lambda each: -weight([each]))
            ):
                break
        self._next_weighing = time.monotonic() + WEIGH_EVERY


def weight(visitors: list[Visitor]) -> int:
    """The bytes of their runs' frames and data. What several runs share counts once."""
    runs = [run for visitor in visitors for run in visitor.runs]
    frames = {id(frame.z): frame for run in runs for frame in run.history.frames}
    return sum(frame.nbytes for frame in frames.values()) + sum(data.nbytes for data in {run.dataset for run in runs})


_creation = threading.Lock()


def visitors() -> Visitors:
    """This server's. The first call starts its workers."""
    with _creation:
        return _visitors()


@cache
def _visitors() -> Visitors:
    backend = Backend()
    backend.warm_up()
    return Visitors(backend)
