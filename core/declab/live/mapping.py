"""Keeps the maps of the runs on screen up to date, in the mapper's process."""

import threading
import weakref
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from declab.analysis.projection import needs_umap, pca_layout, umap_layout, with_layout
from declab.live.run import LiveRun
from declab.spec.history import History
from declab.spec.snapshots import Array, Snapshot
from declab.workers.backend import in_background
from declab.workers.pool import WorkerError

_being_mapped: weakref.WeakSet[LiveRun] = weakref.WeakSet()
_on_screen: weakref.WeakKeyDictionary[LiveRun, int | None] = weakref.WeakKeyDictionary()
_lock = threading.Lock()
_PATIENCE = 12  # frames that the map on screen may lag, before PCA stands in


def drawable(run: LiveRun, step: int | None, lagging: bool = True) -> tuple[History, str]:
    """The run up to the newest frame at or before `step` that can be drawn now, and the name of its projection.

    Asks for the missing maps. Until UMAP is ready, PCA stands in, so that nobody waits. Without `lagging`, the newest
    frame is drawn at once, on the last map that there is.
    """
    history = run.history if step is None else run.history.until(step)
    frames = history.frames
    if needs_umap(frames[-1].z):
        _request(run, step)
        mapped = [frame for frame in frames if frame.xy is not None]
        if mapped and mapped[-1] is frames[-1]:
            return history, "UMAP"
        if mapped and lagging and run.playing and len(frames) - history.index_at(mapped[-1].step) < _PATIENCE:
            return history.until(mapped[-1].step), "UMAP"
        if mapped and mapped[-1].xy is not None:  # the points catch up in a moment
            return history.with_frame(len(frames) - 1, with_layout(frames[-1], mapped[-1].xy)), "UMAP"
    plane = frames[-1].z.shape[1] == 2
    recent = [with_layout(frame, frame.z) for frame in frames[:-1]] if plane else frames[:-1]
    last = with_layout(frames[-1], pca_layout(frames[-1].z, pca_layout(frames[0].z)))
    return replace(history, frames=(*recent, last)), "z" if plane else "PCA"


def _request(run: LiveRun, step: int | None) -> None:
    with _lock:
        _on_screen[run] = step
        if run.backend.umap_ready and run not in _being_mapped and _next_unmapped(run):
            _being_mapped.add(run)
            in_background(lambda: _map_all(run))


def map_frame(run: LiveRun, frame: Snapshot) -> None:
    """Waits for its layout, which equal runs share."""
    nearest = _nearest_mapped(run.history.frames, frame.step)

    def compute() -> Array:
        if nearest and nearest.xy is not None and np.array_equal(nearest.z, frame.z):  # a frozen encoder
            return nearest.xy
        return run.backend.mapper.call(run, umap_layout, frame.z, nearest.xy if nearest else None)

    made = tuple(change for change in run.changes if change.step < frame.step)
    run.set_layout(frame.step, run.tape.layouts.get((frame.step, made), compute))


def _map_all(run: LiveRun) -> None:
    try:
        while run.wanted() and (frame := _next_unmapped(run)):
            map_frame(run, frame)
    except WorkerError:
        pass  # the mapper restarts at the next request
    finally:
        with _lock:
            _being_mapped.discard(run)


def _next_unmapped(run: LiveRun) -> Snapshot | None:
    """The frame on screen first. The past is filled in, backwards from it, only while the cores are free."""
    history = run.history
    shown = history.frames[history.index_at(_on_screen[run])]
    if shown.xy is None:
        return shown
    if any(worker.line for worker in run.backend.pool.workers) or run.playing:
        return None
    unmapped = [frame for frame in run.history.frames if frame.xy is None]
    return min(unmapped, key=lambda frame: abs(frame.step - shown.step), default=None)


def _nearest_mapped(frames: Sequence[Snapshot], step: int) -> Snapshot | None:
    return min(
        (frame for frame in frames if frame.xy is not None), key=lambda frame: abs(frame.step - step), default=None
    )
