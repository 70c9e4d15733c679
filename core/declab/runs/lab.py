"""A server's visitors. Each has a workspace, found by a secret that only their browser holds."""

import threading
from functools import cache, lru_cache

from declab.data.builtin import BUILTIN
from declab.data.dataset import Dataset
from declab.data.loading import load_dataset
from declab.runs.bench import Bench
from declab.runs.workspace import Workspace

_MOST_ABSENT = 40
_HISTORY_BYTES = 2_000_000_000


class Lab:
    def __init__(self) -> None:
        self.bench = Bench()
        self.workspaces: dict[str, Workspace] = {}
        self._lock = threading.Lock()

    def workspace(self, visitor: str) -> Workspace:
        with self._lock:
            if visitor not in self.workspaces:
                self.workspaces[visitor] = Workspace(self.bench)
            self.workspaces[visitor].presence.note()
            self._make_room()
            return self.workspaces[visitor]

    def _make_room(self) -> None:
        """Forgets the visitors who left longest ago; then, if memory is short, the oldest runs of whoever has most."""
        absent = [visitor for visitor, workspace in self.workspaces.items() if not workspace.presence()]
        for visitor in sorted(absent, key=lambda visitor: -self.workspaces[visitor].presence.last_seen)[_MOST_ABSENT:]:
            del self.workspaces[visitor]
        if sum(len(workspace.runs) for workspace in self.workspaces.values()) < 50:
            return  # too few to fill the memory, and weighing them takes time
        while sum(run.history.nbytes for space in self.workspaces.values() for run in space.runs) > _HISTORY_BYTES:
            fullest = max(self.workspaces.values(), key=lambda workspace: len(workspace.runs))
            if len(fullest.runs) < 2:
                return
            fullest.forget(next(run for run in fullest.runs if run is not fullest.current))


_creation = threading.Lock()
_loading = {name: threading.Lock() for name in BUILTIN}


def the_lab() -> Lab:
    with _creation:
        return _lab()


@cache
def _lab() -> Lab:
    lab = Lab()
    lab.bench.warm_up()
    return lab


def builtin_dataset(name: str, classes: tuple[str, ...] = (), size: int | None = None) -> Dataset:
    """One copy for all visitors."""
    with _loading[name]:
        return _builtin_dataset(name, classes, size)


@lru_cache(maxsize=16)
def _builtin_dataset(name: str, classes: tuple[str, ...], size: int | None) -> Dataset:
    return load_dataset(name, classes=classes, size=size)
