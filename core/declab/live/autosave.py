"""Names and corrections are a person's work. On their own machine, runs that hold any outlast the server."""

import json
import shutil
import threading
import time
import traceback
import weakref
from dataclasses import asdict, replace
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


class Autosave:
    def __init__(self, folder: Path) -> None:
        self.folder, self.error = folder, ""
        self._spaces: weakref.WeakSet[Workspace] = weakref.WeakSet()
        self._folders: dict[LiveRun, Path] = {}
        self._written: dict[Path, object] = {}  # what each file or folder holds now
        self._lock, self._has_begun = threading.Lock(), False

    def watch(self, space: Workspace) -> None:
        """The first workspace gets the runs that an earlier server kept."""
        with self._lock:
            if space in self._spaces:
                return
            self._spaces.add(space)
            if not self._has_begun:
                self._has_begun = True
                self._reopen(space)
                in_background(self._keep_saving)

    def save(self) -> None:
        with self._lock:
            runs = [run for space in self._spaces for run in space.runs if run.holds_work]
            for run in (run for run in runs if run.history.frames and not run.state.asked):
                self._save(run, self._folders.setdefault(run, self.folder / run.id))
            for run in set(self._folders) - set(runs):  # discarded, undone, or its last name was deleted
                shutil.rmtree(self._folders.pop(run), ignore_errors=True)

    def _keep_saving(self) -> None:
        while self._spaces:
            try:
                self.save()
                self.error = ""
            except (InputError, OSError) as error:
                self.error = f"Names and corrections are not being kept on disk: {error}"
                time.sleep(5)
            time.sleep(_LOOK_EVERY)

    def _save(self, run: LiveRun, folder: Path) -> None:
        state = run.state
        frame, notes = state.past.history.frames[-1], state.notes
        whole = frame.step, frame.n_changes, len(notes.verdicts), notes.scan
        if folder not in self._written or (state.settled and self._written[folder] != whole):
            save_run(run.record(frame), folder, overwrite=True)
            self._written[folder] = whole
        state = run.state
        latest = state.notes.names, state.past.changes
        if self._written.get(folder / _JOURNAL) != latest:
            journal = {"names": latest[0], "changes": [asdict(change) for change in latest[1]]}
            write_whole(folder / _JOURNAL, json.dumps(journal).encode())
            self._written[folder / _JOURNAL] = latest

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
            frame = record.outcome.history.frames[-1]
            self._folders[space.adopt(run)] = folder
            self._written[folder] = frame.step, frame.n_changes, len(record.verdicts), record.scan
