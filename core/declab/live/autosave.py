"""Names and corrections are a person's work. On their own machine, runs that hold any outlast the server."""

import json
import shutil
import threading
import time
import traceback
import weakref
from collections.abc import Hashable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from declab.errors import InputError
from declab.live.run import LiveRun
from declab.live.workspace import Workspace
from declab.runs.safe_writing import MANIFEST, write_whole
from declab.runs.storage import open_run, save_run
from declab.spec.settings import Change
from declab.workers.backend import in_background

_JOURNAL = "latest.json"  # names and changes, written at once; the run itself is saved when it comes to rest
_LOOK_EVERY = 0.25  # seconds
_MOST_REOPENED = 20


@dataclass
class _Kept:
    """What a run's folder holds now."""

    folder: Path
    whole: Hashable = None
    journal: object = None


class Autosave:
    def __init__(self, folder: Path) -> None:
        self.folder, self.error = folder, ""
        self._spaces: weakref.WeakSet[Workspace] = weakref.WeakSet()
        self._kept: dict[LiveRun, _Kept] = {}
        self._watching, self._saving, self._has_begun = threading.Lock(), threading.Lock(), False

    def watch(self, space: Workspace) -> None:
        """The first workspace gets the runs that an earlier server kept."""
        with self._watching:
            self._spaces.add(space)
            if not self._has_begun:
                self._has_begun = True
                self._reopen(space)
                in_background(self._keep_saving)

    def save(self) -> None:
        with self._watching:
            runs = [run for space in self._spaces for run in space.runs if run.holds_work]
        with self._saving:
            errors = []
            for run in (run for run in runs if run.history.frames):
                try:
                    self._save(run, self._kept.setdefault(run, _Kept(self.folder / run.id)))
                except (InputError, OSError) as error:
                    errors.append(f"Names and corrections are not being kept on disk: {error}")
            self.error = "".join(errors[:1])
            for run in set(self._kept) - set(runs):  # discarded, undone, or its last name was deleted
                shutil.rmtree(self._kept.pop(run).folder, ignore_errors=True)

    def _keep_saving(self) -> None:
        while self._spaces:
            self.save()
            time.sleep(5 if self.error else _LOOK_EVERY)

    def _save(self, run: LiveRun, kept: _Kept) -> None:
        state, whole = run.state, _extent(run)
        if not state.asked and (kept.whole is None or (state.settled and kept.whole != whole)):
            save_run(run.record(state.past.history.frames[-1]), kept.folder, overwrite=True)
            kept.whole = whole
        latest = run.state.notes.names, run.changes
        if kept.whole and kept.journal != latest:
            journal = {"names": latest[0], "changes": [asdict(change) for change in latest[1]]}
            write_whole(kept.folder / _JOURNAL, json.dumps(journal).encode())
            kept.journal = latest

    def _reopen(self, space: Workspace) -> None:
        manifests = sorted(self.folder.glob(f"[!.]*/{MANIFEST}"), key=lambda path: path.stat().st_mtime)
        for folder in (path.parent for path in manifests[-_MOST_REOPENED:]):
            try:
                record, journal = open_run(folder), folder / _JOURNAL
                latest: dict[str, Any] = (
                    json.loads(journal.read_bytes()) if journal.exists() else {"names": record.names, "changes": []}
                )
                names = {int(cluster): str(name) for cluster, name in latest["names"].items()}
                run = LiveRun.of_record(space.backend, replace(record, names=names), space.presence)
                run.catch_up([Change.from_json(change) for change in latest["changes"]])
            except (ValueError, LookupError):  # it stays on disk, for a release that can open it
                traceback.print_exc(limit=0)
                continue
            self._kept[run] = _Kept(folder, _extent(run))
            space.adopt(run)


def _extent(run: LiveRun) -> Hashable:
    frame, notes = run.history.frames[-1], run.state.notes
    return frame.step, frame.n_changes, len(notes.verdicts), notes.scan
