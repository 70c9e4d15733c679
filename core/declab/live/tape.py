"""What equal runs share. A run is its data, settings and changes, so a class's thirty need computing only once."""

import threading
import uuid
import weakref
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from declab.data.dataset import Dataset
from declab.live.rewind import Waypoint
from declab.spec.history import FRAME_BYTES
from declab.spec.recipes import Recipe
from declab.spec.settings import Settings
from declab.spec.snapshots import Array
from declab.workers.backend import Backend
from declab.workers.messages import Advance

T = TypeVar("T")
Stretch = tuple[Advance, weakref.ref[Waypoint] | None]  # its checkpoint lasts only while some run keeps it


class Shared(Generic[T]):
    """Results by key. Whoever asks first computes one, and the others wait for it."""

    def __init__(self, weigh: Callable[[T], int], room: int) -> None:
        self._weigh, self._room = weigh, room
        self._results: dict[Hashable, Future[T]] = {}
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._results

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            is_first = key not in self._results
            result = self._results.setdefault(key, Future())
        if is_first:
            try:
                result.set_result(value := compute())
                self._room -= self._weigh(value)
            except Exception as error:
                result.set_exception(error)
            if result.exception() or self._room < 0:
                del self._results[key]
        return result.result()


class Tape:
    """It lasts for as long as any run of these first settings does, and records until it is full."""

    def __init__(self) -> None:
        self.id = uuid.uuid4().hex
        self.stretches = Shared[Stretch](
            lambda stretch: stretch[0].frame.nbytes if stretch[0].frame else 2000, FRAME_BYTES
        )
        self.layouts = Shared[Array](lambda xy: xy.nbytes, FRAME_BYTES // 8)
        self.answers = Shared[Any](lambda answer: 1, 1000)  # small ones, to what lessons ask

    @classmethod
    def of(cls, backend: Backend, dataset: Dataset, settings: Settings, recipe: Recipe) -> "Tape":
        with _lock:
            return _tapes.setdefault((id(backend), id(dataset), settings, recipe), cls())


_tapes: weakref.WeakValueDictionary[Hashable, Tape] = weakref.WeakValueDictionary()  # its runs keep both ids in use
_lock = threading.Lock()
