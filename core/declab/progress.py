"""Long work is written as a generator that yields its progress, so that any interface can show, share or stop it."""

import sys
from collections.abc import Callable, Generator
from typing import NamedTuple, TypeVar

from tqdm import tqdm

T = TypeVar("T")


class Progress(NamedTuple):
    share: float
    text: str


class Unfinished(Exception):
    """A job's time ran out. Calling it again goes on from where it got to."""


class Cancelled(Exception):
    """Nobody wants the result any more."""


Work = Generator[Progress, None, T]


def finish(work: Work[T], report: Callable[[Progress], object] = lambda progress: None) -> T:
    while True:
        try:
            progress = next(work)
        except StopIteration as done:
            result: T = done.value
            return result
        report(progress)


def with_bar(work: Work[T]) -> T:
    """Finishes it, with its progress on standard error."""
    shape = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(
        total=1.0, bar_format=shape, leave=False, delay=0.5, miniters=0, mininterval=0.1 if sys.stderr.isatty() else 5
    ) as bar:

        def show(progress: Progress) -> None:
            bar.set_description_str(progress.text, refresh=False)
            bar.update(min(1.0, progress.share) - bar.n)

        return finish(work, show)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
