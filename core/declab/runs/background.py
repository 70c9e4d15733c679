"""Long work that a page starts, shows the progress of, and may cancel."""

from collections.abc import Callable
from contextlib import closing
from typing import Generic, TypeVar

from declab.runs.bench import in_background
from declab.runs.tasks import Progress, Work, finish

T = TypeVar("T")


class _Cancelled(Exception):
    pass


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
        except _Cancelled:
            self.error = "Cancelled."
        except Exception as error:  # whatever it was, the page must hear of it
            self.error = str(error) or repr(error)
        finally:
            self.running = False

    def _report(self, progress: Progress) -> None:
        self.progress = progress
        if self.abandoned:
            raise _Cancelled
