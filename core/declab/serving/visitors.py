"""A server's visitors. Each is found by a secret that only their browser holds."""

import threading
from dataclasses import dataclass, field
from functools import cache

from declab.lessons.experiment import Experiment
from declab.live.autosave import Autosave
from declab.live.comparison import PageSweep
from declab.live.draft import Draft
from declab.live.shared_data import builtin_dataset
from declab.live.sharing import DEFAULT_DATA
from declab.live.workspace import Workspace, opening_settings
from declab.paths import autosave_folder
from declab.workers.backend import Backend

MOST_ABSENT = 40
HISTORY_BYTES = 2_000_000_000
RUNS_WORTH_WEIGHING = 50  # fewer cannot fill the memory, and weighing them takes time


@dataclass
class Visitor:
    """Everything that outlasts a reload of the page."""

    workspace: Workspace
    playground: Workspace  # apart, so that playing there leaves their runs alone
    experiments: dict[str, Experiment] = field(default_factory=dict)  # by lesson
    draft: Draft | None = None  # the Data page's
    compare_view: str | None = None
    sweep: PageSweep | None = None  # the Compare page's latest
    _example: Workspace | None = None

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
        self._lock = threading.Lock()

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
        """Forgets the visitors who left longest ago; then, if memory is short, the oldest runs of whoever has most."""
        presences = {secret: visitor.workspace.presence for secret, visitor in self._by_secret.items()}
        absent = [
            secret
            for secret, is_present in presences.items()
            if not is_present() and not any(run.holds_work for run in self._by_secret[secret].workspace.runs)
        ]
        for secret in sorted(absent, key=lambda secret: -presences[secret].last_seen)[MOST_ABSENT:]:
            del self._by_secret[secret]
        spaces = [visitor.workspace for visitor in self._by_secret.values()]
        if sum(len(space.runs) for space in spaces) < RUNS_WORTH_WEIGHING:
            return
        while sum(run.history.nbytes for space in spaces for run in space.runs) > HISTORY_BYTES:
            fullest = max(spaces, key=lambda space: len(space.spare_runs))
            if not fullest.spare_runs:
                return
            fullest.forget(fullest.spare_runs[0])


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
