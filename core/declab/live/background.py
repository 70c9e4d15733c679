"""Long work that a page starts, shows the progress of, and may cancel."""

from collections.abc import Callable, Hashable
from contextlib import closing
from typing import Any, Generic, TypeVar

from declab.errors import InputError
from declab.progress import Cancelled, Progress, Work, finish
from declab.workers.backend import in_background

T = TypeVar("T")


class Task(Generic[T]):
    def __init__(self, work: Work[T], wanted: Callable[[], bool]) -> None:
        self.progress = Progress(0.0, "waiting for a free core")
        self.result: T | None = None
        self.running, self.error = True, ""
        self._wanted, self._cancelled = wanted, False
        in_background(lambda: self._run(work))

    def cancel(self) -> None:
        self._cancelled = True

    @property
    def abandoned(self) -> bool:
        return self._cancelled or not self._wanted()

    def _run(self, work: Work[T]) -> None:
        try:
            with closing(work):
                self.result = finish(work, self._report)
        except Cancelled:
            self.error = "Cancelled."
        except InputError as error:
            self.error = error.worded_for("page")
        except Exception as error:  # whatever it was, the page must hear of it
            self.error = str(error) or repr(error)
        finally:
            self.running = False

    def _report(self, progress: Progress) -> None:
        self.progress = progress
        if self.abandoned:
            raise Cancelled


class Tasks:
    """At most one task of each kind. A task's subject says what it is about, such as the step being judged."""

    def __init__(self, wanted: Callable[[], bool]) -> None:
        self._wanted = wanted
        self._tasks: dict[str, tuple[object, Task[Any]]] = {}

    def launch(self, kind: str, work: Work[T], subject: object = None) -> Task[T]:
        if kind in self._tasks:
            self._tasks[kind][1].cancel()
        self._tasks[kind] = subject, (task := Task(work, self._wanted))
        return task

    def get(self, kind: str, subject: object = None) -> Task[Any] | None:
        return self._tasks[kind][1] if kind in self._tasks and self._tasks[kind][0] == subject else None

    def forget(self, kind: str) -> None:
        self._tasks.pop(kind, None)

    def is_running(self, kind: str) -> bool:
        return kind in self._tasks and self._tasks[kind][1].running

    def state(self, *kinds: str) -> Hashable:
        """Changes as these tasks get on."""
        return tuple((task.running, task.progress) for kind, (_, task) in list(self._tasks.items()) if kind in kinds)

    def cancel(self, only: str | None = None) -> None:
        for kind, (_, task) in list(self._tasks.items()):
            if only in (None, kind):
                task.cancel()
